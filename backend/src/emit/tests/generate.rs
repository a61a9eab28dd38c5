//! Makes random programs. Each takes a pointer to memory that holds outputs and then inputs.

use fastrand::Rng;
use gantry_ir::Scalar::{self, Bool, F32, F64, I8, I16, I32, I64, Ptr};
use gantry_ir::{
    Access, AtomicOp, BinOp, Builder, Cast, Cond, EntityRef, FuncId, Function, Lanes, Op, Space,
    Terminator, Type, UnOp, Value, ssa,
};

pub const MEMORY_BYTES: usize = 1 << 18;

/// A region for each of [`SCALARS`], with values of that type.
pub const INPUT_BYTES: usize = 8 << 10;
const REGION_BYTES: usize = INPUT_BYTES / SCALARS.len();

pub const SCALARS: [Scalar; 8] = [Bool, Ptr(Space::Global), I8, I16, I64, F64, I32, F32];
const NUMBERS: [Scalar; 6] = [I8, I16, I32, I64, F32, F64];

/// Operations with a constant that an emitter may fold into their user.
const FOLDED: [(BinOp, i64); 9] = {
    use BinOp::*;
    [
        (Add, 3),
        (Add, -200),
        (And, 0xff),
        (And, 0xff),
        (Shl, 2),
        (Shl, 24),
        (AShr, 24),
        (LShr, 8),
        (LShr, 32),
    ]
};

pub fn edge_value(rng: &mut Rng, ty: Type) -> u64 {
    let exponent =
        rng.choice([-149, -127, -25, -24, -14, -1, 0, 15, 16, 23, 24, 31, 32, 52, 63, 64]).unwrap();
    let float = match rng.u8(..4) {
        0 => rng.choice([0.0, f64::INFINITY, f64::NAN, 0.5, 1.5, 2.5, 65504.0, 65520.0]).unwrap(),
        1 => 2f64.powi(exponent),
        _ => rng.f64() * 2f64.powi(exponent + 1),
    } * if rng.bool() { -1.0 } else { 1.0 };
    let power = 1u64 << rng.u32(..ty.scalar.bits());
    let bits = match (ty.scalar, rng.u8(..8)) {
        (_, 0) => rng.u64(..),
        (F32, _) => (float as f32).to_bits().into(),
        (F64, _) => float.to_bits(),
        (_, 1 | 2) => rng.i64(-2..3) as u64,
        (_, 3) => (ty.lane_mask() / 2).wrapping_add(rng.u64(..3)),
        (_, 4) => power.wrapping_add_signed(rng.i64(-1..2)),
        (_, 5) => rng.u64(..9) * 8,
        _ => rng.u64(..power).wrapping_mul(rng.choice([1, u64::MAX]).unwrap()),
    };
    bits & ty.lane_mask()
}

/// Every operation that an emitter takes. Fields that name lanes or scales are chosen later.
pub fn operations() -> Vec<Op> {
    let mut all = vec![Op::Select, Op::PtrAdd, Op::Splat, Op::Build, Op::Extract(0), Op::Insert(0)];
    all.extend([
        Op::Shuffle(Lanes::default()),
        Op::Permute,
        Op::MaskBits,
        Op::MaskedLoad,
        Op::MaskedStore,
    ]);
    all.extend([Op::Gather { scale: 0 }, Op::Scatter { scale: 0 }, Op::Fence, Op::CallIndirect]);
    all.extend(
        [Op::Call(FuncId::new(1))]
            .into_iter()
            .chain(crate::Processor::host().has_fma().then_some(Op::Fma)),
    );
    all.push(Op::Store(Access::PLAIN));
    all.extend(UnOp::ALL.iter().copied().map(Op::Unary));
    all.extend(BinOp::ALL.iter().copied().map(Op::Binary));
    all.extend(Cond::ALL.iter().copied().map(Op::Compare));
    all.extend(Cast::ALL.iter().copied().map(Op::Convert));
    all.extend(AtomicOp::ALL.iter().copied().map(Op::Atomic));
    all
}

