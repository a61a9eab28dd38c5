//! Repeats the body of a tiny loop, so that it counts and branches once for several trips.
//!
//! Only a loop of one block whose trips are a constant multiple of the factor is taken: it needs
//! no second loop for the rest. Needs: rotated loops. Leaves: work for `simplify` and `dce`.

use gantry_backend::Machine;
use gantry_ir::edit::{Nest, has_cycles};
use gantry_ir::flow::inverse;
use gantry_ir::{BinOp, Cond, Function, Loop, Op, Terminator, Unroll, Value};

use crate::opt::Clones;

const FACTORS: [usize; 2] = [4, 2];

/// `budget` is the number of machine instructions that a lengthened body may have.
pub fn lengthen_loops(function: &mut Function, machine: Machine, budget: usize) {
    if !has_cycles(function) {
        return;
    }
    let nest = Nest::new(function);
    for id in nest.loops.ids() {
        let &[block] = nest.loops[id].blocks.as_slice() else { continue };
        let body = function.blocks[block].clone();
        let Some(trips) = trip_count(function, &nest, id) else { continue };
        let size: usize = body.insts.iter().map(|&value| weight(function, machine, value)).sum();
        let fits = |&factor: &usize| trips % factor as u64 == 0 && factor * size <= budget;
        let Some(factor) = FACTORS.into_iter().find(fits) else { continue };
        if body.unroll == Unroll::Never {
            continue;
        }
        // The copies go first, on new parameters: what follows the loop names the last trip's values.
        let carried = nest.carried(function, id);
        let data = &mut function.blocks[block];
        (data.params, data.insts, data.unroll) = (Vec::new(), Vec::new(), Unroll::Never);
        let mut current: Vec<_> =
            carried.iter().map(|it| function.add_param(block, function.ty(it.param))).collect();
        for _ in 1..factor {
            let mut clones = Clones::default();
            carried.iter().zip(current).for_each(|(it, value)| clones.bind(it.param, value));
            let copies: Vec<_> = body.insts.iter().map(|&it| clones.copy(function, it)).collect();
            function.blocks[block].insts.extend(copies);
            current = carried.iter().map(|it| clones.value(it.next)).collect();
        }
        carried.iter().zip(current).for_each(|(it, value)| function.replace(it.param, value));
        function.blocks[block].insts.extend(body.insts);
    }
    function.forward_copies();
}

/// Roughly how many machine instructions `value` becomes. Loads absorb offsets and splats.
fn weight(function: &Function, machine: Machine, value: Value) -> usize {
    match function.op(value) {
        Op::PtrAdd | Op::Splat => 0,
        _ => function.ty(value).bytes().div_ceil(machine.isa.register_bytes).max(1) as usize,
    }
}

/// The trips of a one-block loop that counts up from a constant to a constant.
fn trip_count(function: &Function, nest: &Nest, id: Loop) -> Option<u64> {
    let header = nest.loops[id].header;
    let Terminator::Branch(test, [yes, _]) = &function.blocks[header].terminator else {
        return None;
    };
    let (Op::Compare(cond), &[a, b]) = (function.op(*test), function.args(*test)) else {
        return None;
    };
    let (cond, next, end) = if yes.block == header { (cond, a, b) } else { inverse(cond, a, b)? };
    let counter = nest.carried(function, id).into_iter().find(|it| it.next == next)?;
    let (Op::Binary(BinOp::Add), &[param, step]) = (function.op(next), function.args(next)) else {
        return None;
    };
    // With all three this small, neither view of the counter wraps.
    let small = |value| function.bits(value).filter(|&it| it <= function.ty(value).lane_mask() / 4);
    let (step, distance) = (small(step)?, small(end)?.checked_sub(small(counter.first)?)?);
    if param != counter.param || step == 0 || distance == 0 {
        return None;
    }
    match cond {
        Cond::SLt | Cond::ULt => Some(distance.div_ceil(step)),
        Cond::SLe | Cond::ULe => Some(distance / step + 1),
        Cond::Ne if distance % step == 0 => Some(distance / step),
        _ => None,
    }
}
