//! Values that span registers, and the moving of lanes between registers.

use gantry_ir::{Cast, Scalar, Type};
use smallvec::{SmallVec, smallvec};

use super::builder::Builder;
use crate::lir::{ANY, Memory, Op, Picks, Value, WORDS, lane_of};

/// The size of the narrowest vector register.
pub const MIN_REGISTER_BYTES: u32 = 16;

pub type Parts = SmallVec<[Value; 4]>;

/// How lanes lie in registers: in order, with each register full but the last.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Shape {
    pub register: Type,
    pub lanes: u8,
}

impl Shape {
    /// For each register: its first lane, and how many it holds.
    pub fn spans(self) -> impl Iterator<Item = (u8, u8)> {
        let step = self.register.lanes;
        (0..self.lanes).step_by(step.into()).map(move |first| (first, step.min(self.lanes - first)))
    }

    pub fn registers(self) -> usize {
        self.lanes.div_ceil(self.register.lanes).into()
    }
}

/// A value of any lane count, as registers.
#[derive(Clone)]
pub struct Split {
    pub shape: Shape,
    pub parts: Parts,
}

impl Split {
    /// One full register.
    pub fn of(ty: Type, value: Value) -> Self {
        Self { shape: Shape { register: ty, lanes: ty.lanes }, parts: smallvec![value] }
    }

    pub fn repeat(shape: Shape, part: Value) -> Self {
        Self { shape, parts: smallvec![part; shape.registers()] }
    }

    pub fn lane(&self, index: u8) -> Lane {
        match self.shape.register.lanes {
            1 => Lane::Scalar(self.parts[0]),
            step => Lane::Of(self.parts[usize::from(index / step)], index % step),
        }
    }

    pub fn lanes(&self) -> impl Iterator<Item = Lane> {
        (0..self.shape.lanes).map(|index| self.lane(index))
    }
}

/// Where a lane comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lane {
    Of(Value, u8),
    Scalar(Value),
}

impl Builder {
    pub fn shape(&self, scalar: Scalar, lanes: u8) -> Shape {
        let mut ty = Type::of(scalar).with_lanes(lanes);
        if !ty.is_vector() || !ty.is_narrow() {
            ty = lane_of(ty).with_lanes(lanes);
        }
        if !ty.is_vector() {
            return Shape { register: ty, lanes };
        }
        let bytes = ty.bytes().next_power_of_two();
        let bytes = bytes.clamp(MIN_REGISTER_BYTES, self.machine.isa.register_bytes);
        Shape { register: ty.with_lanes((bytes / ty.scalar.bytes()) as u8), lanes }
    }

    /// Applies `each` to the matching registers of `args`. The result has the shape of the last.
    pub fn map<const N: usize>(
        &mut self,
        args: [&Split; N],
        mut each: impl FnMut(&mut Self, Type, [Value; N]) -> Value,
    ) -> Split {
        let shape = args[N - 1].shape;
        let part = |index| each(self, shape.register, args.map(|arg| arg.parts[index]));
        Split { shape, parts: (0..shape.registers()).map(part).collect() }
    }

    /// Applies `each` to the matching lanes of the registers `args`.
    pub fn by_lane<const N: usize>(
        &mut self,
        ty: Type,
        args: [Value; N],
        mut each: impl FnMut(&mut Self, [Value; N]) -> Value,
    ) -> Value {
        self.build(ty, ty.lanes, |this, lane| {
            let scalars = args.map(|arg| this.extract(ty, arg, lane));
            Some(each(this, scalars))
        })
    }

    pub fn splat(&mut self, ty: Type, scalar: Value) -> Value {
        match () {
            _ if !ty.is_vector() => scalar,
            _ if let Some(bits) = self.bits(lane_of(ty), scalar) => self.constant(ty, bits),
            _ if let Some(lane) = self.extracted(ty, scalar).filter(|_| !ty.is_narrow()) => {
                self.assemble(ty, &[lane; WORDS][..ty.lanes.into()])
            }
            _ => self.emit(Op::Splat, ty, &[scalar]),
        }
    }