/// What `CallIndirect` calls.
pub extern "C" fn helper(a: u64, b: u64) -> u64 {
    std::hint::black_box((a >> 40) as f64 * 3.0) as u64 ^ b
}

/// What `Call` calls: it uses all six parameters, vector registers, and the helper.
pub fn callee() -> Function {
    let mut function = Function::new("callee", &[Type::I64; 6], Type::I64);
    let (params, entry) = (function.params().to_vec(), function.entry);
    let mut b = Builder::new(&mut function, entry);
    let all = b.build(&params);
    let squares = b.binary(BinOp::Mul, all, all);
    let address = b.int(Type::ptr(Space::Constant), helper as *const () as i64);
    let result = (0..6).fold(params[0], |sum, lane| {
        let square = b.extract(squares, lane);
        b.emit(Op::CallIndirect, Type::I64, &[address, sum, square])
    });
    b.terminate(Terminator::Return(Some(result)));
    function
}

pub struct Generator<'a> {
    b: Builder<'a>,
    rng: &'a mut Rng,
    memory: Value,
    output_bytes: usize,
    /// Values that later instructions of the block may use.
    at_hand: Vec<Value>,
}

impl<'a> Generator<'a> {
    pub fn new(function: &'a mut Function, rng: &'a mut Rng) -> Self {
        let (memory, entry) = (function.params()[0], function.entry);
        Self { b: Builder::new(function, entry), rng, memory, output_bytes: 0, at_hand: Vec::new() }
    }

    pub fn finish(mut self) {
        self.b.terminate(Terminator::Return(None));
        ssa::construct(self.b.function);
    }

    /// Stores the result of `op` on operands of type `ty`, and tells whether there is such a thing.
    pub fn exhibit(&mut self, op: Op, ty: Type) -> bool {
        self.operation(op, ty).inspect(|&value| self.show(value)).is_some()
    }

    /// Keeps `count` values live together.
    pub fn hold_at_once(&mut self, ty: Type, count: usize) {
        let values: Vec<_> = (0..count).map(|_| self.input(ty)).collect();
        values.into_iter().for_each(|value| self.show(value));
    }

    /// Blocks that update many variables and branch anywhere, until their fuel runs out.
    pub fn random_flow(&mut self) {
        let lanes = [1, self.pick(&[1, 2, 3, 4, 8, 8, 16, 16, 32])];
        let (scalars, mut ops) =
            ([Bool, I32, I64, self.pick(&NUMBERS), self.pick(&[F32, F64])], operations());
        // These would show the payload of a NaN.
        ops.retain(|op| !matches!(op, Op::Convert(Cast::Bitcast | Cast::FloatToHalf)));
        let any_type =
            |this: &mut Self| Type { scalar: this.pick(&scalars), lanes: this.pick(&lanes) };
        let mut variables = Vec::new();
        for _ in 0..self.rng.usize(4..40) {
            let ty = any_type(self);
            let (variable, first) = (self.b.variable(ty), self.operand(ty));
            self.b.write(variable, first);
            variables.push(variable);
        }
        let (fuel, full) = (self.b.variable(Type::I32), self.b.int(Type::I32, 30));
        self.b.write(fuel, full);
        let blocks: Vec<_> =
            (0..self.rng.usize(1..7)).map(|_| self.b.function.add_block()).collect();
        let exit = self.b.function.add_block();
        self.b.jump(blocks[0]);
        for (index, &block) in blocks.iter().enumerate() {
            self.b.block = block;
            self.at_hand = variables.iter().map(|&variable| self.b.read(variable)).collect();
            for _ in 0..self.rng.usize(..80) {
                let (op, ty) = (self.pick(&ops), any_type(self));
                let value = self.operation(op, ty);
                self.at_hand.extend(value);
            }
            for &variable in &variables {
                if self.rng.bool() {
                    let value = self.operand(self.b.function.variables[variable]);
                    self.b.write(variable, value);
                }
            }
            let (left, onward) = (self.b.read(fuel), self.b.function.add_block());
            let (left, empty) =
                (self.b.binary_imm(BinOp::Sub, left, 1), self.b.compare_imm(Cond::Eq, left, 0));
            self.b.write(fuel, left);
            self.b.branch(empty, exit, onward);
            self.b.block = onward;
            let (condition, anywhere) = (self.operand(Type::BOOL), self.pick(&blocks));
            self.b.branch(condition, blocks[(index + 1) % blocks.len()], anywhere);
        }
        self.b.block = exit;
        for variable in variables {
            let value = self.b.read(variable);
            self.show(value);
        }
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *self.rng.choice(choices).unwrap()
    }

