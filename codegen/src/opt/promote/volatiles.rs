//! Drops `volatile` from a private scalar that is set once, on entry, and whose address is not taken.
//!
//! Kernels write that to keep some GPU's compiler from folding the value. No one can see the
//! accesses, and in memory the value would lose its stride. A variable that is set again stays
//! volatile, because it may be the counter of a loop that is meant to take time.

use gantry_ir::{Cfg, EntitySet, Function, Op, SecondaryMap, Slot, Value};

pub fn relax_volatiles(function: &mut Function, cfg: &Cfg) {
    let is_volatile = |op| matches!(op, Op::Load(access) | Op::Store(access) if access.volatile);
    if !function.values.values().any(|inst| is_volatile(inst.op)) {
        return;
    }
    let slot_of = |pointer| match function.op(pointer) {
        Op::SlotAddr(slot) => Some(slot),
        _ => None,
    };
    let mut accesses = SecondaryMap::<Slot, Vec<Value>>::new();
    let (mut set, mut unfit) = (EntitySet::new(), EntitySet::new());
    for &block in cfg.order() {
        for &value in &function.blocks[block].insts {
            for (index, &arg) in function.args(value).iter().enumerate() {
                let Some(slot) = slot_of(arg) else { continue };
                match (function.op(value), index) {
                    (Op::Load(_), 0) => accesses[slot].push(value),
                    (Op::Store(_), 0) if block == function.entry && set.insert(slot) => {
                        accesses[slot].push(value);
                    }
                    _ => _ = unfit.insert(slot),
                }
            }
        }
        unfit.extend(function.blocks[block].terminator.uses().filter_map(slot_of));
    }
    for slot in set.iter().filter(|&slot| !unfit.contains(slot)) {
        for &value in &accesses[slot] {
            if let Op::Load(access) | Op::Store(access) = &mut function.values[value].op {
                access.volatile = false;
            }
        }
    }
}
