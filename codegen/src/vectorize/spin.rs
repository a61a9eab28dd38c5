//! Finds loops that may wait for another work-item. In lanes, that item could itself be waiting for
//! the loop to end, so such code runs one item at a time.

use gantry_ir::{AtomicOp, Block, Cast, Cond, Function, Op, Terminator, Value};

use super::Body;

/// Whether an instruction is a way of seeing what another item has written meanwhile.
pub fn watches_memory(function: &Function, value: Value) -> bool {
    match function.op(value) {
        Op::Load(access) => access.volatile,
        Op::Atomic(AtomicOp::Add | AtomicOp::Sub) => {
            function.bits(function.args(value)[1]) == Some(0)
        }
        Op::Atomic(op) => op != AtomicOp::Store,
        _ => false,
    }
}

pub(super) fn may_spin(body: &Body) -> bool {
    let (function, loops) = (&body.function, &body.divergence.order.loops);
    let watches = |&value: &Value| watches_memory(function, value) && body.used.contains(value);
    body.divergence.order.blocks.iter().any(|&block| {
        let Some(id) = loops.innermost(block) else { return false };
        let blocks = &loops[id].blocks;
        function.blocks[block].insts.iter().any(watches) && !is_retry_loop(function, blocks)
    })
}

/// Whether the loop only repeats a compare-and-swap until nobody else got there first. Some lane
/// succeeds each time round, so it waits for no one.
fn is_retry_loop(function: &Function, blocks: &[Block]) -> bool {
    let &[block, latch] = blocks else { return false };
    let data = &function.blocks[block];
    let Terminator::Branch(test, [yes, _]) = &data.terminator else { return false };
    let again = if yes.block == latch { Cond::Ne } else { Cond::Eq };
    let (true, &[a, b]) = (function.op(*test) == Op::Compare(again), function.args(*test)) else {
        return false;
    };
    let bare = |value| match function.op(value) {
        Op::Convert(Cast::Bitcast) => function.args(value)[0],
        _ => value,
    };
    [[a, b], [b, a]].into_iter().any(|[swap, expected]| {
        let (Op::Atomic(AtomicOp::CompareSwap), &[at, old, _]) =
            (function.op(swap), function.args(swap))
        else {
            return false;
        };
        let is_fresh = |value| {
            let reads = matches!(
                function.op(value),
                Op::Load(_) | Op::Atomic(AtomicOp::Load | AtomicOp::CompareSwap)
            );
            reads && function.args(value)[0] == at && data.insts.contains(&value)
        };
        let carried = data.params.iter().position(|&param| param == bare(old));
        let next = carried.map(|index| function.blocks[latch].terminator.edges()[0].args[index]);
        old == expected && is_fresh(bare(next.unwrap_or(old)))
    })
}