    /// Fresh room for output, at no particular alignment.
    fn output(&mut self, bytes: u32) -> Value {
        let offset = self.output_bytes.next_multiple_of(self.pick(&[1, 32]));
        self.output_bytes = offset + bytes as usize;
        assert!(self.output_bytes < MEMORY_BYTES - INPUT_BYTES);
        self.b.ptr_offset(self.memory, offset as i64)
    }

    fn show(&mut self, mut value: Value) {
        if self.b.ty(value).is_bool() {
            value = self.b.convert(Cast::ZExt, I8, value);
        }
        if !self.b.ty(value).is_void() {
            let pointer = self.output(self.b.ty(value).bytes());
            self.b.store(pointer, value);
        }
    }

    /// The address of `bytes` of input, often the last before the guard page.
    fn input_address(&mut self, scalar: Scalar, bytes: u32) -> Value {
        let region = SCALARS.iter().position(|&other| other == scalar).unwrap();
        let back = self.rng.usize(..(REGION_BYTES - bytes as usize) / 8) * 8 + bytes as usize;
        let offset = match self.rng.u8(..8) {
            0 => MEMORY_BYTES - bytes as usize,
            _ => MEMORY_BYTES - INPUT_BYTES + (region + 1) * REGION_BYTES - back,
        };
        self.b.ptr_offset(self.memory, offset as i64)
    }

    fn input(&mut self, ty: Type) -> Value {
        let pointer = self.input_address(ty.scalar, ty.bytes());
        self.b.load(ty, pointer)
    }

    /// Some value of type `ty`, often in a form that an emitter treats specially.
    fn operand(&mut self, ty: Type) -> Value {
        let at_hand: Vec<_> =
            self.at_hand.iter().copied().filter(|&value| self.b.ty(value) == ty).collect();
        if !at_hand.is_empty() && self.rng.u8(..8) > 0 {
            return self.pick(&at_hand[self.rng.clone().usize(..at_hand.len())..]);
        }
        let other = ty.with_scalar(self.pick(&NUMBERS));
        let special = match self.rng.u8(..12) {
            0 | 1 => return self.b.function.constant(ty, edge_value(self.rng, ty)),
            2 => self.operation(Op::Splat, ty),
            3 if ty.is_float() => self.operation(Op::Unary(UnOp::FNeg), ty),
            3 if !ty.is_ptr() => Some(self.operand(ty)).map(|value| self.b.not(value)),
            4 | 5 if ty.is_int() && other.is_int() => {
                let (cast, value) = (self.pick(&[Cast::ZExt, Cast::SExt]), self.operand(other));
                Some(self.b.resize(cast, ty.scalar, value))
            }
            6 | 9 if ty.is_int() => {
                let first = self.operand(ty);
                Some((0..self.rng.u8(1..3)).fold(first, |value, _| {
                    let (op, constant) = self.pick(&FOLDED);
                    self.b.binary_imm(op, value, constant)
                }))
            }
            7 if ty.is_int() => Some(self.operand(ty.with_scalar(Bool)))
                .map(|it| self.b.convert(Cast::ZExt, ty.scalar, it)),
            8 if ty.scalar == I64 => {
                let halves = [ty.with_scalar(I32); 2].map(|ty| self.operand(ty));
                let [low, high] = halves.map(|half| self.b.convert(Cast::ZExt, I64, half));
                let high = self.b.binary_imm(BinOp::Shl, high, 32);
                Some(self.b.binary(BinOp::Or, low, high))
            }
            10 if ty.is_int() || ty.is_bool() => {
                let op = self.pick(&[BinOp::And, BinOp::Or, BinOp::Xor]);
                Some(self.emit(Op::Binary(op), ty, &[ty; 2]))
            }
            8 if ty.is_bool() => {
                let value = self.operand(other.as_int());
                Some(self.b.compare_imm(Cond::SLt, value, 0))
            }
            _ => None,
        };
        special.unwrap_or_else(|| match ty.scalar {
            Bool => {
                let [a, b] = [other; 2].map(|ty| self.input(ty));
                self.b.compare(if other.is_float() { Cond::FLt } else { Cond::SLe }, a, b)
            }
            _ => self.input(ty),
        })
    }

