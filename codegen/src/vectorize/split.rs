//! Takes the uniform half out of a loop's divergent exit test.
//!
//! ```text
//! branch (count < limit) & (x < 4), again, out   =>   branch count < limit, (branch x < 4, ...), out
//! ```
//!
//! Left together, the uniform half would be broadcast and merged into the mask on every trip.
//! Leaves: loops that must be prepared again.

use gantry_ir::analysis::divergence::Divergence;
use gantry_ir::{BinOp, Function, Op, Terminator};

/// Says whether it split any.
pub(super) fn split_exit_tests(function: &mut Function, divergence: &Divergence) -> bool {
    let loops = &divergence.order.loops;
    let mut changed = false;
    for &block in &divergence.order.blocks {
        let Terminator::Branch(test, edges) = function.blocks[block].terminator.clone() else {
            continue;
        };
        let (Op::Binary(op @ (BinOp::And | BinOp::Or)), &[a, b]) =
            (function.op(test), function.args(test))
        else {
            continue;
        };
        let (uniform, varying) = match [a, b].map(|half| divergence.shape(half).is_uniform()) {
            [true, false] => (a, b),
            [false, true] => (b, a),
            _ => continue,
        };
        // The edge that the uniform half can decide on alone.
        let decided = usize::from(op == BinOp::And);
        if loops.innermost(block).is_some_and(|id| !loops.contains(id, edges[decided].block)) {
            let rest = function.add_block();
            let mut first = edges.clone();
            first[1 - decided] = rest.into();
            function.blocks[block].terminator = Terminator::Branch(uniform, first);
            function.blocks[rest].terminator = Terminator::Branch(varying, edges);
            changed = true;
        }
    }
    changed
}
