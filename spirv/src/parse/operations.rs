//! The instructions that are one IR operation, for constants and for code alike.

use gantry_ir::{BinOp, Cond};
use spirv::Op;

pub fn integer_operation(op: Op) -> Option<BinOp> {
    Some(match op {
        Op::IAdd => BinOp::Add,
        Op::ISub => BinOp::Sub,
        Op::IMul => BinOp::Mul,
        Op::SDiv => BinOp::SDiv,
        Op::UDiv => BinOp::UDiv,
        Op::SRem => BinOp::SRem,
        Op::UMod => BinOp::URem,
        Op::ShiftLeftLogical => BinOp::Shl,
        Op::ShiftRightLogical => BinOp::LShr,
        Op::ShiftRightArithmetic => BinOp::AShr,
        Op::BitwiseAnd | Op::LogicalAnd => BinOp::And,
        Op::BitwiseOr | Op::LogicalOr => BinOp::Or,
        Op::BitwiseXor | Op::LogicalNotEqual => BinOp::Xor,
        _ => return None,
    })
}

/// The condition, and whether it takes the operands in reverse.
pub fn integer_comparison(op: Op) -> Option<(Cond, bool)> {
    Some(match op {
        Op::IEqual | Op::LogicalEqual => (Cond::Eq, false),
        Op::INotEqual => (Cond::Ne, false),
        Op::SLessThan => (Cond::SLt, false),
        Op::SLessThanEqual => (Cond::SLe, false),
        Op::SGreaterThan => (Cond::SLt, true),
        Op::SGreaterThanEqual => (Cond::SLe, true),
        Op::ULessThan => (Cond::ULt, false),
        Op::ULessThanEqual => (Cond::ULe, false),
        Op::UGreaterThan => (Cond::ULt, true),
        Op::UGreaterThanEqual => (Cond::ULe, true),
        _ => return None,
    })
}