    fn emit(&mut self, op: Op, result: Type, operands: &[Type]) -> Value {
        let args: Vec<_> = operands.iter().map(|&ty| self.operand(ty)).collect();
        self.b.emit(op, result, &args)
    }

    /// Only operands for which the result is specified.
    fn scaling(&mut self, ty: Type) -> Value {
        let reach = if ty.scalar == F32 { 190.0 } else { 1534.0 };
        let [a, b] = [(0.5, 2.0), (-reach, reach)].map(|(least, most)| {
            let any = self.operand(ty);
            let [least, most] = [least, most].map(|limit| self.b.float(ty, limit));
            let raised = self.b.binary(BinOp::FMax, any, least);
            self.b.binary(BinOp::FMin, raised, most)
        });
        let whole = self.b.unary(UnOp::Rint, b);
        self.b.binary(BinOp::FScale, a, whole)
    }

    fn operation(&mut self, op: Op, ty: Type) -> Option<Value> {
        let is_logic = matches!(op, Op::Binary(BinOp::And | BinOp::Or | BinOp::Xor));
        let is_kind = |float| if float { ty.is_float() } else { ty.is_int() };
        let (truth, some_lanes) = (ty.with_scalar(Bool), self.rng.u8(1..=ty.lanes));
        Some(match op {
            Op::Unary(unary) if is_kind(unary >= UnOp::FNeg) => self.emit(op, ty, &[ty]),
            Op::Binary(binary) if binary.is_narrow_only() && !ty.is_narrow() => return None,
            Op::Binary(BinOp::FScale) if ty.is_float() => self.scaling(ty),
            Op::Binary(binary) if is_kind(binary.is_float()) || is_logic && ty.is_bool() => {
                self.emit(op, ty, &[ty; 2])
            }
            Op::Fma if ty.is_float() => self.emit(op, ty, &[ty; 3]),
            Op::Compare(cond) if cond.is_float() == ty.is_float() => self.emit(op, truth, &[ty; 2]),
            Op::Convert(cast) => {
                let targets = SCALARS.into_iter().filter(|&to| converts(cast, ty, Type::of(to)));
                let to = self.rng.choice(targets.collect::<Vec<_>>())?;
                self.emit(op, ty.with_scalar(to), &[ty])
            }
            Op::Select => self.select(ty),
            Op::PtrAdd if ty.is_ptr() => self.emit(op, ty, &[ty, ty.as_int()]),
            Op::MaskBits if ty.is_bool() => self.mask_bits(ty),
            Op::Splat if ty.is_vector() => self.emit(op, ty, &[ty.lane()]),
            Op::Build if ty.is_vector() => {
                let step = self.pick(&[1, ty.lanes / 2, some_lanes.min(ty.lanes - 1)]);
                let parts = (0..ty.lanes)
                    .step_by(step.into())
                    .map(|first| ty.with_lanes(step.min(ty.lanes - first)));
                self.emit(op, ty, &parts.collect::<Vec<_>>())
            }
            Op::Extract(_) if ty.is_vector() => {
                let lanes = self.pick(&[1, ty.lanes / 2, some_lanes.min(ty.lanes - 1)]);
                let first = self.rng.u8(..=ty.lanes - lanes);
                self.emit(Op::Extract(first), ty.with_lanes(lanes), &[ty])
            }
            Op::Insert(_) if ty.is_vector() => {
                self.emit(Op::Insert(some_lanes - 1), ty, &[ty, ty.lane()])
            }
            Op::Shuffle(_) if ty.is_vector() => self.shuffle(ty),
            Op::Permute if ty.is_vector() => {
                let lanes = self.pick(&[ty.lanes, some_lanes.max(2)]);
                self.emit(op, ty.with_lanes(lanes), &[ty, Type::I32.with_lanes(lanes)])
            }
            Op::MaskedLoad | Op::MaskedStore | Op::Gather { .. } | Op::Scatter { .. }
                if !ty.is_bool() =>
            {
                self.masked(op, ty)
            }
            Op::Atomic(op) if ty.is_int() && !ty.is_vector() => self.atomic(op, ty),
            Op::Store(_) if ty.is_int() && !ty.is_vector() => {
                let (pointer, op) = (
                    self.output(ty.bytes()),
                    self.pick(&[BinOp::Add, BinOp::Sub, BinOp::And, BinOp::Or, BinOp::Xor]),
                );
                let (operand, old) = (self.operand(ty), self.b.load(ty, pointer));
                let new = self.b.binary(op, old, operand);
                self.b.store(pointer, new);
                operand
            }
            Op::Store(_) => self.operand(ty),
            Op::Fence if ty == Type::I32 => self.emit(op, Type::VOID, &[]),
            Op::Call(_) if ty == Type::I64 => self.emit(op, ty, &[ty; 6]),
            Op::CallIndirect if ty == Type::I64 => {
                let address = self.b.int(Type::ptr(Space::Constant), helper as *const () as i64);
                let args = [address, self.operand(ty), self.operand(ty)];
                self.b.emit(op, ty, &args)
            }
            _ => return None,
        })
    }

