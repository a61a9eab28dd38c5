//! Finds loops that may wait for another work-item. In lanes, that item could itself be waiting for
//! the loop to end, so such code runs one item at a time.

use gantry_ir::{AtomicOp, Block, Cast, Cond, Function, Module, Op, Terminator, Value};

use super::{Body, Setting};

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

/// Whether a function that was not inlined looks at what other items write. It may take a lock and
/// return with it, or be the test of its caller's loop.
pub fn callees_watch_memory(module: &Module) -> bool {
    module.functions.values().skip(1).any(|function| {
        let tested = function.blocks.values().flat_map(|block| block.terminator.uses());
        let operands = function.insts().flat_map(|value| function.args(value)).copied();
        operands.chain(tested).any(|value| watches_memory(function, value))
    })
}

/// `whole` must assume no guard, since the items that fail one run in lanes too.
pub(super) fn may_spin(item: &Function, setting: Setting, whole: impl FnOnce() -> Body) -> bool {
    let calls = |value| matches!(item.op(value), Op::Call(_));
    !setting.calls_never_wait && item.insts().any(calls)
        || item.insts().any(|value| watches_memory(item, value)) && has_waiting_loop(&whole())
}

fn has_waiting_loop(body: &Body) -> bool {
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
