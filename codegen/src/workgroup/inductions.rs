//! Splits what each item advances around a barrier into its own start and a shared distance.
//!
//! ```text
//! p = a + id; loop { load p; barrier; p += n }   =>   d = 0; loop { load (a + id + d); barrier; d += n }
//! ```
//!
//! Otherwise it would be kept in an array for each item, and come back without its stride.
//! Needs: ids bound. Leaves: the edges unchanged, but for loops in canonical form.

use gantry_ir::analysis::divergence::{self, Divergence};
use gantry_ir::edit::repair::prepend;
use gantry_ir::edit::{Carried, Nest, edge_to_mut, has_cycles};
use gantry_ir::flow::has_barrier;
use gantry_ir::{BinOp, Builder, Function, Op, Value};

use super::cuts::across_group;

/// The most additions that one trip advances a value by.
const MAX_STEPS: usize = 8;

/// Tells whether it changed anything.
pub(super) fn share_steps(kernel: &mut Function) -> bool {
    if !has_cycles(kernel) {
        return false;
    }
    divergence::prepare(kernel);
    let (nest, divergence) = (Nest::new(kernel), across_group(kernel));
    let mut changed = false;
    for id in nest.loops.ids() {
        let (header, latch) = (nest.loops[id].header, nest.latch(id));
        if divergence.is_divergent_header(header) || !has_barrier(kernel, &nest.loops[id].blocks) {
            continue;
        }
        let carried = nest.carried(kernel, id).into_iter().enumerate();
        let stepped: Vec<_> = carried
            .filter_map(|(index, it)| Some((index, it, steps(kernel, &divergence, it)?)))
            .collect();
        for (index, Carried { param, first, .. }, steps) in stepped {
            let ty = kernel.ty(param);
            let distance = kernel.add_param(header, ty.as_int());
            kernel.blocks[header].params.swap_remove(index);
            prepend(kernel, header, |b| {
                let op = if ty.is_ptr() { Op::PtrAdd } else { Op::Binary(BinOp::Add) };
                let whole = b.emit(op, ty, &[first, distance]);
                b.function.replace(param, whole);
            });
            let mut b = Builder::new(kernel, latch);
            let zero = b.int(ty.as_int(), 0);
            let next = steps.into_iter().fold(distance, |sum, (op, step)| b.binary(op, sum, step));
            edge_to_mut(kernel, nest.preheader(id), header).args[index] = zero;
            edge_to_mut(kernel, latch, header).args[index] = next;
            changed = true;
        }
    }
    kernel.forward_copies();
    changed
}

/// What each trip adds or subtracts, if that is the same for all items and their starts are not.
fn steps(kernel: &Function, divergence: &Divergence, it: Carried) -> Option<Vec<(BinOp, Value)>> {
    let is_shared = |value| divergence.shape(value).is_uniform();
    if is_shared(it.param) || kernel.ty(it.param).is_vector() {
        return None;
    }
    let (mut steps, mut value) = (Vec::new(), it.next);
    while value != it.param {
        let (op, from, step) = match (kernel.op(value), kernel.args(value)) {
            (Op::PtrAdd | Op::Binary(BinOp::Add), &[a, b]) if is_shared(b) => (BinOp::Add, a, b),
            (Op::Binary(BinOp::Add), &[a, b]) if is_shared(a) => (BinOp::Add, b, a),
            (Op::Binary(BinOp::Sub), &[a, b]) if is_shared(b) => (BinOp::Sub, a, b),
            _ => return None,
        };
        value = Some(from).filter(|_| steps.len() < MAX_STEPS)?;
        steps.push((op, step));
    }
    Some(steps)
}
