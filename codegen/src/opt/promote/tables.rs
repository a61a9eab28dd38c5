//! Reads a private copy of constant memory from the original.
//!
//! An initialised array that is only looked up, or a struct passed by value, would otherwise be
//! copied by every work-item.

use gantry_ir::analysis::alias::split_offset;
use gantry_ir::{Cfg, Function, Inst, Op, Query, Slot, Space, Type, Value};

use super::uses::{Uses, slot_uses};

pub fn share_tables(function: &mut Function, cfg: &Cfg) {
    if !function.values.values().any(|inst| inst.op == Op::MemCopy) {
        return;
    }
    let ty = Type::ptr(Space::Constant);
    for (slot, uses) in slot_uses(function, cfg).iter() {
        let Some((copy, base, offset)) = only_copy(function, slot, uses) else { continue };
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

/// The one write to a slot and the source of its bytes, if it copies them all from constant memory.
fn only_copy(function: &Function, slot: Slot, uses: &Uses) -> Option<(Value, Op, i64)> {
    let is_write = |&&(access, operand): &&(Value, usize)| {
        operand == 0 && !matches!(function.op(access), Op::Load(_))
    };
    let mut writes = uses.accesses.iter().filter(is_write);
    let (Some(&(copy, _)), None, false) = (writes.next(), writes.next(), uses.escapes) else {
        return None;
    };
    let (Op::MemCopy, &[to, from, length]) = (function.op(copy), function.args(copy)) else {
        return None;
    };
    let (base, offset) = split_offset(function, from);
    let is_whole = function.op(to) == Op::SlotAddr(slot)
        && function.bits(length) == Some(function.slots[slot].size);
    let is_fixed = matches!(function.op(base), Op::GlobalAddr(_) | Op::Query(Query::Arguments))
        && function.ty(base).space() == Some(Space::Constant);
    (is_whole && is_fixed).then(|| (copy, function.op(base), offset))
}
