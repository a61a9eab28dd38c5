//! Sends edges straight to where they end up, joins chains of blocks, and removes parameters that
//! choose nothing.
//!
//! ```text
//! jump b1(false);  b1(v0): branch v0, b2, b3   =>   jump b3
//! ```
//!
//! No edge is sent past a loop's header, so reducible flow stays reducible and nested loops stay
//! apart. Needs: SSA form.

use gantry_ir::flow::{homes, retreating, uses};
use gantry_ir::{Block, Cfg, Edge, EntitySet, Function, Terminator, Value, fold, ssa};
use smallvec::SmallVec;

/// The most instructions that a block may have for an edge to be sent past it.
const MAX_EVALUATED: usize = 3;

/// Tells whether a parameter was removed, which may give `simplify` more to do.
pub fn simplify_cfg(function: &mut Function) -> bool {
    let mut cfg = Cfg::new(function);
    if cfg.order().len() == 1 {
        return false;
    }
    let mut removed = ssa::remove_trivial_params(function, &cfg);
    if merge_chains(function, &cfg) {
        cfg = Cfg::new(function);
    }
    if thread_edges(function, &cfg) {
        cfg = Cfg::new(function);
        removed |= ssa::remove_trivial_params(function, &cfg);
        merge_chains(function, &cfg);
    }
    removed
}

/// Needs the parameters of blocks with one way in to be gone.
fn merge_chains(function: &mut Function, cfg: &Cfg) -> bool {
    let mut changed = false;
    for &block in cfg.order() {
        while let Terminator::Jump(Edge { block: next, .. }) = function.blocks[block].terminator
            && cfg.predecessors(next).len() == 1
        {
            let next = std::mem::take(&mut function.blocks[next]);
            function.blocks[block].insts.extend(next.insts);
            function.blocks[block].terminator = next.terminator;
            changed = true;
        }
    }
    changed
}

fn thread_edges(function: &mut Function, cfg: &Cfg) -> bool {
    let passable = passable_blocks(function, cfg);
    let mut changed = false;
    let mut common_return = None;
    // Later blocks first: their own edges then lead to the end of any chain already.
    for &block in cfg.order().iter().rev() {
        let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
        for edge in terminator.edges_mut() {
            while passable.contains(edge.block)
                && let Some(onward) = follow(function, edge)
            {
                (*edge, changed) = (onward, true);
            }
            let target = &function.blocks[edge.block];
            let is_bare = target.params.is_empty() && target.insts.is_empty();
            if is_bare && target.terminator == Terminator::Return(None) {
                let common = *common_return.get_or_insert(edge.block);
                changed |= std::mem::replace(&mut edge.block, common) != common;
            }
        }
        if let Terminator::Branch(_, [yes, no]) = &terminator
            && yes == no
        {
            (terminator, changed) = (Terminator::Jump(yes.clone()), true);
        }
        function.blocks[block].terminator = terminator;
    }
    changed
}

/// The short blocks that head no loop and whose values no other block uses.
fn passable_blocks(function: &Function, cfg: &Cfg) -> EntitySet<Block> {
    let mut passable = EntitySet::new();
    passable.extend(cfg.order().iter().copied().filter(|&block| {
        function.blocks[block].insts.len() <= MAX_EVALUATED
            && retreating(cfg, block).next().is_none()
    }));
    let homes = homes(function, cfg);
    for &block in cfg.order() {
        for home in uses(function, block).filter_map(|value| homes[value]) {
            if home != block {
                passable.remove(home);
            }
        }
    }
    passable
}

/// The edge by which `edge`'s target is left, if the arguments decide all that happens there.
fn follow(function: &mut Function, edge: &Edge) -> Option<Edge> {
    let mut computed = SmallVec::<[(Value, Value); MAX_EVALUATED]>::new();
    let substitute = |function: &Function, computed: &[(Value, Value)], value| {
        let params = function.blocks[edge.block].params.iter().copied();
        let mut known = params.zip(edge.args.iter().copied()).chain(computed.iter().copied());
        known.find(|&(name, _)| name == value).map_or(value, |(_, known)| known)
    };
    for index in 0..function.blocks[edge.block].insts.len() {
        let value = function.blocks[edge.block].insts[index];
        let mut inst = function.values[value].clone();
        inst.args.iter_mut().for_each(|arg| *arg = substitute(function, &computed, *arg));
        let bits = fold::inst(function, &inst)?;
        computed.push((value, function.constant(inst.ty, bits)));
    }
    let mut onward = match &function.blocks[edge.block].terminator {
        Terminator::Jump(onward) => onward.clone(),
        Terminator::Branch(condition, edges) => {
            let holds = function.bits(substitute(function, &computed, *condition))?;
            edges[usize::from(holds == 0)].clone()
        }
        Terminator::Return(_) | Terminator::Unreachable => return None,
    };
    onward.args.iter_mut().for_each(|arg| *arg = substitute(function, &computed, *arg));
    Some(onward)
}
