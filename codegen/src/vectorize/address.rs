//! Describes the addresses of an access in the cheapest form that is right for its active lanes.
//!
//! An active lane stays inside its object. So if the object is small, the low 32 bits of the
//! offset from its start are all that matters, and no question of wrapping indices arises.

use gantry_ir::{BinOp, Cast, Cond, Function, Op, Scalar, SecondaryMap, Space, Type, Value};

use super::Widener;
use crate::divergence::{Order, Trust};
use crate::opt::alias::split_offset;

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

/// For each pointer, the value that it is an offset from on every path, if there is one.
pub(super) fn roots(function: &Function, order: &Order) -> SecondaryMap<Value, Option<Value>> {
    let mut roots = SecondaryMap::<Value, Option<Value>>::new();
    for &param in function.params() {
        roots[param] = Some(param);
    }
    let mut loop_of = SecondaryMap::new();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in &order.blocks {
            let data = &function.blocks[block];
            for &value in data.params.iter().chain(&data.insts) {
                loop_of[value] = order.loops.innermost(block);
            }
            for &value in data.insts.iter().filter(|&&value| function.ty(value).is_ptr()) {
                roots[value] = match (function.op(value), function.args(value)) {
                    (Op::PtrAdd, &[base, _]) => roots[base].or(Some(base)),
                    _ => Some(value),
                };
            }
            for edge in data.terminator.edges() {
                let pairs = function.blocks[edge.block].params.iter().zip(&edge.args);
                for (&param, &arg) in pairs.filter(|&(&param, _)| function.ty(param).is_ptr()) {
                    // Lanes leave a loop at different times, each with the root of its own trip.
                    let lasts = |&root: &Value| {
                        loop_of[root].is_none_or(|id| order.loops.contains(id, edge.block))
                    };
                    let root = Some(roots[arg].unwrap_or(arg)).filter(lasts).unwrap_or(param);
                    let known = *roots[param].get_or_insert(root);
                    if known != root && known != param {
                        (roots[param], changed) = (Some(param), true);
                    }
                }
            }
        }
    }
    roots
}

impl Widener<'_> {
    pub(super) fn addresses(&mut self, pointer: Value) -> Addresses {
        let shape = self.shape(pointer);
        let root = self.small_root(pointer);
        let first = match (shape.trust, root) {
            (Trust::Exact, _) => self.first(pointer),
            (Trust::Low32, Some(_)) if self.mask.is_none() => self.first(pointer),
            // Lane 0 may be idle, and its index may have wrapped.
            (Trust::Low32, Some(root)) => {
                let (inner, displacement) = self.without_displacement(pointer);
                let (root, first) = (self.first(root), self.first(inner));
                let [from, to] = [root, first].map(|p| self.b.bitcast(Scalar::I64, p));
                let offset = self.b.binary(BinOp::Sub, to, from);
                let offset = self.b.convert(Cast::Trunc, Scalar::I32, offset);
                let offset = self.b.convert(Cast::SExt, Scalar::I64, offset);
                let first = self.b.ptr_add(root, offset);
                self.b.ptr_offset(first, displacement)
            }
            _ => return Addresses::Indexed(self.index(pointer)),
        };
        let stride =
            if shape.trust == Trust::Low32 { shape.stride as i32 as i64 } else { shape.stride };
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
        let index = self.b.extract(indexed.indices, 0);
        let expected = self.progression(index, stride / i64::from(indexed.scale));
        let differs = self.b.compare(Cond::Ne, indexed.indices, expected);
        let strays = self.active_where(differs);
        let any_strays = self.any(strays);
        let first = self.element(indexed, index);
        (self.b.not(any_strays), Addresses::Strided { first, stride })
    }

    /// The uniform pointer into the same small object that `pointer` is derived from.
    fn small_root(&self, pointer: Value) -> Option<Value> {
        let small = match self.source.ty(pointer).space()? {
            Space::Local | Space::Private => self.setting.small_scratch,
            Space::Global | Space::Constant => self.setting.small_globals,
            Space::Generic => self.setting.small_globals && self.setting.small_scratch,
        };
        self.roots[pointer].filter(|&root| small && self.shape(root).is_flat())
    }

    /// Takes a small constant off the end of an address, so that neighbours share the rest.
    fn without_displacement(&self, pointer: Value) -> (Value, i64) {
        let (inner, bytes) = split_offset(self.source, pointer);
        if bytes.unsigned_abs() < 1 << 24 { (inner, bytes) } else { (pointer, 0) }
    }

    fn index(&mut self, pointer: Value) -> Indexed {
        let (inner, displacement) = self.without_displacement(pointer);
        let indexed = self.index_exactly(inner).unwrap_or_else(|| self.index_from_root(inner));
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

    fn index_from_root(&mut self, pointer: Value) -> Indexed {
        let source = self.source;
        let root = self.small_root(pointer);
        if let (Op::PtrAdd, &[base, offset]) = (source.op(pointer), source.args(pointer))
            && root.map_or(self.shape(base).is_flat(), |root| root == base)
        {
            let (index, scale) = self.scaled(offset);
            let indices = if root.is_some() {
                self.low32(index, NARROWING_DEPTH)
            } else {
                self.vector(index)
            };
            return Indexed { base: self.first(base), indices, scale };
        }
        let Some(root) = root else {
            let all = self.vector(pointer);
            let base = self.b.int(source.ty(pointer), 0);
            return Indexed { base, indices: self.b.bitcast(Scalar::I64, all), scale: 1 };
        };
        Indexed { base: self.first(root), indices: self.offsets_from(root, pointer), scale: 1 }
    }

    /// The `i32` byte offsets of `pointer` from its root.
    fn offsets_from(&mut self, root: Value, mut pointer: Value) -> Value {
        let source = self.source;
        let mut total = self.b.int(Type::I32.with_lanes(self.lanes), 0);
        while pointer != root {
            let (Op::PtrAdd, &[base, offset]) = (source.op(pointer), source.args(pointer)) else {
                let [to, from] = [pointer, root].map(|end| self.low32(end, 0));
                let offsets = self.b.binary(BinOp::Sub, to, from);
                return self.b.binary(BinOp::Add, total, offsets);
            };
            let offsets = self.low32(offset, NARROWING_DEPTH);
            (total, pointer) = (self.b.binary(BinOp::Add, total, offsets), base);
        }
        total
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
            let first = self.b.bitcast(Scalar::I64, first);
            let first = self.b.convert(Cast::Trunc, Scalar::I32, first);
            return self.progression(first, shape.stride);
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
