//! Describes the addresses of an access in the cheapest form that is right for its active lanes.
//!
//! An active lane stays inside its object. So if the object is small, the low 32 bits of the
//! offset from its start are all that matters, and no question of wrapping indices arises. No
//! other pointer will do for the start, since only accesses are known to be in the object.

use gantry_ir::analysis::alias::split_offset;
use gantry_ir::analysis::divergence::Trust;
use gantry_ir::analysis::facts::SMALL_OBJECT;
use gantry_ir::{BinOp, Cast, Cond, Op, Query, Scalar, Space, Type, Value};

use super::Widener;

/// A displacement, and a stride times the lanes, stay below this. An idle lane is then so near a
/// small object that its offset fits 32 bits too.
const NEAR: u64 = SMALL_OBJECT / 4;

/// How deep an offset's expression is narrowed before its wide value is simply truncated.
const NARROWING_DEPTH: u32 = 6;

#[derive(Clone, Copy)]
pub(super) enum Addresses {
    /// Lane `l` is at `first + l * stride`.
    Strided {
        first: Value,
        stride: i64,
    },
    Indexed(Indexed),
}

/// Lane `l` is at `base + indices[l] * scale`.
#[derive(Clone, Copy)]
pub(super) struct Indexed {
    pub base: Value,
    pub indices: Value,
    pub scale: u8,
}

