//! Gives every cycle a single entry, so that it is a loop.
//!
//! Where a cycle has several entries, all edges to them go to a new header instead, with a number
//! that says which was meant. No code is copied, so the growth is linear.

use super::repair::demote_values;
use crate::flow::{Reentry, reentry};
use crate::{
    Args, Block, Builder, Cfg, Cond, Dominators, Edge, EntitySet, Function, Terminator, Type,
    Variable, ssa,
};

/// Tells whether the function was irreducible.
pub fn make_reducible(function: &mut Function) -> bool {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    if cfg.order().iter().all(|&block| reentry(&cfg, &dominators, block) != Reentry::Irreducible) {
        return false;
    }
    let tangles = tangles(function, &cfg);
    demote_values(function, &cfg);
    for entries in tangles {
        add_dispatcher(function, &cfg, &entries);
    }
    ssa::construct(function);
    true
}

/// The entries of each cycle that has several. Inner cycles are those left without the entries.
fn tangles(function: &Function, cfg: &Cfg) -> Vec<Vec<Block>> {
    let mut tangles = Vec::new();
    let mut regions = vec![cfg.order().to_vec()];
    let mut members = EntitySet::new();
    while let Some(region) = regions.pop() {
        for component in components(function, cfg, &region, &mut members) {
            members.extend(component.iter().copied());
            let (entries, rest): (Vec<_>, Vec<_>) = component.iter().partition(|&&block| {
                cfg.predecessors(block).iter().any(|&from| !members.contains(from))
            });
            component.iter().for_each(|&block| _ = members.remove(block));
            regions.push(rest);
            tangles.extend(Some(entries).filter(|entries| entries.len() > 1));
        }
    }
    tangles
}

/// The strongly connected components of several blocks within `region`, by Kosaraju's two
/// searches. `unseen` is scratch space, empty before and after.
fn components(
    function: &Function,
    cfg: &Cfg,
    region: &[Block],
    unseen: &mut EntitySet<Block>,
) -> Vec<Vec<Block>> {
    unseen.extend(region.iter().copied());
    let mut finished = Vec::new();
    let mut stack: Vec<_> = region.iter().map(|&block| (block, false)).collect();
    while let Some((block, is_finished)) = stack.pop() {
        if is_finished {
            finished.push(block);
        } else if unseen.remove(block) {
            stack.push((block, true));
            stack.extend(function.successors(block).map(|next| (next, false)));
        }
    }
    unseen.extend(region.iter().copied());
    let components = finished.into_iter().rev().map(|root| {
        let (mut component, mut pending) = (Vec::new(), vec![root]);
        while let Some(block) = pending.pop() {
            if unseen.remove(block) {
                component.push(block);
                pending.extend(cfg.predecessors(block));
            }
        }
        component
    });
    components.filter(|component| component.len() > 1).collect()
}

fn add_dispatcher(function: &mut Function, cfg: &Cfg, entries: &[Block]) {
    let dispatcher = function.add_block();
    let wanted = function.add_param(dispatcher, Type::I32);
    let mut out = Builder::new(function, dispatcher);
    for (number, &entry) in (0..).zip(entries) {
        let params = out.function.blocks[entry].params.clone();
        let variables: Vec<_> = params.iter().map(|&param| out.variable(out.ty(param))).collect();
        let number = out.int(Type::I32, number);
        for &from in cfg.predecessors(entry) {
            divert(out.function, from, entry, &variables, Edge::new(dispatcher, &[number]));
        }
        let args: Args = variables.iter().map(|&variable| out.read(variable)).collect();
        if Some(&entry) == entries.last() {
            out.jump(Edge { block: entry, args });
        } else {
            let (is_wanted, next) =
                (out.compare(Cond::Eq, wanted, number), out.function.add_block());
            out.branch(is_wanted, Edge { block: entry, args }, next);
            out.block = next;
        }
    }
}

/// Makes the edges from `from` to `entry` leave their arguments in `variables` and take `onward`.
fn divert(
    function: &mut Function,
    from: Block,
    entry: Block,
    variables: &[Variable],
    onward: Edge,
) {
    for index in 0..function.blocks[from].terminator.edges().len() {
        let edge = function.blocks[from].terminator.edges()[index].clone();
        if edge.block == entry {
            let middle = function.split_edge(from, index);
            let mut out = Builder::new(function, middle);
            variables.iter().zip(edge.args).for_each(|(&variable, arg)| out.write(variable, arg));
            out.terminate(Terminator::Jump(onward.clone()));
        }
    }
}
