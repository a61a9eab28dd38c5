//! Accesses under a mask. Masks here are split like the data.
//!
//! Unless the machine does it quickly, an access first tests whether all lanes are active, and then
//! is a plain one. The slow path is the machine's instruction, or a loop over the active lanes.

use gantry_ir::{BinOp, Cast, Cond, Scalar, Type, UnOp};

use super::builder::Builder;
use super::lanes::{Lane, Parts, Shape, Split};
use super::memory::{Address, Spread, Stage};
use crate::lir::{Op, Value};

/// With this many lanes, a loop over the active ones stores several in each trip. Its end is then
/// easier to predict, and stores to one cache line follow each other.
const BATCHED_LANES: u8 = 32;
const BATCH: usize = 4;

/// As many lanes of a gather or scatter as both a register of indices and one of data hold.
struct Piece {
    ty: Type,
    indices: Split,
    mask: Value,
    first: u8,
    count: u8,
}

impl Builder {
    pub fn masked_load(&mut self, place: Address, mask: &Split) -> Split {
        let shape = self.shape(place.stored, mask.shape.lanes);
        if !self.is_all_true(mask) && self.has_masked(Op::MaskedLoad(0), shape) {
            let mask = self.clear_padding(mask);
            let part = |((first, _), &mask)| {
                let op = Op::MaskedLoad(place.lane(first).offset);
                self.emit(op, shape.register, &[place.pointer, mask])
            };
            return Split { shape, parts: shape.spans().zip(&mask.parts).map(part).collect() };
        }
        let parts = self.unless_all_true(
            mask,
            |this| this.load(place, shape.lanes).parts,
            |this| this.load_active(shape, mask, |this, lane| this.nth(place, lane)),
        );
        Split { shape, parts }
    }

    /// Makes `stores`, of as many lanes each, for the lanes of one `mask`.
    pub fn masked_stores(&mut self, stores: &[(Address, Split)], mask: &Split) {
        let plain = |this: &mut Self| {
            stores.iter().for_each(|(place, value)| this.store(*place, value));
            Parts::new()
        };
        let partial = |this: &mut Self| {
            match stores {
                [(place, value)] if this.has_masked(Op::MaskedStore(0), value.shape) => {
                    this.machine_store(*place, value, mask);
                }
                _ => this.store_active(stores, mask, Self::nth),
            }
            Parts::new()
        };
        match self.machine.isa.has_mask_registers && !self.is_all_true(mask) {
            true => partial(self),
            false => self.unless_all_true(mask, plain, partial),
        };
    }

    fn machine_store(&mut self, place: Address, value: &Split, mask: &Split) {
        let mask = self.clear_padding(mask);
        for (((first, _), &part), &mask) in value.shape.spans().zip(&value.parts).zip(&mask.parts) {
            let op = Op::MaskedStore(place.lane(first).offset);
            self.emit(op, value.shape.register, &[place.pointer, part, mask]);
        }
    }

    pub fn masked_gather(&mut self, from: &Spread, mask: &Split) -> Split {
        let shape = self.shape(from.base.stored, mask.shape.lanes);
        if self.is_all_true(mask)
            && let Some(lanes) = self.compact_gather(from)
        {
            return lanes;
        }
        let op = Op::Gather { scale: from.scale, indices: from.indices.shape.register };
        // Lane by lane is as quick only if the indices need not be taken out of a register.
        let has_gather = self.has_masked(op, shape);
        if has_gather && !self.is_in_sight(&from.indices) {
            return self.machine_gather(shape, from, mask);
        }
        let parts = self.unless_all_true(
            mask,
            |this| this.gather(from).parts,
            |this| {
                if has_gather {
                    return this.machine_gather(shape, from, mask).parts;
                }
                let indices = this.stage(Stage::Indices, &from.indices);
                this.load_active(shape, mask, |this, lane| this.spread_lane(from, indices, lane))
            },
        );
        Split { shape, parts }
    }

