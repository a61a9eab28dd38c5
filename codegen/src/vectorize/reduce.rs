//! Integer operations that give the same result in any order, so that lanes can each do a share.

use gantry_ir::{BinOp, Builder, Type, Value};

/// The value that `op` leaves its other operand unchanged by.
pub(super) fn neutral(b: &mut Builder, op: BinOp, ty: Type) -> Value {
    let lowest = 1 << (ty.scalar.bits() - 1);
    let bits = match op {
        BinOp::And | BinOp::UMin => -1,
        BinOp::SMax => lowest,
        BinOp::SMin => !lowest,
        _ => 0,
    };
    b.int(ty, bits)
}
