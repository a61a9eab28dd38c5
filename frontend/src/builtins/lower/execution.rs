//! Ids and sizes, collectives, and ranges to enqueue.

use spirv::{BuiltIn, Capability, Op, Scope};

use super::{Call, Operands};
use crate::builder::{Value, storage_class};
use crate::types::{Scalar, Type};

/// What a scan or reduction combines values with.
#[derive(Clone, Copy, Debug)]
pub(in crate::builtins) enum Operator {
    Add,
    Mul,
    Min,
    Max,
    And,
    Or,
    Xor,
    LogicalAnd,
    LogicalOr,
    LogicalXor,
}

impl Operator {
    /// The instructions for signed, unsigned and floating values, when a whole group takes part.
    pub(super) fn uniform(self) -> [Op; 3] {
        match self {
            Operator::Add => [Op::GroupIAdd, Op::GroupIAdd, Op::GroupFAdd],
            Operator::Mul => [Op::GroupIMulKHR, Op::GroupIMulKHR, Op::GroupFMulKHR],
            Operator::Min => [Op::GroupSMin, Op::GroupUMin, Op::GroupFMin],
            Operator::Max => [Op::GroupSMax, Op::GroupUMax, Op::GroupFMax],
            Operator::And => [Op::GroupBitwiseAndKHR; 3],
            Operator::Or => [Op::GroupBitwiseOrKHR; 3],
            Operator::Xor => [Op::GroupBitwiseXorKHR; 3],
            Operator::LogicalAnd => [Op::GroupLogicalAndKHR; 3],
            Operator::LogicalOr => [Op::GroupLogicalOrKHR; 3],
            Operator::LogicalXor => [Op::GroupLogicalXorKHR; 3],
        }
    }

    /// The same when only some of the group may take part.
    pub(super) fn non_uniform(self) -> [Op; 3] {
        use Op::*;
        match self {
            Operator::Add => [GroupNonUniformIAdd, GroupNonUniformIAdd, GroupNonUniformFAdd],
            Operator::Mul => [GroupNonUniformIMul, GroupNonUniformIMul, GroupNonUniformFMul],
            Operator::Min => [GroupNonUniformSMin, GroupNonUniformUMin, GroupNonUniformFMin],
            Operator::Max => [GroupNonUniformSMax, GroupNonUniformUMax, GroupNonUniformFMax],
            Operator::And => [GroupNonUniformBitwiseAnd; 3],
            Operator::Or => [GroupNonUniformBitwiseOr; 3],
            Operator::Xor => [GroupNonUniformBitwiseXor; 3],
            Operator::LogicalAnd => [GroupNonUniformLogicalAnd; 3],
            Operator::LogicalOr => [GroupNonUniformLogicalOr; 3],
            Operator::LogicalXor => [GroupNonUniformLogicalXor; 3],
        }
    }
}

impl Call<'_> {
    pub(super) fn dimension(&mut self, variable: BuiltIn, beyond: u64) -> Value {
        let index = self.args[0].id;
        let all = self.b.input(variable, Type::Vector(Scalar::ULong, 3));
        match self.b.known_integer(index) {
            Some(axis @ 0..3) => self.emit(Op::CompositeExtract, &[all.id, axis as u32]),
            Some(_) => self.b.int(self.result, beyond),
            None => (0..3).fold(self.b.int(self.result, beyond), |otherwise, axis| {
                let component = self.emit(Op::CompositeExtract, &[all.id, axis]);
                let axis = self.b.uint(axis);
                let wanted = self.b.op(Op::IEqual, Type::BOOL, &[index, axis]);
                self.emit(Op::Select, &[wanted.id, component.id, otherwise.id])
            }),
        }
    }

    /// An instruction that takes the first argument as a boolean, after the scope and `literals`.
    pub(super) fn vote(&mut self, scope: Scope, op: Op, literals: &[u32]) -> Value {
        let mut operands = self.operands(literals);
        operands[literals.len()] = self.b.convert(self.args[0], Type::BOOL).id;
        operands.insert(0, self.scope(scope));
        if self.result.is_vector() {
            return self.emit(op, &operands);
        }
        let outcome = self.b.op(op, Type::BOOL, &operands);
        self.b.truth_value(outcome, self.result)
    }

    pub(super) fn scan(&mut self, scope: Scope, operator: Operator, ops: [Op; 3]) -> Value {
        let (op, scan) = (self.by_kind(ops), self.variant.scan as u32);
        if matches!(operator, Operator::LogicalAnd | Operator::LogicalOr | Operator::LogicalXor) {
            return self.vote(scope, op, &[scan]);
        }
        let scope = self.scope(scope);
        self.plain(op, &[scope, scan])
    }

    pub(super) fn broadcast(&mut self) -> Value {
        let ids = self.operands(&[]);
        let source = match ids[1..] {
            [id] => id,
            ref ids => {
                self.b
                    .op(Op::CompositeConstruct, Type::Vector(Scalar::ULong, ids.len() as u8), ids)
                    .id
            }
        };
        let scope = self.scope(Scope::Workgroup);
        self.emit(Op::GroupBroadcast, &[scope, ids[0], source])
    }

    /// Before SPIR-V 1.5 a broadcast needs a constant index, so any other makes it a shuffle.
    pub(super) fn non_uniform_broadcast(&mut self) -> Value {
        if self.b.known_integer(self.args[1].id).is_some() {
            return self.scoped(Scope::Subgroup, Op::GroupNonUniformBroadcast);
        }
        self.b.capability(Capability::GroupNonUniformShuffle);
        self.scoped(Scope::Subgroup, Op::GroupNonUniformShuffle)
    }

    pub(super) fn nd_range(&mut self, dimensions: u64) -> Value {
        let size = self.b.type_id(Type::SIZE_T);
        let sizes = if dimensions == 1 { size } else { self.b.array_type_id(size, dimensions) };
        let load = |arg: &Value| {
            let Some(pointee) = self.b.types.pointee(arg.ty) else { return arg.id };
            let pointer = self.b.pointer_type_id(storage_class(pointee.space()), sizes);
            let array = self.b.op_with_type_id(Op::Bitcast, pointer, &[arg.id]);
            self.b.op_with_type_id(Op::Load, sizes, &[array])
        };
        // The instruction takes the global size, the local size and then the offset.
        let mut operands: Operands = self.args.iter().map(load).collect();
        if operands.len() == 3 {
            operands.rotate_left(1);
        }
        operands.resize(3, self.b.declare_constant(Op::ConstantNull, sizes, &[]));
        self.emit(Op::BuildNDRange, &operands)
    }
}
