//! Removes the instructions, parameters and slots that no effect depends on.
//!
//! Liveness spreads from effects and branches, so values that only feed each other around a loop
//! go too. Leaves: the edges unchanged, and the slots numbered anew.

use crate::{Cfg, Effect, EntitySet, Function, Op, PrimaryMap, SecondaryMap, Value, ssa};

pub fn dce(function: &mut Function) {
    let cfg = Cfg::new(function);
    let live = live_values(function, &cfg);
    ssa::retain_params(function, &cfg, |_, param| live.contains(param));
    for &block in cfg.order() {
        function.blocks[block].insts.retain(|&value| live.contains(value));
    }
    drop_unused_slots(function, &cfg);
}

fn live_values(function: &Function, cfg: &Cfg) -> EntitySet<Value> {
    let mut params = SecondaryMap::new();
    let mut pending = Vec::new();
    for &block in cfg.order() {
        let data = &function.blocks[block];
        for (index, &param) in data.params.iter().enumerate() {
            params[param] = Some((block, index as u32));
        }
        pending.extend(data.insts.iter().filter(|&&it| function.op(it).effect() == Effect::Writes));
        pending.extend(data.terminator.operand());
    }
    let mut live = EntitySet::with_capacity(function.values.len());
    while let Some(value) = pending.pop() {
        if live.insert(value) {
            match params[value] {
                Some((block, at)) => pending.extend(ssa::arguments(function, cfg, block, at as _)),
                None => pending.extend_from_slice(function.args(value)),
            }
        }
    }
    live
}

pub fn drop_unused_slots(function: &mut Function, cfg: &Cfg) {
    if function.slots.is_empty() {
        return;
    }
    let mut kept = PrimaryMap::new();
    let mut renamed = SecondaryMap::<_, Option<_>>::new();
    for &value in cfg.order().iter().flat_map(|&block| &function.blocks[block].insts) {
        if let Op::SlotAddr(slot) = &mut function.values[value].op {
            *slot = *renamed[*slot].get_or_insert_with(|| kept.push(function.slots[*slot].clone()));
        }
    }
    function.slots = kept;
}