    /// The lane that `scalar` was taken from, if that is as wide as those of `ty`.
    fn extracted(&self, ty: Type, scalar: Value) -> Option<Lane> {
        let inst = &self.function[scalar];
        let Op::Extract(lane) = inst.op else { return None };
        (inst.ty.scalar.bits() == ty.scalar.bits()).then(|| Lane::Of(inst.args[0], lane))
    }

    /// One lane of the register `vector`, taken from where it came from if that is in sight.
    pub fn extract(&mut self, ty: Type, vector: Value, lane: u8) -> Value {
        if ty.is_bool() {
            return self.mask_lane_at(ty, vector, lane);
        }
        let size = ty.scalar.bytes();
        let offset = u32::from(lane) * size;
        if let Some(words) = self.function.words(vector) {
            let halves = words[offset as usize / 4..].iter().take(2);
            let bits =
                halves.rfold(0, |bits, &word| bits << 32 | u64::from(word)) >> (offset % 4 * 8);
            return self.constant(lane_of(ty), bits & ty.lane_mask());
        }
        let inst = &self.function[vector];
        let scalar = match inst.op {
            Op::Load(memory) if offset + size <= memory.bytes.into() && self.is_fresh(inst) => {
                let memory = Memory::at(memory.offset + offset as i32, size);
                return self.emit(Op::Load(memory), lane_of(ty), &[inst.args[0]]);
            }
            Op::Splat if inst.ty.scalar.bytes() == size => inst.args[0],
            Op::Insert(at) if inst.ty.scalar.bytes() == size && at == lane => inst.args[1],
            _ => {
                let piece = ty.with_lanes((MIN_REGISTER_BYTES / size) as u8);
                let first = lane - lane % piece.lanes;
                let lanes = (first..first + piece.lanes).map(|lane| Lane::Of(vector, lane));
                let holder = self.assemble(piece, &lanes.collect::<SmallVec<[_; WORDS]>>());
                return self.emit(Op::Extract(lane - first), piece, &[holder]);
            }
        };
        self.bitcast(self.function[scalar].result(), lane_of(ty), scalar)
    }

    pub fn scalar(&mut self, ty: Type, lane: Lane) -> Value {
        match lane {
            Lane::Of(vector, lane) => self.extract(ty, vector, lane),
            Lane::Scalar(scalar) => scalar,
        }
    }

    /// A register whose first `count` lanes are the scalars that `each` gives, where it gives one.
    /// Each is inserted as soon as it is made, so that few are live at once.
    pub fn build(
        &mut self,
        ty: Type,
        count: u8,
        mut each: impl FnMut(&mut Self, u8) -> Option<Value>,
    ) -> Value {
        if !ty.is_vector() {
            return each(self, 0).expect("a scalar has its one lane");
        }
        let piece = ty.with_lanes((MIN_REGISTER_BYTES / ty.scalar.bytes()) as u8);
        let mut lanes = SmallVec::<[Lane; WORDS]>::new();
        for (first, count) in (Shape { register: piece, lanes: count }).spans() {
            let mut vector = self.floating(Op::Undef, piece);
            for lane in 0..count {
                if let Some(scalar) = each(self, first + lane) {
                    vector = self.emit(Op::Insert(lane), piece, &[vector, scalar]);
                }
            }
            lanes.extend((0..count).map(|lane| Lane::Of(vector, lane)));
        }
        self.assemble(ty, &lanes)
    }

    pub fn slice(&mut self, vector: &Split, first: u8, lanes: u8) -> Split {
        let register = vector.shape.register;
        // One lane of a wider value stays in a vector, like its neighbours.
        let shape = Shape { lanes, ..self.shape(register.scalar, lanes.max(2)) };
        if let Some(part) = self.reload(vector, first, shape) {
            return Split::repeat(shape, part);
        }
        let picked: Vec<_> = (first..first + lanes).map(|index| vector.lane(index)).collect();
        self.assemble_split(shape, &picked)
    }

