//! Replaces a loop whose trips can be counted by that many copies of its body.
//!
//! It pays by what then folds, above all the indices of a private array, which `promote` can then
//! keep in registers. Such loops, and those that the source asks for, get a larger budget.
//! The last copy leads back to the loop itself, so a wrong forecast would cost only space.
//! Needs: `simplify` before. Leaves: simplified code.

use gantry_ir::edit::{Nest, dce, edge_to_mut, has_cycles};
use gantry_ir::{
    Block, Cfg, EntitySet, Function, Loop, Op, SecondaryMap, Slot, Space, Unroll, Value, ssa,
};

use super::forecast::{Forecast, forecast};
use crate::opt::peephole::is_lanewise;
use crate::opt::{Clones, Context, simplify, simplify_cfg};

/// How much more than the budget a favoured loop may take.
const FAVOUR: usize = 16;

/// How much more than the budget all loops together may take.
const TOTAL: usize = 64;

/// Each round unrolls one level of a nest.
const MAX_ROUNDS: usize = 5;

/// A larger array would only move from its slot to spill slots.
const MAX_ARRAY_BYTES: u64 = 2048;

/// An array above this size does not fit the registers either. A loop that moves it to or from a
/// buffer, in so many trips or more, is left for the lanes to take.
const BULKY_ARRAY_BYTES: u64 = 512;
const STREAMING_TRIPS: usize = 32;

/// A trip of so many instructions hides its step and test. If only those fold, its copies would
/// just use up the room for more work-items in flight.
const LONG_TRIP: usize = 12;

/// `budget` is the number of instructions that an unrolled loop may have. Tells whether any was.
pub fn unroll(function: &mut Function, context: Context<'_>, budget: usize) -> bool {
    let mut left = TOTAL * budget;
    let mut rounds = 0;
    while rounds < MAX_ROUNDS && has_cycles(function) {
        let nest = Nest::new(function);
        let chosen = choose(function, context, &nest, budget, &mut left);
        if !chosen.is_empty() {
            nest.close(function);
            chosen.iter().for_each(|&(id, trips)| peel(function, &nest, id, trips));
            simplify(function, context);
            dce(function);
        }
        simplify_cfg(function);
        if chosen.is_empty() {
            break;
        }
        rounds += 1;
    }
    rounds > 0
}

/// Loops to unroll, none within another, with their trip counts.
fn choose(
    function: &Function,
    context: Context<'_>,
    nest: &Nest,
    budget: usize,
    left: &mut usize,
) -> Vec<(Loop, usize)> {
    let indexing = array_indexing(function, context, &nest.cfg);
    let mut holds_chosen = EntitySet::new();
    let mut chosen = Vec::new();
    for id in nest.loops.ids().filter(|_| nest.loops.is_reducible()) {
        let data = &nest.loops[id];
        let (asked, array) =
            (function.blocks[data.header].unroll, data.blocks.iter().map(|&it| indexing[it]).max());
        let limit = match asked {
            _ if holds_chosen.contains(id) => continue,
            Unroll::Never => continue,
            Unroll::Always => FAVOUR * budget,
            _ if array > Some(0) => FAVOUR * budget,
            _ if data.is_innermost => budget,
            Unroll::Unspecified => continue,
        };
        let is_futile = |&Forecast { trips, size, folded }: &Forecast| match array {
            _ if asked == Unroll::Always => false,
            Some(bytes) if bytes > BULKY_ARRAY_BYTES => {
                trips > STREAMING_TRIPS && accesses_buffer(function, &data.blocks)
            }
            _ => trips > 2 && size >= LONG_TRIP * trips && folded <= 2 * trips,
        };
        if let Some(forecast) =
            forecast(function, nest, id, limit.min(*left)).filter(|it| !is_futile(it))
        {
            *left -= forecast.size;
            chosen.push((id, forecast.trips));
            holds_chosen.extend(nest.loops.around(data.header));
        }
    }
    chosen
}

fn accesses_buffer(function: &Function, blocks: &[Block]) -> bool {
    blocks.iter().flat_map(|&block| &function.blocks[block].insts).any(|&value| {
        matches!(function.op(value), Op::Load(_) | Op::Store(_))
            && function.ty(function.args(value)[0]).space() == Some(Space::Global)
    })
}

/// For each block, the size of the largest small slot that it indexes, of those whose indices all
/// come from constants, constant tables and loop counters.
fn array_indexing(
    function: &Function,
    context: Context<'_>,
    cfg: &Cfg,
) -> SecondaryMap<Block, u64> {
    let mut indexing = SecondaryMap::new();
    if function.slots.is_empty() {
        return indexing;
    }
    // Arguments that come back around a loop are not known yet, and are hoped to be counted too.
    let mut uncounted = EntitySet::<Value>::new();
    let mut slots = SecondaryMap::<Value, Option<Slot>>::new();
    let mut hopeless = EntitySet::new();
    let mut sites = Vec::new();
    for &block in cfg.order() {
        for (index, &param) in function.blocks[block].params.iter().enumerate() {
            if ssa::arguments(function, cfg, block, index).any(|arg| uncounted.contains(arg)) {
                uncounted.insert(param);
            }
        }
        for &value in &function.blocks[block].insts {
            let (op, args) = (function.op(value), function.args(value));
            let folds = match op {
                Op::GlobalAddr(global) => context.globals[global].contents.is_some(),
                Op::Load(access) => !access.volatile,
                _ => is_lanewise(op),
            };
            if !folds || args.iter().any(|&arg| uncounted.contains(arg)) {
                uncounted.insert(value);
            }
            match (op, args) {
                (Op::SlotAddr(slot), _) if function.slots[slot].size <= MAX_ARRAY_BYTES => {
                    slots[value] = Some(slot);
                }
                (Op::PtrAdd, &[base, offset]) if let Some(slot) = slots[base] => {
                    slots[value] = Some(slot);
                    if uncounted.contains(offset) {
                        hopeless.insert(slot);
                    } else if function.bits(offset).is_none() {
                        sites.push((block, slot));
                    }
                }
                (Op::Call(_), _) => hopeless.extend(args.iter().filter_map(|&arg| slots[arg])),
                _ => {}
            }
        }
    }
    for (block, slot) in sites.into_iter().filter(|it| !hopeless.contains(it.1)) {
        indexing[block] = function.slots[slot].size.max(indexing[block]);
    }
    indexing
}

/// Puts `trips` copies of a closed loop before it.
fn peel(function: &mut Function, nest: &Nest, id: Loop, trips: usize) {
    let header = nest.loops[id].header;
    let mut before = nest.preheader(id);
    for _ in 0..trips {
        let clones = Clones::new(function, &nest.loops[id].blocks);
        let (first, last) = (clones.block(header), clones.block(nest.latch(id)));
        function.blocks[first].unroll = Unroll::Unspecified;
        edge_to_mut(function, before, header).block = first;
        edge_to_mut(function, last, first).block = header;
        before = last;
    }
    function.blocks[header].unroll = Unroll::Never;
}