    pub fn masked_scatter(&mut self, to: &Spread, value: &Split, mask: &Split) {
        let plain = |this: &mut Self| {
            this.scatter(to, value);
            Parts::new()
        };
        self.unless_all_true(mask, plain, |this| {
            let op = Op::Scatter { scale: to.scale, indices: to.indices.shape.register };
            if this.has_masked(op, value.shape) {
                this.machine_scatter(to, value, mask);
            } else {
                let indices = this.stage(Stage::Indices, &to.indices);
                let place_of = |this: &mut Self, _, lane| this.spread_lane(to, indices, lane);
                this.store_active(&[(to.base, value.clone())], mask, place_of);
            }
            Parts::new()
        });
    }

    pub fn has_masked(&self, op: Op, shape: Shape) -> bool {
        shape.register.is_vector() && self.has(op, shape.register)
    }

    fn is_all_true(&self, mask: &Split) -> bool {
        mask.parts
            .iter()
            .all(|&part| self.bits(mask.shape.register, part).is_some_and(|bits| bits != 0))
    }

    fn machine_gather(&mut self, shape: Shape, from: &Spread, mask: &Split) -> Split {
        let mut lanes = Vec::new();
        for Piece { ty, indices, mask, count, .. } in self.pieces(shape, from, mask) {
            let op = Op::Gather { scale: from.scale, indices: indices.shape.register };
            let piece = self.emit(op, ty, &[from.base.pointer, indices.parts[0], mask]);
            lanes.extend((0..count).map(|lane| Lane::Of(piece, lane)));
        }
        self.assemble_split(shape, &lanes)
    }

    fn machine_scatter(&mut self, to: &Spread, value: &Split, mask: &Split) {
        for Piece { ty, indices, mask, first, count } in self.pieces(value.shape, to, mask) {
            let op = Op::Scatter { scale: to.scale, indices: indices.shape.register };
            let data = self.slice(value, first, count).parts[0];
            self.emit(op, ty, &[to.base.pointer, indices.parts[0], data, mask]);
        }
    }

    fn pieces(&mut self, data: Shape, spread: &Spread, mask: &Split) -> Vec<Piece> {
        let step = data.register.lanes.min(spread.indices.shape.register.lanes);
        let piece = |(first, count): (u8, u8)| {
            let shape = Shape { lanes: count, ..self.shape(data.register.scalar, count.max(2)) };
            let lanes: Vec<_> = mask.lanes().skip(first.into()).take(count.into()).collect();
            let mask = self.assemble_split(self.mask_shape(shape), &lanes);
            let (indices, mask) =
                (self.slice(&spread.indices, first, count), self.clear_padding(&mask));
            Piece { ty: shape.register, indices, mask: mask.parts[0], first, count }
        };
        Shape { register: data.register.with_lanes(step), ..data }.spans().map(piece).collect()
    }

    /// Runs `plain` if every lane of `mask` is true, and `partial` if not.
    fn unless_all_true(
        &mut self,
        mask: &Split,
        plain: impl FnOnce(&mut Self) -> Parts,
        partial: impl FnOnce(&mut Self) -> Parts,
    ) -> Parts {
        if self.is_all_true(mask) {
            return plain(self);
        }
        let all = self.all_lanes(Cond::Eq, true, mask);
        let ([fast, slow], join) = (self.fork(all), self.add_sibling());
        self.function.blocks[slow].cold = true;
        self.enter(fast);
        let parts = plain(self);
        self.jump(join, &parts);
        self.enter(slow);
        let slow_parts = partial(self);
        self.jump(join, &slow_parts);
        self.enter(join);
        let ty = |this: &Self| this.function[slow_parts[0]].ty;
        parts.iter().map(|_| self.add_param(join, ty(self))).collect()
    }

