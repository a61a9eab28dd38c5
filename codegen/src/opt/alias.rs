//! Which accesses may touch the same memory.

use gantry_ir::{Function, Op, Value};

/// A pointer as a base and a constant number of bytes, which simplified code adds last.
pub fn split_offset(function: &Function, pointer: Value) -> (Value, i64) {
    match (function.op(pointer), function.args(pointer)) {
        (Op::PtrAdd, &[base, offset]) if let Some(bytes) = function.signed(offset) => (base, bytes),
        _ => (pointer, 0),
    }
}
