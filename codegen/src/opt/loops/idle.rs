//! Skips loops that have no effect and whose values nothing uses. As in C, they are taken to end.
//!
//! Needs: `dce` before. Leaves: the other loops in canonical form.

use gantry_ir::edit::{Nest, edge_to_mut, has_cycles};
use gantry_ir::flow::{homes, uses};
use gantry_ir::{Effect, EntitySet, Function, Terminator};

pub fn skip_idle_loops(function: &mut Function) {
    if !has_cycles(function) {
        return;
    }
    let nest = Nest::new(function);
    let Nest { cfg, loops, .. } = &nest;
    let homes = homes(function, cfg);
    let mut needed = EntitySet::new();
    for &block in cfg.order() {
        let mut insts = function.blocks[block].insts.iter();
        if insts.any(|&value| function.op(value).effect() == Effect::Writes) {
            needed.extend(loops.around(block));
        }
        for home in uses(function, block).filter_map(|value| homes[value]) {
            needed.extend(loops.around(home).take_while(|&id| !loops.contains(id, block)));
        }
    }
    for id in loops.ids().filter(|&id| !needed.contains(id)) {
        let [(from, exit)] = *nest.exits(function, id) else { continue };
        let edge = edge_to_mut(function, from, exit).clone();
        let mut sources = edge.args.iter().filter_map(|&arg| homes[arg]);
        if sources.all(|home| !loops.contains(id, home)) {
            function.blocks[nest.preheader(id)].terminator = Terminator::Jump(edge);
        }
    }
}
