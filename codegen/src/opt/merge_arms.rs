//! Does once, before or after a branch, what its arms have in common.
//!
//! ```text
//! if (c) out[i] = in[i]; else out[i] = -in[i];   =>   x = in[i];  if (!c) x = -x;  out[i] = x;
//! ```
//!
//! Where lanes disagree, one plain access then replaces two masked ones, and what is left of the
//! arms often suits `if_convert`. Needs: `simplify` and `simplify_cfg` before.

use std::collections::BTreeMap;

use gantry_ir::edit::edge_to_mut;
use gantry_ir::flow::retreating;
use gantry_ir::{
    Args, Block, Builder, Cfg, Edge, Effect, EntitySet, Function, Inst, Op, Terminator, Type, Value,
};
use rustc_hash::FxHashMap;

pub fn merge_arms(function: &mut Function) {
    let cfg = Cfg::new(function);
    let mut hoisted = EntitySet::new();
    for &head in cfg.order().iter().rev() {
        if let Terminator::Branch(_, [yes, no]) = &function.blocks[head].terminator
            && let arms = [yes.block, no.block]
            && arms[0] != arms[1]
            && arms.iter().all(|&arm| cfg.predecessors(arm).len() == 1)
        {
            hoist(function, head, arms, &mut hoisted);
        }
    }
    function.forward_copies();
    for &join in cfg.order() {
        if cfg.predecessors(join).len() > 1 && retreating(&cfg, join).next().is_none() {
            let mut by_address = BTreeMap::<_, Vec<Block>>::new();
            for &arm in cfg.predecessors(join) {
                if let Some((_, target)) = last_store(function, arm) {
                    by_address.entry(target).or_default().push(arm);
                }
            }
            for arms in by_address.values().filter(|arms| arms.len() > 1) {
                sink_stores(function, arms, join);
            }
        }
    }
}

/// The instructions of `block` that could run before it: pure ones, and loads before any write.
fn movable(function: &Function, block: Block) -> impl Iterator<Item = Value> {
    let mut has_written = false;
    function.blocks[block].insts.iter().copied().filter(move |&value| {
        let op = function.op(value);
        has_written |= op.effect() == Effect::Writes;
        op.is_pure() || matches!(op, Op::Load(_)) && !has_written
    })
}

/// `hoisted` is scratch space, empty before and after.
fn hoist(function: &mut Function, head: Block, arms: [Block; 2], hoisted: &mut EntitySet<Value>) {
    let key = |function: &Function, value| {
        let args: Args = function.args(value).iter().map(|&arg| function.resolve(arg)).collect();
        (function.op(value), function.ty(value), args)
    };
    let firsts: FxHashMap<_, _> =
        movable(function, arms[0]).map(|value| (key(function, value), value)).collect();
    for second in movable(function, arms[1]).collect::<Vec<_>>() {
        // Operands that match are from before the branch, or have been hoisted themselves.
        if let Some(&first) = firsts.get(&key(function, second)) {
            let wrap = function.values[first].wrap.meet(function.values[second].wrap);
            function.values[first].wrap = wrap;
            function.replace(second, first);
            if hoisted.insert(first) {
                function.blocks[head].insts.push(first);
            }
        }
    }
    function.blocks[arms[0]].insts.retain(|&value| !hoisted.remove(value));
}

/// The index, the address and the type of a plain store that is the last access of a block that
/// ends in a jump.
fn last_store(function: &Function, block: Block) -> Option<(usize, (Value, Type))> {
    let data = &function.blocks[block];
    let index = data.insts.iter().rposition(|&value| !function.op(value).is_pure())?;
    match (&data.terminator, function.op(data.insts[index]), function.args(data.insts[index])) {
        (Terminator::Jump(_), Op::Store(access), &[address, stored]) if !access.volatile => {
            Some((index, (address, function.ty(stored))))
        }
        _ => None,
    }
}

/// Moves the stores that all `arms` end with to a new block between them and `join`.
fn sink_stores(function: &mut Function, arms: &[Block], join: Block) {
    let tail = function.add_block();
    let params = function.blocks[join].params.clone();
    let args = params.iter().map(|&param| function.add_param(tail, function.ty(param))).collect();
    arms.iter().for_each(|&arm| edge_to_mut(function, arm, join).block = tail);
    let mut stores = Vec::new();
    while let Some(lasts) =
        arms.iter().map(|&it| last_store(function, it)).collect::<Option<Vec<_>>>()
        && let (index, target @ (address, ty)) = lasts[0]
        && lasts.iter().all(|last| last.1 == target)
    {
        let args = Args::from_slice(&[address, function.add_param(tail, ty)]);
        stores
            .push(Inst { args, ..function.values[function.blocks[arms[0]].insts[index]].clone() });
        for (&arm, (index, _)) in arms.iter().zip(lasts) {
            let store = function.blocks[arm].insts.remove(index);
            let stored = function.args(store)[1];
            edge_to_mut(function, arm, tail).args.push(stored);
        }
    }
    let mut out = Builder::new(function, tail);
    stores.into_iter().rev().for_each(|store| _ = out.push(store));
    out.jump(Edge { block: join, args });
}