    /// Some lanes of a register that was just loaded are had sooner from memory than by a shuffle.
    fn reload(&mut self, vector: &Split, first: u8, shape: Shape) -> Option<Value> {
        let Lane::Of(whole, first) = vector.lane(first) else { return None };
        let (inst, size) = (&self.function[whole], shape.register.scalar.bytes());
        let (offset, bytes) = (u32::from(first) * size, u32::from(shape.lanes) * size);
        let Op::Load(memory) = inst.op else { return None };
        let is_part = bytes < memory.bytes.into() && offset + bytes <= memory.bytes.into();
        let (pointer, part) = (inst.args[0], Memory::at(memory.offset + offset as i32, bytes));
        (is_part
            && bytes >= 4
            && bytes.is_power_of_two()
            && self.is_fresh(inst)
            && !memory.volatile)
            .then(|| self.emit(Op::Load(part), shape.register, &[pointer]))
    }

    pub fn assemble_split(&mut self, shape: Shape, lanes: &[Lane]) -> Split {
        let registers = lanes.chunks(shape.register.lanes.into());
        Split {
            shape,
            parts: registers.map(|lanes| self.assemble(shape.register, lanes)).collect(),
        }
    }

    /// A vector register that starts with `lanes`.
    pub fn assemble(&mut self, ty: Type, lanes: &[Lane]) -> Value {
        if ty.is_bool() {
            return self.assemble_mask(ty, lanes);
        }
        let placed = self.place_scalars(ty, lanes);
        if ty.is_narrow() {
            return self.assemble_narrow(ty, &placed);
        }
        self.assemble_words(ty, (0..).zip(placed))
    }

    /// A register with, at each given position, a lane of 32 or 64 bits of some other.
    pub fn assemble_words(
        &mut self,
        ty: Type,
        lanes: impl Iterator<Item = (u8, (Value, u8))>,
    ) -> Value {
        let words = ty.scalar.bytes() as u8 / 4;
        let mut sources = SmallVec::<[(Value, Picks); 2]>::new();
        for (index, (vector, lane)) in lanes {
            let source =
                sources.iter().position(|source| source.0 == vector).unwrap_or_else(|| {
                    sources.push((vector, [ANY; WORDS]));
                    sources.len() - 1
                });
            // Where all lanes are alike, the one that need not move will do.
            let alike = self.function.def(ty, vector).is_some_and(|inst| match inst.op {
                Op::Const(_) | Op::Undef => true,
                op => op == Op::Splat && inst.ty.lanes > index,
            });
            let lane = if alike { index } else { lane };
            for word in 0..words {
                sources[source].1[usize::from(index * words + word)] = lane * words + word;
            }
        }
        if let [(vector, picks)] = sources[..]
            && let Some(origin) = self.unshuffled(vector, picks)
        {
            return origin;
        }
        let (mut vector, mut picks) = sources[0];
        for &(other, other_picks) in &sources[1..] {
            let pick = |at: usize| match other_picks[at] {
                ANY => picks[at],
                word => WORDS as u8 + word,
            };
            let both: Picks = std::array::from_fn(pick);
            vector = self.shuffle(ty, both, [vector, other]);
            picks = std::array::from_fn(|at| if both[at] == ANY { ANY } else { at as u8 });
        }
        if sources.len() > 1 {
            vector
        } else {
            self.emit(Op::Shuffle(picks), ty, &[vector, vector])
        }
    }

    /// A register that already has what `picks` takes from `vector`, in the right places.
    fn unshuffled(&self, vector: Value, picks: Picks) -> Option<Value> {
        if (0..).zip(picks).all(|(at, pick)| pick == ANY || pick == at) {
            return Some(vector);
        }
        let inst = &self.function[vector];
        let Op::Shuffle(inner) = inst.op else { return None };
        let picks = picks.map(|pick| if pick == ANY { ANY } else { inner[usize::from(pick)] });
        let mut sides =
            picks.iter().filter(|&&pick| pick != ANY).map(|&pick| usize::from(pick) / WORDS);
        let side = sides.next().filter(|&side| sides.all(|other| other == side))?;
        self.unshuffled(
            inst.args[side],
            picks.map(|pick| if pick == ANY { ANY } else { pick % WORDS as u8 }),
        )
    }

