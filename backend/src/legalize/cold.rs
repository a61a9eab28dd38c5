//! Marks the paths that call as cold: what is still a call after inlining is rare, or so long that
//! the jumps around it do not matter.

use cranelift_entity::EntitySet;

use crate::lir::{Function, Op};

pub fn mark(function: &mut Function) {
    let Function { layout, blocks, values, .. } = function;
    let mut reached_warm = EntitySet::new();
    let mut headers = EntitySet::new();
    let mut later = EntitySet::new();
    // A block that leads only to cold ones is cold.
    for &block in layout[1..].iter().rev() {
        let data = &blocks[block];
        let successors = data.terminator.successors();
        let calls = data
            .insts
            .iter()
            .any(|&value| matches!(values[value].op, Op::Call(_) | Op::CallIndirect));
        headers.extend(successors.iter().copied().filter(|&to| !later.contains(to)));
        later.insert(block);
        blocks[block].cold |=
            calls || !successors.is_empty() && successors.iter().all(|&to| blocks[to].cold);
    }
    // So is one that only cold ones lead to, unless it starts a loop.
    reached_warm.insert(layout[0]);
    for &block in layout.iter() {
        blocks[block].cold |= !reached_warm.contains(block) && !headers.contains(block);
        if !blocks[block].cold {
            reached_warm.extend(blocks[block].terminator.successors().iter().copied());
        }
    }
}
