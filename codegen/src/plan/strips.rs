//! Picks the loops to [cut into strips](crate::opt::loops::strip_mine), for the sake of the caches.
//!
//! - *Down a column*, as in a loop that strides over the whole grid, neighbouring items share each
//!   cache line and page, but one item's next trip is far away. So the items go in **lockstep**: all
//!   of them do a strip of a few trips, and meet at a barrier before the next.
//! - *Along a row* of its own, an item's trips are neighbours, but every load is a gather. So a few
//!   trips are **unrolled**, and the vectoriser fetches their elements together.

use gantry_backend::Caches;
use gantry_ir::analysis::divergence::{Divergence, Shape, Trust};
use gantry_ir::edit::Nest;
use gantry_ir::flow::homes;
use gantry_ir::{Function, Op, Query, Space, Value};

use crate::opt::loops::{Counted, FEWEST_STRIPS, Move, StripMining};
use crate::vectorize::RECORD_BYTES;

/// This many trips keep as many streams going as the prefetchers can follow.
const SHORT_STRIP: u8 = 4;
/// This many keep an item's values in registers for longer.
const LONG_STRIP: u8 = 32;
/// The most instructions that a row's trips are unrolled into.
const UNROLLED: usize = 256;

/// What the choice rests on.
pub struct Situation {
    /// The strip that was asked for.
    pub asked: Option<u8>,
    pub caches: Caches,
    pub items_in_lanes: bool,
    /// An item may wait for an earlier one, so none may be held up.
    pub may_wait: bool,
    /// No more items go in lockstep than may run side by side anyway.
    pub are_few: bool,
}

#[derive(Default)]
pub struct Strips {
    pub loops: Vec<StripMining>,
    /// The length of the strips in lockstep, or zero.
    pub lockstep: u8,
    /// The lengths that some loop is long enough for.
    pub possible: Vec<u8>,
}

impl Situation {
    /// Needs a [prepared](gantry_ir::analysis::divergence::prepare) function.
    pub fn choose(self, function: &Function, nest: &Nest) -> Strips {
        let homes = homes(function, &nest.cfg);
        let counted = nest.loops.ids().filter_map(|id| Counted::new(function, nest, &homes, id));
        let counted: Vec<_> =
            counted.filter(|it| moving_accesses(function, nest, it).count() > 0).collect();
        if counted.is_empty() {
            return Strips::default();
        }

        let has_slots = function.insts().any(|value| matches!(function.op(value), Op::SlotAddr(_)));
        let may_pause = !self.may_wait && !has_slots;
        let divergence = Divergence::new(function, |value| match function.op(value) {
            Op::Query(Query::GlobalId(0) | Query::LocalId(0)) => Some(Shape::strided(1)),
            Op::Query(Query::GlobalId(_) | Query::LocalId(_)) => Some(Shape::UNIFORM.in_rows(true)),
            _ => None,
        });
        let strips = Strips::default();
        let mut survey = Survey { function, nest, divergence, situation: self, strips };
        // Outer loops come last, and a loop is not copied once it has been changed inside.
        for counted in counted.into_iter().rev() {
            let header = nest.loops[counted.id].header;
            if !survey.strips.loops.iter().any(|it| nest.loops.contains(it.counted.id, header)) {
                let plan = survey.plan(counted, may_pause);
                survey.strips.loops.extend(plan);
            }
        }
        survey.strips
    }
}

/// The loads and stores of global memory that move evenly: pointer, size and movement.
fn moving_accesses(
    function: &Function,
    nest: &Nest,
    counted: &Counted,
) -> impl Iterator<Item = (Value, u64, Move)> {
    let insts = nest.loops[counted.id].blocks.iter().flat_map(|&it| &function.blocks[it].insts);
    insts.filter_map(|&value| {
        let (pointer, data) = match (function.op(value), function.args(value)) {
            (Op::Load(_), &[pointer]) => (pointer, value),
            (Op::Store(_), &[pointer, stored]) => (pointer, stored),
            _ => return None,
        };
        let is_global = !matches!(function.ty(pointer).space()?, Space::Local | Space::Private);
        let movement = counted.movement(pointer).filter(|&it| is_global && it != Move::Still)?;
        Some((pointer, function.ty(data).bytes().into(), movement))
    })
}