    /// Runs `each` on the numbers, which are `i64`, of the true lanes, a `batch` at a time from the
    /// lowest up. The last batch is filled by repeating its last lane.
    fn each_active(&mut self, mask: &Split, batch: usize, each: impl FnOnce(&mut Self, &[Value])) {
        let all = self.mask_bits(Type::I64, mask);
        let any = self.compare_imm(Cond::Ne, Type::I64, all, 0);
        let ([enter, skip], [body, done]) = (self.fork(any), [(); 2].map(|()| self.add_sibling()));
        self.enter(skip);
        self.jump(done, &[]);
        self.enter(enter);
        let (top, idle) =
            (self.constant(Type::I64, 1 << 63), self.unary(UnOp::Clz, Type::I64, all));
        let last = self.binary(BinOp::LShr, Type::I64, top, idle);
        self.jump(body, &[all]);
        let left = self.add_param(body, Type::I64);
        self.enter(body);
        let (mut lanes, mut rest) = (Vec::new(), left);
        for index in 0..batch {
            let bits =
                if index == 0 { rest } else { self.binary(BinOp::Or, Type::I64, rest, last) };
            lanes.push(self.unary(UnOp::Ctz, Type::I64, bits));
            let less = self.binary_imm(BinOp::Add, Type::I64, rest, -1);
            rest = self.binary(BinOp::And, Type::I64, rest, less);
        }
        each(self, &lanes);
        let more = self.compare_imm(Cond::Ne, Type::I64, rest, 0);
        let [again, leave] = self.fork(more);
        self.enter(again);
        self.jump(body, &[rest]);
        self.enter(leave);
        self.jump(done, &[]);
        self.enter(done);
    }

    fn load_active(
        &mut self,
        shape: Shape,
        mask: &Split,
        place_of: impl FnOnce(&mut Self, Value) -> Address,
    ) -> Parts {
        let zero = self.constant(shape.register, 0);
        let staged = self.stage(Stage::Data, &Split::repeat(shape, zero));
        self.each_active(mask, 1, |this, lanes| {
            let place = place_of(this, lanes[0]);
            let (scalar, slot) = (this.load_scalar(place), this.nth(staged, lanes[0]));
            this.store_scalar(slot, scalar);
        });
        let padded = shape.lanes.next_multiple_of(shape.register.lanes);
        self.load(staged, padded).parts
    }

    /// One loop serves all the stores: the order among different lanes does not matter.
    fn store_active(
        &mut self,
        stores: &[(Address, Split)],
        mask: &Split,
        place_of: impl Fn(&mut Self, Address, Value) -> Address,
    ) {
        let source = |(number, (_, value)): (u32, &(Address, Split))| {
            let is_uniform = value.parts.iter().all(|&part| part == value.parts[0])
                && matches!(self.function[value.parts[0]].op, Op::Const(_) | Op::Splat);
            match is_uniform {
                true => Ok(self.scalar(value.shape.register, value.lane(0))),
                false => Err(self.stage(Stage::Store(number), value)),
            }
        };
        let sources: Vec<Result<Value, Address>> = (0..).zip(stores).map(source).collect();
        let batch = if mask.shape.lanes >= BATCHED_LANES { BATCH } else { 1 };
        self.each_active(mask, batch, |this, lanes| {
            for (&(base, _), source) in stores.iter().zip(sources) {
                for &lane in lanes {
                    let scalar = source.unwrap_or_else(|staged| {
                        let slot = this.nth(staged, lane);
                        this.load_scalar(slot)
                    });
                    let place = place_of(this, base, lane);
                    this.store_scalar(place, scalar);
                }
            }
        });
    }

    /// The place of lane `lane` of the vector at `first`.
    fn nth(&mut self, first: Address, lane: Value) -> Address {
        self.indexed(first, lane, first.stored.bytes())
    }

    /// The place of lane `lane` of `spread`, whose indices are staged.
    fn spread_lane(&mut self, spread: &Spread, indices: Address, lane: Value) -> Address {
        let slot = self.nth(indices, lane);
        let index = self.load_scalar(slot);
        self.indexed(spread.base, index, spread.scale.into())
    }

    /// Addresses with a scale that machines have: 1, 2, 4 or 8.
    pub fn spread(&mut self, base: Address, mut indices: Split, scale: u8) -> Spread {
        if matches!(scale, 1 | 2 | 4 | 8) {
            return Spread { base, indices, scale };
        }
        if indices.shape.register.scalar == Scalar::I32 {
            indices = self.convert_split(Cast::SExt, Scalar::I64, &indices);
        }
        let scaled = |this: &mut Self, ty, [part]: [Value; 1]| {
            this.binary_imm(BinOp::Mul, ty, part, scale.into())
        };
        Spread { base, indices: self.map([&indices], scaled), scale: 1 }
    }
}
