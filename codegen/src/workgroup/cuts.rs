//! Chooses the blocks that start regions: points that every item passes before any goes on.
//!
//! Each barrier needs one. More are added where the whole group is known to be together anyway:
//!
//! ```text
//! for (s = 128; s > 0; s >>= 1) { if (lid < s) add(); barrier; }
//! =>  cut: test s > 0;  cut: if (lid < s) add();  cut: s >>= 1
//! ```
//!
//! Uniform control around barriers then runs once per group instead of once per item, and no block
//! is copied into two regions. Where uniformity cannot be shown, a region simply has several exits.

use gantry_ir::analysis::divergence::{self, Divergence, Shape};
use gantry_ir::{Block, Cfg, EntitySet, Function, Op, SecondaryMap, Terminator};

use super::ids::OUTER;

/// Splits blocks as needed. The analysis says which values are the same in the whole group.
///
/// If an item `may_wait` for another, only barriers get cuts: one must not pause holding a lock.
pub(super) fn place(kernel: &mut Function, may_wait: bool) -> (EntitySet<Block>, Divergence) {
    divergence::prepare(kernel);
    let mut cuts = split_at_barriers(kernel);
    let divergence = across_group(kernel);
    if may_wait {
        return (cuts, divergence);
    }
    let deciding = cut_at_joins(kernel, &divergence, &mut cuts);

    for &block in &divergence.order.blocks {
        if deciding.contains(block) {
            let test = kernel.add_block();
            let jump = Terminator::Jump(test.into());
            kernel.blocks[test].terminator =
                std::mem::replace(&mut kernel.blocks[block].terminator, jump);
            cuts.extend([test, kernel.split_edge(test, 0), kernel.split_edge(test, 1)]);
        } else if let Terminator::Jump(edge) = &kernel.blocks[block].terminator
            && cuts.contains(edge.block)
            && !edge.args.is_empty()
            && divergence.is_converged(block)
        {
            // Uniform arguments are then passed once, and not by every item.
            cuts.insert(kernel.split_edge(block, 0));
        }
    }
    (cuts, divergence)
}

/// Which values of a prepared kernel are the same in the whole group.
pub(super) fn across_group(kernel: &Function) -> Divergence {
    let ids = &kernel.params()[..=OUTER];
    Divergence::new(kernel, |value| {
        let is_collective = matches!(kernel.op(value), Op::Ballot | Op::Exchange);
        (ids.contains(&value) || is_collective).then_some(Shape::VARYING)
    })
}

/// Makes each barrier the end of its block. Gives the entry and the blocks that follow barriers.
fn split_at_barriers(kernel: &mut Function) -> EntitySet<Block> {
    let mut cuts = EntitySet::new();
    cuts.insert(kernel.entry);
    for mut block in Cfg::new(kernel).order().iter().copied() {
        let insts = std::mem::take(&mut kernel.blocks[block].insts);
        for value in insts {
            kernel.blocks[block].insts.push(value);
            if kernel.op(value) == Op::Barrier {
                let after = kernel.add_block();
                let jump = Terminator::Jump(after.into());
                kernel.blocks[after].terminator =
                    std::mem::replace(&mut kernel.blocks[block].terminator, jump);
                cuts.insert(after);
                block = after;
            }
        }
    }
    cuts
}

/// Cuts where regions would meet. Gives the blocks whose uniform branch decides which barriers are
/// reached.
fn cut_at_joins(
    kernel: &Function,
    divergence: &Divergence,
    cuts: &mut EntitySet<Block>,
) -> EntitySet<Block> {
    let (order, cfg) = (&divergence.order, Cfg::new(kernel));
    let mut above_barrier = EntitySet::new();
    let mut waiting_loops = EntitySet::new();
    for block in cuts.iter().filter(|&block| block != kernel.entry) {
        waiting_loops.extend(order.loops.around(block));
        let mut above = order.parent(block);
        while let Some(block) = above.filter(|&block| above_barrier.insert(block)) {
            above = order.parent(block);
        }
    }

    let mut deciding = EntitySet::new();
    // The region that a block's end belongs to, unless it may be several.
    let mut owner = SecondaryMap::<Block, Option<Block>>::new();
    for &block in &order.blocks {
        let data = &kernel.blocks[block];
        let is_earlier = |&&from: &&Block| order.position(from) < order.position(block);
        let mut owners = cfg
            .predecessors(block)
            .iter()
            .filter(is_earlier)
            .map(|&from| if deciding.contains(from) { Some(block) } else { owner[from] });
        let first = owners.next().flatten();
        let repeats = order.loops.headed_by(block).is_some_and(|id| waiting_loops.contains(id));
        let shared = first.is_none() || repeats || owners.any(|other| other != first);
        let shared = shared || first == Some(block) && cfg.predecessors(block).len() > 1;
        let only_returns = data.insts.is_empty() && data.terminator.edges().is_empty();
        if shared && divergence.is_converged(block) && !only_returns {
            cuts.insert(block);
        }
        owner[block] = if cuts.contains(block) { Some(block) } else { first.filter(|_| !shared) };

        let Terminator::Branch(condition, edges) = &data.terminator else { continue };
        let around = order.loops.innermost(block);
        let decides = |target: Block| {
            let leaves = around.is_some_and(|id| !order.loops.contains(id, target));
            leaves || above_barrier.contains(target) && cfg.predecessors(target).len() == 1
        };
        if divergence.is_converged(block)
            && divergence.shape(*condition).is_uniform()
            && around.is_none_or(|id| waiting_loops.contains(id))
            && edges.iter().any(|edge| decides(edge.block))
        {
            deciding.insert(block);
        }
    }
    deciding
}