    fn select(&mut self, ty: Type) -> Value {
        let (mut yes, no) = (self.operand(ty), self.operand(ty));
        let condition = match self.rng.u8(..4) {
            0 => self.operand(Type::BOOL),
            1 if ty.is_float() => self.b.compare(Cond::FLt, yes, no),
            2 if ty.is_float() => self.b.compare(Cond::FLt, no, yes),
            _ => self.operand(ty.with_scalar(Bool)),
        };
        if ty.is_int() && self.rng.bool() {
            yes = self.b.binary_imm(BinOp::Add, no, self.rng.i64(-1..3));
        }
        if ty.is_float() && self.rng.bool() {
            yes = match crate::Processor::host().has_fma() && self.rng.bool() {
                true => self.b.fma(yes, yes, no),
                false => self.b.binary(BinOp::FSub, no, yes),
            };
        }
        self.b.select(condition, yes, no)
    }

    fn mask_bits(&mut self, ty: Type) -> Value {
        let int = if ty.lanes > 32 { Type::I64 } else { self.pick(&[Type::I32, Type::I64]) };
        let mask = self.mask(ty);
        let bits = self.b.emit(Op::MaskBits, int, &[mask]);
        let (cond, with) =
            (self.pick(&[Cond::Eq, Cond::Ne]), self.pick(&[0, u64::MAX >> (64 - ty.lanes)]));
        if self.rng.bool() { bits } else { self.b.compare_imm(cond, bits, with as i64) }
    }

    /// A mask whose lanes are often all the same.
    fn mask(&mut self, ty: Type) -> Value {
        let truth = ty.with_scalar(Bool);
        let (some, whole) = (self.operand(truth), self.operand(Type::BOOL));
        let (whole, op) =
            (self.b.splat(ty.lanes, whole), self.pick(&[BinOp::Or, BinOp::Or, BinOp::And]));
        if self.rng.u8(..4) == 0 { self.b.int(truth, 1) } else { self.b.binary(op, some, whole) }
    }