    /// An interleaving draws on one half of both operands. It is done within halves, which is cheap
    /// and is shared with the interleaving of the other half, and then the halves are joined.
    fn shuffle(&mut self, ty: Type, picks: Picks, args: [Value; 2]) -> Value {
        const HALF: usize = 4;
        let half_of = |pick: u8| pick % WORDS as u8 / HALF as u8;
        let mixes =
            |half: &[u8]| half.iter().any(|&pick| pick / WORDS as u8 != half[0] / WORDS as u8);
        let (from, both) = (half_of(picks[0]), &picks[..2 * HALF]);
        if self.has(Op::PermuteTwo, ty)
            || !both.iter().all(|&pick| pick != ANY && half_of(pick) == from)
            || !both.chunks(HALF).all(mixes)
        {
            return self.emit(Op::Shuffle(picks), ty, &args);
        }
        let shuffle = |pick: &dyn Fn(usize) -> u8| {
            Op::Shuffle(std::array::from_fn(|at| if at < 2 * HALF { pick(at) } else { ANY }))
        };
        let within = [0, HALF].map(|first| {
            let pick = |at: usize| picks[first + at % HALF] & !(HALF as u8) | (at & HALF) as u8;
            self.emit(shuffle(&pick), ty, &args)
        });
        let join = |at: usize| (at / HALF * WORDS + at % HALF) as u8 + from * HALF as u8;
        self.emit(shuffle(&join), ty, &within)
    }

    /// Gives each lane as a register and a lane of it, putting scalars into registers first.
    fn place_scalars(&mut self, ty: Type, lanes: &[Lane]) -> SmallVec<[(Value, u8); WORDS]> {
        let trace = |&lane| match lane {
            Lane::Scalar(scalar) => self.extracted(ty, scalar).unwrap_or(lane),
            Lane::Of(..) => lane,
        };
        let lanes: SmallVec<[Lane; WORDS]> = lanes.iter().map(trace).collect();
        let scalar = |lane: &Lane| match *lane {
            Lane::Scalar(scalar) => Some(scalar),
            Lane::Of(..) => None,
        };
        let mut holders = [None; 2];
        let mut placed = SmallVec::new();
        for (index, lane) in (0..).zip(&lanes) {
            let first = match *lane {
                Lane::Of(vector, lane) => {
                    placed.push((vector, lane));
                    continue;
                }
                Lane::Scalar(scalar) => scalar,
            };
            // One register holds all the constants, and another all the other scalars.
            let constant = self.bits(lane_of(ty), first).is_some();
            let holder = *holders[usize::from(constant)].get_or_insert_with(|| {
                let is_alike =
                    |&scalar: &Value| self.bits(lane_of(ty), scalar).is_some() == constant;
                let alike: Vec<_> =
                    lanes.iter().map(|lane| scalar(lane).filter(is_alike)).collect();
                if alike.iter().flatten().all(|&scalar| scalar == first) {
                    self.splat(ty, first)
                } else if constant {
                    let bits = |scalar: &Option<_>| self.bits(lane_of(ty), (*scalar)?);
                    let bits: Vec<_> = alike.iter().map(|lane| bits(lane).unwrap_or(0)).collect();
                    self.table(ty, bits)
                } else {
                    self.build(ty, alike.len() as u8, |_, lane| alike[usize::from(lane)])
                }
            });
            placed.push((holder, index));
        }
        placed
    }

    /// Cuts a scalar integer, or extends it by zeros.
    pub fn resize_scalar(&mut self, to: Type, from: Type, a: Value) -> Value {
        let cast = if to == Type::I32 { Cast::Trunc } else { Cast::ZExt };
        if from == to { a } else { self.convert(cast, from, to, a) }
    }
}
