//! Moves a loop's test from its top to its bottom, with a copy before the loop as a guard.
//!
//! ```text
//! while (test) body   =>   if (test) do body while (test)
//! ```
//!
//! An iteration then takes one branch, not two, and the body is sure to run once the preheader
//! has, which lets `licm` hoist its loads. Leaves: work for `simplify` and `simplify_cfg`.

use gantry_ir::edit::repair::read_instead;
use gantry_ir::edit::{Nest, edge_to_mut, has_cycles};
use gantry_ir::{Block, Builder, Function, Loop, SecondaryMap, Terminator, Variable, ssa};

use crate::opt::Clones;

/// The most instructions that are copied for one loop.
const MAX_HEADER: usize = 24;

/// Tells whether any loop was rotated.
pub fn rotate_loops(function: &mut Function) -> bool {
    if !has_cycles(function) {
        return false;
    }
    let nest = Nest::new(function);
    let mut variables = SecondaryMap::<_, Option<(Variable, Block)>>::new();
    let mut guards = Vec::new();
    for id in nest.loops.ids() {
        let header = nest.loops[id].header;
        let Some(body) = body_after_test(function, &nest, id) else { continue };
        let clones = Clones::new(function, &[header]);
        let guard = clones.block(header);
        edge_to_mut(function, nest.preheader(id), header).block = guard;
        function.blocks[guard].unroll = Default::default();
        function.blocks[body].unroll = std::mem::take(&mut function.blocks[header].unroll);
        let data = function.blocks[header].clone();
        for value in data.params.into_iter().chain(data.insts) {
            if !function.ty(value).is_void() {
                let variable = function.variables.push(function.ty(value));
                variables[value] = Some((variable, header));
                Builder::new(function, header).write(variable, value);
                Builder::new(function, guard).write(variable, clones.value(value));
            }
        }
        guards.push(guard);
    }
    if guards.is_empty() {
        return false;
    }
    for &block in nest.cfg.order().iter().chain(&guards) {
        read_instead(function, block, |_, value| {
            variables[value].filter(|&(_, home)| home != block).map(|(variable, _)| variable)
        });
    }
    ssa::construct(function);
    true
}

/// The block that will head the loop, if the header is a short test and the latch is none.
fn body_after_test(function: &Function, nest: &Nest, id: Loop) -> Option<Block> {
    let header = &function.blocks[nest.loops[id].header];
    let is_inside = |block| nest.loops.contains(id, block);
    let Terminator::Branch(_, [yes, no]) = &header.terminator else { return None };
    let may_rotate = is_inside(yes.block) != is_inside(no.block)
        && function.successors(nest.latch(id)).all(is_inside)
        && header.insts.len() <= MAX_HEADER
        && !header.insts.iter().any(|&value| function.op(value).is_convergent());
    let body = if is_inside(yes.block) { yes.block } else { no.block };
    // Then the test is at the bottom already.
    let is_empty = body == nest.latch(id) && function.blocks[body].insts.is_empty();
    (may_rotate && !is_empty).then_some(body)
}