struct Survey<'a> {
    function: &'a Function,
    nest: &'a Nest,
    divergence: Divergence,
    situation: Situation,
    strips: Strips,
}

impl Survey<'_> {
    fn plan(&mut self, counted: Counted, may_pause: bool) -> Option<StripMining> {
        let is_uniform = |value| self.divergence.shape(value).is_uniform();
        let blocks = &self.nest.loops[counted.id].blocks;
        let mut ops = blocks.iter().flat_map(|&it| &self.function.blocks[it].insts);
        let is_plain = |op: Op| !op.is_convergent() && op != Op::CallIndirect;
        if !is_uniform(counted.limit)
            || !is_uniform(counted.counter.step)
            || !ops.all(|&value| is_plain(self.function.op(value)))
        {
            return None;
        }
        let starts_alike = is_uniform(counted.counter.carried.first);
        let lockstep = if may_pause { self.down_column(&counted) } else { None };
        let strip = lockstep.or_else(|| self.along_row(&counted).filter(|_| starts_alike))?;
        Some(StripMining { counted, strip, in_lockstep: lockstep.is_some(), starts_alike })
    }

    /// The length of the strips, if the items should go in lockstep.
    fn down_column(&mut self, counted: &Counted) -> Option<u8> {
        let (function, nest, caches) = (self.function, self.nest, &self.situation.caches);
        let preheader = nest.preheader(counted.id);
        let only_returns = |block| {
            let data = &function.blocks[block];
            data.insts.is_empty() && data.terminator.edges().is_empty()
        };
        if nest.loops.depth(preheader) > 0 || !self.divergence.awaited(preheader).all(only_returns)
        {
            return None;
        }
        let strides = moving_accesses(function, nest, counted).filter_map(|(pointer, _, moves)| {
            let across = self.divergence.shape(pointer);
            let is_shared = (1..=caches.line_bytes).contains(&across.stride.unsigned_abs());
            is_shared.then_some(if let Move::By(bytes) = moves {
                bytes.unsigned_abs()
            } else {
                caches.far_bytes
            })
        });
        let stride = strides.max().filter(|&stride| stride >= caches.line_bytes)?;
        let trips = counted.trips_from_zero(function).map_or(u64::MAX, |trips| trips.max(0) as u64);
        let has_strips = |strip: u8| trips / u64::from(strip) >= FEWEST_STRIPS.into();
        for strip in [SHORT_STRIP, LONG_STRIP].into_iter().filter(|&strip| has_strips(strip)) {
            if !self.strips.possible.contains(&strip) {
                self.strips.possible.push(strip);
            }
        }
        let strip = self.situation.asked.unwrap_or_else(|| {
            // Rows that share a column are served better by a tile of registers.
            let has_rows = function.insts().any(|value| self.divergence.shape(value).per_row);
            let overflows = trips.saturating_mul(stride) > caches.private_bytes;
            let pays = stride >= caches.far_bytes && overflows && !self.situation.are_few;
            if pays && !has_rows { SHORT_STRIP } else { 0 }
        });
        let strip = Some(strip).filter(|&strip| strip > 0 && has_strips(strip))?;
        self.strips.lockstep = strip;
        Some(strip)
    }

    /// How many trips are to be unrolled, if any.
    fn along_row(&self, counted: &Counted) -> Option<u8> {
        let (function, data) = (self.function, &self.nest.loops[counted.id]);
        if !self.situation.items_in_lanes || !data.is_innermost {
            return None;
        }
        let steps =
            moving_accesses(function, self.nest, counted).filter_map(|(at, size, moves)| {
                let across = self.divergence.shape(at);
                let is_apart = across.trust == Trust::None || across.stride.unsigned_abs() > size;
                matches!(moves, Move::By(step) if is_apart && step.unsigned_abs() == size)
                    .then_some(size)
            });
        let size: usize = data.blocks.iter().map(|&it| function.blocks[it].insts.len()).sum();
        let strip = (u64::from(RECORD_BYTES) / steps.min()?).min((UNROLLED / size) as u64);
        let trips = counted.trips_from_zero(function).unwrap_or(i64::MAX);
        (strip > 1 && trips >= strip as i64).then(|| 1 << strip.ilog2())
    }
}
