//! Who uses each slot, at whatever offsets.

use gantry_ir::{Cfg, Function, Op, SecondaryMap, Slot, Value};

#[derive(Clone, Default)]
pub struct Uses {
    /// Its address, and the offsets from that.
    pub pointers: Vec<Value>,
    /// The loads, stores, copies and fills through them, each with the index of that operand.
    pub accesses: Vec<(Value, usize)>,
    /// Whether a pointer has any other use.
    pub escapes: bool,
}

pub fn slot_uses(function: &Function, cfg: &Cfg) -> SecondaryMap<Slot, Uses> {
    let mut slots = SecondaryMap::<Value, Option<Slot>>::new();
    let mut uses = SecondaryMap::<Slot, Uses>::new();
    for &block in cfg.order() {
        for &value in &function.blocks[block].insts {
            let op = function.op(value);
            if let Op::SlotAddr(slot) = op {
                slots[value] = Some(slot);
                uses[slot].pointers.push(value);
            }
            for (index, &arg) in function.args(value).iter().enumerate() {
                let Some(slot) = slots[arg] else { continue };
                match (op, index) {
                    (Op::PtrAdd, _) => {
                        slots[value] = Some(slot);
                        uses[slot].pointers.push(value);
                    }
                    (Op::Load(access) | Op::Store(access), 0) if !access.volatile => {
                        uses[slot].accesses.push((value, index));
                    }
                    (Op::MemCopy | Op::MemSet, _) => uses[slot].accesses.push((value, index)),
                    _ => uses[slot].escapes = true,
                }
            }
        }
        for slot in function.blocks[block].terminator.uses().filter_map(|value| slots[value]) {
            uses[slot].escapes = true;
        }
    }
    uses
}

/// The one write to a slot, if that copies all its bytes from elsewhere.
pub fn only_copy(function: &Function, slot: Slot, uses: &Uses) -> Option<Value> {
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
    let is_whole = function.op(to) == Op::SlotAddr(slot)
        && function.bits(length) == Some(function.slots[slot].size);
    (is_whole && !uses.pointers.contains(&from)).then_some(copy)
}
