//! Accesses of which every lane is active, and atomics. `stored` is the type of a lane in memory.
//!
//! Invariant: no byte is touched but those of the lanes, so padding is never loaded or stored.

use gantry_ir::{AtomicOp, BinOp, Cast, Cond, Scalar, Type};

use super::builder::Builder;
use super::lanes::{Lane, Shape, Split};
use crate::lir::{Memory, Op, Value, lane_of};

/// A pointer, and how to access what lies at an offset from it.
#[derive(Clone, Copy)]
pub struct Address {
    pub pointer: Value,
    pub offset: i32,
    pub stored: Scalar,
    /// Whether a narrow scalar is better loaded with their sign.
    pub signed: bool,
    pub volatile: bool,
    pub streams: bool,
}

impl Address {
    pub fn new(pointer: Value, stored: Scalar) -> Self {
        Self { pointer, offset: 0, stored, signed: false, volatile: false, streams: false }
    }

    pub fn lane(self, lane: u8) -> Self {
        Self { offset: self.offset + i32::from(lane) * self.stored.bytes() as i32, ..self }
    }

    fn memory(self, lanes: u8) -> Memory {
        let bytes = u32::from(lanes) * self.stored.bytes();
        Memory {
            signed: self.signed && lanes == 1,
            volatile: self.volatile,
            streams: self.streams,
            ..Memory::at(self.offset, bytes)
        }
    }

    /// How many of `lanes` one vector access can move: a power of two, or none.
    fn whole(self, lanes: u8) -> u8 {
        let whole = 1 << lanes.ilog2();
        if whole > 1 && self.memory(whole).bytes >= 4 { whole } else { 0 }
    }
}

/// The addresses `base + indices[i] * scale`, where `base` is an [`Address`].
pub struct Spread {
    pub base: Address,
    pub indices: Split,
    pub scale: u8,
}

/// Lanes that are read one at a time.
pub enum Source<'a> {
    Registers(&'a Split),
    Staged(Address),
}

/// The areas on the stack, each for the widest value.
#[derive(Clone, Copy)]
pub enum Stage {
    Indices,
    Data,
    /// The data of one of several stores that are made together.
    Store(u32),
}

impl Builder {
    pub fn load(&mut self, place: Address, lanes: u8) -> Split {
        let shape = self.shape(place.stored, lanes);
        let part = |(first, count)| self.load_register(shape.register, place.lane(first), count);
        Split { shape, parts: shape.spans().map(part).collect() }
    }

    pub fn store(&mut self, place: Address, value: &Split) {
        for ((first, count), &part) in value.shape.spans().zip(&value.parts) {
            self.store_register(value.shape.register, place.lane(first), count, part);
        }
    }

    pub fn load_scalar(&mut self, place: Address) -> Value {
        self.emit(Op::Load(place.memory(1)), lane_of(Type::of(place.stored)), &[place.pointer])
    }

    pub fn store_scalar(&mut self, place: Address, value: Value) {
        let ty = lane_of(Type::of(place.stored));
        self.emit(Op::Store(place.memory(1)), ty, &[place.pointer, value]);
    }

    fn load_register(&mut self, ty: Type, place: Address, count: u8) -> Value {
        let whole = place.whole(count);
        if whole == 0 {
            return self.build(ty, count, |this, lane| Some(this.load_scalar(place.lane(lane))));
        }
        let vector = self.emit(Op::Load(place.memory(whole)), ty, &[place.pointer]);
        let lane = |lane| match lane < whole {
            true => Lane::Of(vector, lane),
            false => Lane::Scalar(self.load_scalar(place.lane(lane))),
        };
        let lanes: Vec<_> = (0..count).map(lane).collect();
        self.assemble(ty, &lanes)
    }

    fn store_register(&mut self, ty: Type, place: Address, count: u8, value: Value) {
        if !ty.is_vector() {
            return self.store_scalar(place, value);
        }
        let whole = place.whole(count);
        if whole > 0 {
            self.emit(Op::Store(place.memory(whole)), ty, &[place.pointer, value]);
        }
        for lane in whole..count {
            let scalar = self.extract(ty, value, lane);
            self.store_scalar(place.lane(lane), scalar);
        }
    }