impl Widener<'_> {
    pub(super) fn addresses(&mut self, pointer: Value) -> Addresses {
        let shape = self.shape(pointer);
        let low_stride = i64::from(shape.stride as i32);
        let is_near = low_stride.unsigned_abs() * u64::from(self.lanes) < NEAR;
        let (first, stride) = match shape.trust {
            Trust::Exact => (self.first(pointer), shape.stride),
            Trust::Low32 if self.mask.is_none() && self.is_small(pointer) => {
                (self.first(pointer), low_stride)
            }
            // Lane 0 may be idle, and its index may have wrapped.
            Trust::Low32 if is_near && let Some(start) = self.small_start(pointer) => {
                let (inner, displacement) = self.without_displacement(pointer);
                let [from, to] = [start, self.first(inner)].map(|p| self.b.bitcast(Scalar::I64, p));
                let offset = self.b.binary(BinOp::Sub, to, from);
                let offset = self.b.convert(Cast::Trunc, Scalar::I32, offset);
                let offset = self.b.convert(Cast::SExt, Scalar::I64, offset);
                let first = self.b.ptr_add(start, offset);
                (self.b.ptr_offset(first, displacement), low_stride)
            }
            _ => return Addresses::Indexed(self.index(pointer)),
        };
        Addresses::Strided { first, stride }
    }

    pub(super) fn as_indexed(&mut self, addresses: Addresses) -> Indexed {
        match addresses {
            Addresses::Indexed(indexed) => indexed,
            Addresses::Strided { first, stride } => {
                let fits = stride.checked_mul(self.lanes.into()).map(i32::try_from);
                let ty = if matches!(fits, Some(Ok(_))) { Type::I32 } else { Type::I64 };
                Indexed { base: first, indices: self.steps(ty, stride), scale: 1 }
            }
        }
    }

    pub(super) fn lane_address(&mut self, addresses: Addresses, lane: u8) -> Value {
        match addresses {
            Addresses::Strided { first, stride } => {
                self.b.ptr_offset(first, stride.wrapping_mul(lane.into()))
            }
            Addresses::Indexed(indexed) => {
                let index = self.b.extract(indexed.indices, lane);
                self.element(indexed, index)
            }
        }
    }

    /// The address that the scalar `index` stands for.
    pub(super) fn element(&mut self, indexed: Indexed, index: Value) -> Value {
        let index = self.b.resize(Cast::SExt, Scalar::I64, index);
        let offset = self.b.binary_imm(BinOp::Shl, index, indexed.scale.ilog2().into());
        self.b.ptr_add(indexed.base, offset)
    }

    /// Tests whether the active lanes are `stride` bytes apart, counting from lane 0.
    pub(super) fn test_stride(&mut self, indexed: Indexed, stride: i64) -> (Value, Addresses) {
        let (index, step) = (self.b.extract(indexed.indices, 0), stride / i64::from(indexed.scale));
        let expected = self.progression(index, step);
        let differs = self.b.compare(Cond::Ne, indexed.indices, expected);
        let strays = self.active_where(differs);
        let any_strays = self.any(strays);
        let mut holds = self.b.not(any_strays);
        if step != 0 && self.b.ty(index) == Type::I32 {
            // The indices may count on past the end of their type, where the addresses do not.
            let reach = step * i64::from(self.lanes);
            let (cond, end) = if step > 0 { (Cond::SLe, i32::MAX) } else { (Cond::SLt, i32::MIN) };
            let is_below = self.b.compare_imm(cond, index, i64::from(end) - reach);
            let has_room = if step > 0 { is_below } else { self.b.not(is_below) };
            holds = self.b.binary(BinOp::And, holds, has_room);
        }
        (holds, Addresses::Strided { first: self.element(indexed, index), stride })
    }

    fn is_small(&self, pointer: Value) -> bool {
        let origin = self.origins.of(self.source, pointer);
        let is_outside_scratch = matches!(origin.space, Space::Global | Space::Constant);
        origin.is_small && (is_outside_scratch || self.setting.small_scratch)
    }

    /// The start of a small object that holds all that is accessed through `pointer`.
    fn small_start(&mut self, pointer: Value) -> Option<Value> {
        let origin = self.is_small(pointer).then(|| self.origins.of(self.source, pointer))?;
        let ty = Type::ptr(origin.space);
        match origin.root.start() {
            Some(op) => Some(self.b.emit(op, ty, &[])),
            None if origin.space.is_scratch() => {
                let scratch = self.b.query(Query::LocalStart);
                Some(self.b.bitcast(ty.scalar, scratch))
            }
            None => None,
        }
    }

    /// Takes a small constant off the end of an address, so that neighbours share the rest.
    fn without_displacement(&self, pointer: Value) -> (Value, i64) {
        let (inner, bytes) = split_offset(self.source, pointer);
        if bytes.unsigned_abs() < NEAR { (inner, bytes) } else { (pointer, 0) }
    }

    fn index(&mut self, pointer: Value) -> Indexed {
        let (inner, displacement) = self.without_displacement(pointer);
        let indexed = self.index_exactly(inner).unwrap_or_else(|| self.index_from_start(inner));
        Indexed { base: self.b.ptr_offset(indexed.base, displacement), ..indexed }
    }

    /// Matches `uniform + sext(narrow) * scale`, which needs no assumption.
    fn index_exactly(&mut self, pointer: Value) -> Option<Indexed> {
        let source = self.source;
        let (Op::PtrAdd, &[base, offset]) = (source.op(pointer), source.args(pointer)) else {
            return None;
        };
        if self.shape(offset).is_flat() {
            let (inner, offset) = (self.index_exactly(base)?, self.first(offset));
            return Some(Indexed { base: self.b.ptr_add(inner.base, offset), ..inner });
        }
        let (index, scale) = self.scaled(offset);
        let (Op::Convert(cast), &[narrow]) = (source.op(index), source.args(index)) else {
            return None;
        };
        let fits = cast == Cast::SExt || cast == Cast::ZExt && source.ty(narrow) != Type::I32;
        (fits && self.shape(base).is_flat()).then(|| {
            let narrow = self.vector(narrow);
            let indices = self.b.resize(cast, Scalar::I32, narrow);
            Indexed { base: self.first(base), indices, scale }
        })
    }

    fn index_from_start(&mut self, pointer: Value) -> Indexed {
        let source = self.source;
        let start = self.small_start(pointer);
        if let (Op::PtrAdd, &[base, offset]) = (source.op(pointer), source.args(pointer))
            && start.map_or(self.shape(base).is_flat(), |start| self.is_start(base, start))
        {
            let (index, scale) = self.scaled(offset);
            let indices = if start.is_some() {
                self.low32(index, NARROWING_DEPTH)
            } else {
                self.vector(index)
            };
            return Indexed { base: self.first(base), indices, scale };
        }
        let Some(start) = start else {
            let all = self.vector(pointer);
            let base = self.b.int(source.ty(pointer), 0);
            return Indexed { base, indices: self.b.bitcast(Scalar::I64, all), scale: 1 };
        };
        Indexed { base: start, indices: self.offsets_from(start, pointer), scale: 1 }
    }

    /// Whether the source's `pointer` is what [`Self::small_start`] gave.
    fn is_start(&self, pointer: Value, start: Value) -> bool {
        self.source.args(pointer).is_empty() && self.source.op(pointer) == self.b.function.op(start)
    }

    /// The `i32` byte offsets of `pointer` from the start of its object.
    fn offsets_from(&mut self, start: Value, mut pointer: Value) -> Value {
        let source = self.source;
        let mut total = self.b.int(Type::I32.with_lanes(self.lanes), 0);
        while let (Op::PtrAdd, &[base, offset]) = (source.op(pointer), source.args(pointer)) {
            let offsets = self.low32(offset, NARROWING_DEPTH);
            (total, pointer) = (self.b.binary(BinOp::Add, total, offsets), base);
        }
        if self.is_start(pointer, start) {
            return total;
        }
        let (to, from) = (self.low32(pointer, 0), self.low_progression(start, 0));
        let offsets = self.b.binary(BinOp::Sub, to, from);
        self.b.binary(BinOp::Add, total, offsets)
    }

    /// The low halves of `first + lane * stride`.
    fn low_progression(&mut self, first: Value, stride: i64) -> Value {
        let first = self.b.bitcast(Scalar::I64, first);
        let first = self.b.convert(Cast::Trunc, Scalar::I32, first);
        self.progression(first, stride)
    }

    /// Splits an offset into an index and a scale that addressing modes have.
    fn scaled(&self, offset: Value) -> (Value, u8) {
        match (self.source.op(offset), self.source.args(offset)) {
            (Op::Binary(BinOp::Shl), &[index, count]) => match self.source.bits(count) {
                Some(count @ 0..=3) => (index, 1 << count),
                _ => (offset, 1),
            },
            _ => (offset, 1),
        }
    }

    /// The low halves of the lanes of a 64-bit value, computed in 32 bits as far as possible.
    fn low32(&mut self, value: Value, depth: u32) -> Value {
        use BinOp::{Add, And, Mul, Or, Shl, Sub, Xor};
        let (source, shape) = (self.source, self.shape(value));
        if shape.has_first() {
            let first = self.first(value);
            return self.low_progression(first, shape.stride);
        }
        let shifts_within = |count| source.bits(count).is_some_and(|count| count < 32);
        match (source.op(value), source.args(value)) {
            (Op::Convert(cast @ (Cast::SExt | Cast::ZExt)), &[narrow]) => {
                let narrow = self.vector(narrow);
                self.b.resize(cast, Scalar::I32, narrow)
            }
            (Op::Binary(op @ (Add | Sub | Mul | And | Or | Xor | Shl)), &[a, b])
                if depth > 0 && (op != Shl || shifts_within(b)) =>
            {
                let [a, b] = [a, b].map(|operand| self.low32(operand, depth - 1));
                self.b.binary(op, a, b)
            }
            _ => {
                let wide = self.vector(value);
                let wide = self.b.bitcast(Scalar::I64, wide);
                self.b.convert(Cast::Trunc, Scalar::I32, wide)
            }
        }
    }
}
