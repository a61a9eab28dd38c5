//! The scalar and vector forms of values, and the instructions that only compute.

use gantry_ir::analysis::divergence::{Shape, Trust};
use gantry_ir::{BinOp, Cast, Cond, Edge, Inst, Op, Scalar, Type, Value, Wrap, fold};
use smallvec::SmallVec;

use super::{Form, Widener};

pub(super) type Values = SmallVec<[Value; 4]>;

impl Widener<'_> {
    pub(super) fn shape(&self, value: Value) -> Shape {
        self.divergence.shape(value)
    }

    /// How many rows of `value` there are.
    pub(super) fn rows_of(&self, value: Value) -> usize {
        if self.shape(value).per_row { self.rows } else { 1 }
    }

    pub(super) fn row_of(&self, value: Value) -> usize {
        if self.shape(value).per_row { self.row } else { 0 }
    }

    /// Lane 0 of a value whose shape has one, whether that lane is active or not.
    pub(super) fn first(&mut self, value: Value) -> Value {
        let Inst { op, ty, .. } = self.source.values[value];
        if op.is_floating() {
            return self.b.function.intern(op, ty);
        }
        self.forms[value][self.row_of(value)].first.expect("the shape has a first lane")
    }

    /// All lanes of a scalar value.
    pub(super) fn vector(&mut self, value: Value) -> Value {
        match self.forms[value][self.row_of(value)].vector {
            Some(vector) => vector,
            None => {
                let first = self.first(value);
                self.progression(first, self.shape(value).stride)
            }
        }
    }

    /// All lanes of each component of a value that may be a source vector.
    pub(super) fn components(&mut self, value: Value) -> Values {
        let count = self.source.ty(value).lanes;
        if count == 1 {
            return Values::from_slice(&[self.vector(value)]);
        }
        if self.joined.is_some() {
            let items = self.by_item(value);
            let across = |index| {
                let scalars: Values =
                    items.iter().map(|&item| self.b.extract(item, index)).collect();
                self.b.build(&scalars)
            };
            return (0..count).map(across).collect();
        }
        if let Some(components) = self.components.get(&(value, self.row_of(value))) {
            return components.clone();
        }
        let whole = self.first(value);
        let splat = |index| {
            let component = self.b.extract(whole, index);
            self.b.splat(self.lanes, component)
        };
        (0..count).map(splat).collect()
    }

    pub(super) fn define(&mut self, value: Value, components: Values) {
        match components[..] {
            [vector] => self.forms[value][self.row].vector = Some(vector),
            [_, _, ..] if self.joined.is_some() => {
                let items = (0..self.lanes).map(|item| {
                    let scalars: Values =
                        components.iter().map(|&it| self.b.extract(it, item)).collect();
                    self.b.build(&scalars)
                });
                let items: Values = items.collect();
                let pieces = self.join(&items);
                self.define_pieces(value, pieces);
            }
            _ => drop(self.components.insert((value, self.row), components)),
        }
    }

    /// `first + lane * stride` in each lane.
    pub(super) fn progression(&mut self, first: Value, stride: i64) -> Value {
        let splat = self.b.splat(self.lanes, first);
        if stride == 0 {
            return splat;
        }
        let ty = self.b.ty(first);
        let steps = self.steps(ty.as_int(), stride);
        if ty.is_ptr() {
            self.b.ptr_add(splat, steps)
        } else {
            self.b.binary(BinOp::Add, splat, steps)
        }
    }

    /// The constant `lane * stride`.
    pub(super) fn steps(&mut self, ty: Type, stride: i64) -> Value {
        let steps: SmallVec<[Value; 32]> =
            (0..self.lanes).map(|lane| self.b.int(ty, stride.wrapping_mul(lane.into()))).collect();
        self.b.build(&steps)
    }

    pub(super) fn mask_or_all(&mut self) -> Value {
        self.mask.unwrap_or_else(|| self.b.int(Type::BOOL.with_lanes(self.lanes), 1))
    }

    /// The active lanes in which `condition` holds.
    pub(super) fn active_where(&mut self, condition: Value) -> Value {
        self.mask.map_or(condition, |mask| self.b.binary(BinOp::And, mask, condition))
    }

    pub(super) fn bits(&mut self, mask: Value) -> Value {
        self.b.emit(Op::MaskBits, if self.lanes > 32 { Type::I64 } else { Type::I32 }, &[mask])
    }

    /// Whether the [`Self::bits`] of a mask have that of `lane`.
    pub(super) fn has_lane(&mut self, bits: Value, lane: u8) -> Value {
        let bit = self.b.binary_imm(BinOp::And, bits, 1 << lane);
        self.b.compare_imm(Cond::Ne, bit, 0)
    }

    pub(super) fn any(&mut self, mask: Value) -> Value {
        let bits = self.bits(mask);
        self.b.compare_imm(Cond::Ne, bits, 0)
    }

    pub(super) fn all(&mut self, mask: Value) -> Value {
        let bits = self.bits(mask);
        self.b.compare_imm(Cond::Eq, bits, (u64::MAX >> (64 - self.lanes)) as i64)
    }

    /// Emits a scalar branch on `condition`, with `arm(self, true)` and `arm(self, false)` as its
    /// arms, and merges their results.
    pub(super) fn either(
        &mut self,
        condition: Value,
        mut arm: impl FnMut(&mut Self, bool) -> Values,
    ) -> Values {
        let [yes, no, join] = [(); 3].map(|()| self.b.function.add_block());
        self.b.branch(condition, yes, no);
        let mut results = Values::new();
        for (block, holds) in [(yes, true), (no, false)] {
            self.b.block = block;
            results = arm(self, holds);
            self.b.jump(Edge::new(join, &results));
        }
        self.b.block = join;
        results.iter().map(|&result| self.b.function.add_param(join, self.b.ty(result))).collect()
    }

    /// Emits the current row of an instruction.
    pub(super) fn widen(&mut self, value: Value) {
        let source = self.source;
        let (inst, shape) = (&source.values[value], self.shape(value));
        self.b.location = inst.location;
        match inst.op {
            // Lanes run in step already.
            Op::SubGroupBarrier => _ = self.b.emit(Op::GroupFence, Type::VOID, &[]),
            Op::Ballot | Op::Exchange => self.widen_sub_group(value),
            _ if shape.is_flat() => self.emit_first(value),
            Op::Call(_) | Op::CallIndirect => self.widen_call(value),
            _ if self.is_whole(value) => self.widen_whole(value),
            Op::Load(_) => self.widen_load(value),
            Op::Store(_) => self.widen_store(value),
            Op::Atomic(op) => self.widen_atomic(value, op),
            Op::Build | Op::Splat | Op::Extract(_) | Op::Insert(_) | Op::Shuffle(_) => {
                self.regroup(value);
            }
            _ => {
                if shape.has_first() {
                    self.emit_first(value);
                }
                if shape.trust != Trust::Exact {
                    self.emit_vector(value);
                }
            }
        }
    }

    fn emit_first(&mut self, value: Value) {
        let mut inst = self.source.values[value].clone();
        for arg in &mut inst.args {
            *arg = self.first(*arg);
        }
        // A promise may rest on a guard that lane 0 fails, as in `if (i > 0) a[i - 1]`.
        if self.mask.is_some() && !self.shape(value).is_flat() {
            inst.wrap = Wrap::MAY;
        }
        self.forms[value][self.row].first = Some(self.b.push(inst));
    }

    fn emit_vector(&mut self, value: Value) {
        let mut inst = self.source.values[value].clone();
        for (index, arg) in inst.args.iter_mut().enumerate() {
            let whole_choice = inst.op == Op::Select && index == 0 && self.shape(*arg).is_flat();
            *arg = if whole_choice { self.first(*arg) } else { self.vector(*arg) };
        }
        (inst.ty, inst.wrap) = (inst.ty.with_lanes(self.lanes), Wrap::MAY);
        self.forms[value][self.row].vector = Some(self.b.push(inst));
    }

    /// Moves components into or out of a source vector, which costs nothing.
    fn regroup(&mut self, value: Value) {
        let source = self.source;
        let Inst { op, ty, .. } = source.values[value];
        let all: Values = source.args(value).iter().flat_map(|&a| self.components(a)).collect();
        let picks = (0..ty.lanes.into()).filter_map(|index| fold::moved_lane(op, ty, index));
        self.define(value, picks.map(|pick| all[pick]).collect());
    }

    /// The lanes are exactly one sub-group.
    fn widen_sub_group(&mut self, value: Value) {
        let args = self.source.args(value);
        let operand = self.vector(args[0]);
        self.forms[value][self.row] = if let [_, index] = *args {
            let indices = self.vector(index);
            let indices = self.b.resize(Cast::ZExt, Scalar::I32, indices);
            let all = self.b.emit(Op::Permute, self.b.ty(operand), &[operand, indices]);
            Form { first: Some(self.b.extract(all, 0)), vector: Some(all) }
        } else {
            let voters = self.active_where(operand);
            Form { first: Some(self.bits(voters)), vector: None }
        };
    }
}
