//! Reads a private copy of constant memory from the original.
//!
//! An initialised array that is only looked up, or a struct passed by value, would otherwise be
//! copied by every work-item.

use gantry_ir::analysis::alias::split_offset;
use gantry_ir::{Cfg, Function, Inst, Op, Query, Space, Type, Value};

use super::uses::{only_copy, slot_uses};

pub fn share_tables(function: &mut Function, cfg: &Cfg) {
    if !function.values.values().any(|inst| inst.op == Op::MemCopy) {
        return;
    }
    let ty = Type::ptr(Space::Constant);
    for (slot, uses) in slot_uses(function, cfg).iter() {
        let Some(copy) = only_copy(function, slot, uses) else { continue };
        let Some((base, offset)) = fixed_source(function, copy) else { continue };
        let (entry, offset) = (function.entry, function.constant(Type::I64, offset as u64));
        let base = function.values.push(Inst::new(base, ty, &[]));
        function.blocks[entry].insts.insert(0, base);
        for &pointer in &uses.pointers {
            match function.op(pointer) {
                Op::PtrAdd => function.values[pointer].ty = ty,
                _ => function.values[pointer] = Inst::new(Op::PtrAdd, ty, &[base, offset]),
            }
        }
        let nothing = function.undef(Type::VOID);
        function.replace(copy, nothing);
    }
    function.forward_copies();
}

/// The object and the offset that `copy` reads from, if that memory never changes.
fn fixed_source(function: &Function, copy: Value) -> Option<(Op, i64)> {
    let (base, offset) = split_offset(function, function.args(copy)[1]);
    let is_fixed = matches!(function.op(base), Op::GlobalAddr(_) | Op::Query(Query::Arguments))
        && function.ty(base).space() == Some(Space::Constant);
    is_fixed.then(|| (function.op(base), offset))
}