    /// Picks in runs and with strides, as real shuffles have, and now and then at random.
    fn shuffle(&mut self, ty: Type) -> Value {
        let count = self.pick(&[2, 4, 8, ty.lanes.min(16), ty.lanes.min(16)]);
        let steps = [0, 1, 2, 3].map(|_| self.pick(&[0, 1, 1, 2, 4, 4, ty.lanes, ty.lanes]));
        let (first, is_wild) = (self.pick(&[0, 0, 1, 2, 4, ty.lanes]), self.rng.u8(..4) == 0);
        let pick = |lane: u8| {
            let regular = (0..4)
                .fold(u32::from(first), |sum, bit| sum + u32::from((lane >> bit & 1) * steps[bit]));
            (if is_wild { self.rng.u32(..) } else { regular } % (2 * u32::from(ty.lanes))) as u8
        };
        let picks: Vec<_> = (0..count).map(pick).collect();
        self.emit(Op::Shuffle(Lanes::new(&picks)), ty.with_lanes(count), &[ty; 2])
    }

    fn masked(&mut self, op: Op, ty: Type) -> Value {
        let mask = self.mask(ty);
        let size = ty.scalar.bytes() as u8;
        let scale = self.pick(&[size, size, 3 * size]);
        let reach = 16 * u32::from(scale);
        let (op, bytes) = match op {
            Op::Gather { .. } => (Op::Gather { scale }, 2 * reach),
            Op::Scatter { .. } => (Op::Scatter { scale }, 2 * reach),
            _ => (op, ty.bytes()),
        };
        let stores = matches!(op, Op::MaskedStore | Op::Scatter { .. });
        let mut args =
            vec![if stores { self.output(bytes) } else { self.input_address(ty.scalar, bytes) }];
        if !matches!(op, Op::MaskedLoad | Op::MaskedStore) {
            // Active lanes reach to both sides of the base, and idle ones anywhere.
            let index = ty.with_scalar(self.pick(&[I32, I64]));
            let wild = self.operand(index);
            let near = self.b.binary_imm(BinOp::AShr, wild, i64::from(index.scalar.bits()) - 5);
            args = vec![self.b.ptr_offset(args[0], reach.into()), self.b.select(mask, near, wild)];
        }
        args.extend(stores.then(|| self.operand(ty)));
        args.push(mask);
        self.b.emit(op, if stores { Type::VOID } else { ty }, &args)
    }

    fn atomic(&mut self, op: AtomicOp, ty: Type) -> Value {
        let (pointer, first) = (self.output(2 * ty.bytes()), self.operand(ty));
        let misalignment = self.output_bytes % ty.bytes() as usize;
        let pointer = self.b.ptr_offset(pointer, i64::from(ty.bytes()) - misalignment as i64);
        self.b.store(pointer, first);
        let operands = [self.operand(ty), self.operand(ty)];
        let args = match op {
            AtomicOp::Load => &[pointer][..],
            AtomicOp::CompareSwap => &[pointer, self.pick(&[first, operands[0]]), operands[1]],
            _ => &[pointer, operands[0]],
        };
        let old =
            self.b.emit(Op::Atomic(op), if op == AtomicOp::Store { Type::VOID } else { ty }, args);
        self.pick(&[old, first])
    }
}

fn converts(cast: Cast, from: Type, to: Type) -> bool {
    let order = from.scalar.bits().cmp(&to.scalar.bits());
    let is_word = |ty: Type| matches!(ty.scalar, I32 | I64);
    match cast {
        Cast::Trunc => from.is_int() && to.is_int() && order.is_gt(),
        Cast::ZExt | Cast::SExt => {
            (from.is_int() || from.is_bool()) && to.is_int() && order.is_lt()
        }
        Cast::FloatResize => from.is_float() && to.is_float() && order.is_ne(),
        Cast::SIntToFloat | Cast::UIntToFloat => is_word(from) && to.is_float(),
        Cast::FloatToInt => from.is_float() && is_word(to),
        Cast::HalfToFloat => (from.scalar, to.scalar) == (I16, F32),
        Cast::FloatToHalf => (from.scalar, to.scalar) == (F32, I16),
        Cast::Bitcast => order.is_eq() && from.scalar != to.scalar,
    }
}