    /// Room on the stack for whole registers of `shape`.
    pub fn staging(&mut self, stage: Stage, shape: Shape) -> Address {
        let area = match stage {
            Stage::Indices => 0,
            Stage::Data => 1,
            Stage::Store(number) => 1 + number,
        };
        let offset = area * Type::I64.with_lanes(Type::MAX_LANES).bytes();
        let end = offset + shape.registers() as u32 * shape.register.bytes();
        self.function.staging_bytes = self.function.staging_bytes.max(end);
        let pointer = self.floating(Op::Staging, Type::I64);
        Address { offset: offset as i32, ..Address::new(pointer, shape.register.scalar) }
    }

    /// Puts `value` on the stack, where a lane can be found by a number that is not constant.
    pub fn stage(&mut self, stage: Stage, value: &Split) -> Address {
        let (ty, place) = (value.shape.register, self.staging(stage, value.shape));
        for ((first, _), &part) in value.shape.spans().zip(&value.parts) {
            self.store_register(ty, place.lane(first), ty.lanes, part);
        }
        place
    }

    /// Whether every lane is known as a scalar already.
    pub fn is_in_sight(&self, value: &Split) -> bool {
        let mut ops = value.parts.iter().map(|&part| self.function[part].op);
        ops.all(|op| op.is_floating() || op == Op::Splat)
    }

    /// The quickest way to all lanes of `value`: one store and many loads beat many extractions.
    fn source<'a>(&mut self, stage: Stage, value: &'a Split) -> Source<'a> {
        if value.shape.lanes < 4 || self.is_in_sight(value) {
            return Source::Registers(value);
        }
        Source::Staged(self.stage(stage, value))
    }

    fn read(&mut self, source: &Source<'_>, lane: u8) -> Value {
        match *source {
            Source::Registers(value) => self.scalar(value.shape.register, value.lane(lane)),
            Source::Staged(place) => self.load_scalar(place.lane(lane)),
        }
    }

    /// The place `index * scale` bytes on. The index is a signed scalar.
    pub fn indexed(&mut self, base: Address, mut index: Value, scale: u32) -> Address {
        if self.function[index].result() == Type::I32 {
            index = self.convert(Cast::SExt, Type::I32, Type::I64, index);
        }
        let offset = self.binary_imm(BinOp::Mul, Type::I64, index, scale.into());
        Address { pointer: self.binary(BinOp::Add, Type::I64, base.pointer, offset), ..base }
    }

    pub fn gather(&mut self, from: &Spread) -> Split {
        let shape = self.shape(from.base.stored, from.indices.shape.lanes);
        let indices = self.source(Stage::Indices, &from.indices);
        let part = |(first, count)| {
            self.build(shape.register, count, |this, lane| {
                let index = this.read(&indices, first + lane);
                let place = this.indexed(from.base, index, from.scale.into());
                Some(this.load_scalar(place))
            })
        };
        Split { shape, parts: shape.spans().map(part).collect() }
    }

    pub fn scatter(&mut self, to: &Spread, value: &Split) {
        let indices = self.source(Stage::Indices, &to.indices);
        let values = self.source(Stage::Data, value);
        for lane in 0..value.shape.lanes {
            let (index, scalar) = (self.read(&indices, lane), self.read(&values, lane));
            let place = self.indexed(to.base, index, to.scale.into());
            self.store_scalar(place, scalar);
        }
    }

    /// `args` are the pointer and the operands. `old_is_used` is false if the result may be anything.
    pub fn atomic(
        &mut self,
        op: AtomicOp,
        stored: Scalar,
        args: &[Value],
        old_is_used: bool,
    ) -> Value {
        let ty = lane_of(Type::of(stored));
        let direct = Op::Atomic(op, stored);
        let is_logic = matches!(op, AtomicOp::And | AtomicOp::Or | AtomicOp::Xor);
        // Every machine has logic whose old value is not wanted.
        if self.has(direct, ty) || is_logic && !old_is_used {
            return self.emit(direct, ty, args);
        }
        let combiner = op.combiner().expect("every machine has loads, stores and swaps");
        let first = self.emit(Op::Atomic(AtomicOp::Load, stored), ty, &args[..1]);
        let retry = self.add_sibling();
        let old = self.add_param(retry, ty);
        self.jump(retry, &[first]);
        self.enter(retry);
        let new = self.narrow_binary(combiner, stored.bits(), ty, old, args[1]);
        let seen = self.emit(Op::Atomic(AtomicOp::CompareSwap, stored), ty, &[args[0], old, new]);
        let swapped = self.compare(Cond::Eq, ty, seen, old);
        let [done, again] = self.fork(swapped);
        self.enter(again);
        self.jump(retry, &[seen]);
        self.enter(done);
        seen
    }
}
