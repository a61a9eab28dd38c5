//! Makes each decision when the pipeline has the code that it rests on, and keeps the runners-up.

use std::cell::RefCell;

use gantry_abi::partition::Parts;
use gantry_ir::analysis::divergence;
use gantry_ir::analysis::facts::Facts;
use gantry_ir::edit::{Nest, has_cycles};
use gantry_ir::{Function, Module, Op, Query, Type};

use super::blocking::Footprint;
use super::lanes::SourceVectors;
use super::tiles::{Menu, Way};
use super::traversal::{long_dimensions, rank_axes};
use super::{
    Across, Axes, Candidate, Reason, RegionPlan, Request, Schedule, Specialization, Traversal,
    lanes, strips,
};
use crate::kernel::Kernel;
use crate::opt::loops::StripMining;
use crate::traits::Grouping;
use crate::vectorize::{Callees, FEWEST_LANES, RECORD_BYTES, Tile};

/// The most other tiles that one compile offers.
const MAX_TILES: usize = 4;
/// Another tile or axis is not offered if it is expected to be slower by more than this. The other
/// use of the lanes always is, since the model knows least about code that was not made.
const DOUBT: f32 = 1.35;
/// The time that is expected of a change that the model does not price, as in the order of accesses.
const UNPRICED: f32 = 1.1;
/// The whole kernel is weighed before its guards are settled and its loads merged, which lanes gain
/// from. So they are given up only if the other way takes less than this share of their time.
const CLEARLY: f32 = 0.75;

/// A kernel with more instructions is not optimised a second time.
const MAX_REDONE: usize = 10_000;

pub struct Planner<'a> {
    kernel: &'a Kernel,
    assumed: &'a Specialization,
    facts: &'a Facts,
    /// An item may wait for an earlier one, so they keep the order of their ids.
    may_wait: bool,
    by_groups: bool,
    axes: Option<Axes>,
    /// As in an [`Arrangement`](crate::vectorize::Arrangement).
    joined: Option<u8>,
    /// What was asked for, with the decisions so far filled in.
    decided: Schedule,
    /// Why the whole kernel runs one item at a time, if it does.
    scalar: Option<Reason>,
    /// The time with the trips of inner loops in the lanes, as a multiple of that with the items.
    loops_time: Option<f32>,
    runners_up: Vec<Candidate>,
    menus: RefCell<Vec<Menu>>,
}

impl<'a> Planner<'a> {
    pub fn new(
        kernel: &'a Kernel,
        assumed: &'a Specialization,
        facts: &'a Facts,
        may_wait: bool,
    ) -> Self {
        let is_scalar = !assumed.tier.is_tuned() || assumed.schedule.lanes == Some(Across::Loops);
        Self {
            kernel,
            assumed,
            facts,
            may_wait,
            by_groups: assumed.parts == Parts::Groups,
            axes: None,
            joined: None,
            decided: Schedule {
                axis: None,
                bits: None,
                hints: None,
                strip: Some(0),
                blocks: Some(false),
                ..assumed.schedule
            },
            scalar: is_scalar.then_some(Reason::Asked),
            loops_time: None,
            runners_up: Vec::new(),
            menus: RefCell::default(),
        }
    }

    /// Whether local and group ids may be replaced by global ones.
    pub fn may_dissolve_groups(&self) -> bool {
        match self.kernel.traits.grouping {
            Grouping::Shared => false,
            _ if self.by_groups => {
                self.assumed.small_ids && self.assumed.even_groups && !self.may_wait
            }
            grouping => grouping == Grouping::Numbered,
        }
    }

    /// Whether they are to be, now that those which only make up a global id are gone.
    pub fn dissolves_groups(&mut self, item: &Function) -> bool {
        let is_id =
            |value| matches!(item.op(value), Op::Query(Query::GroupId(_) | Query::LocalId(_)));
        self.by_groups &= item.insts().any(is_id);
        !self.by_groups
    }

    /// Whether a short loop around others may become source vectors, where items would gather.
    pub fn may_widen_short_loops(&self, item: &Function) -> bool {
        let is_open = self.assumed.schedule.lanes != Some(Across::Items);
        is_open && !self.kernel.traits.uses_sub_groups && lanes::has_short_outer_loop(item)
    }

    /// What is to go in the lanes. It is asked while the source's vectors are whole.
    pub fn lanes(&mut self, item: &Function, has_widened_loops: bool) -> Across {
        if self.kernel.traits.uses_sub_groups {
            return Across::Items;
        }
        self.scalar = self.scalar.or_else(|| self.obstacle(item));
        let (asked, machine) = (self.assumed.schedule.lanes, self.assumed.machine());
        if self.scalar.is_some() || asked == Some(Across::Items) {
            return if self.scalar.is_some() { Across::Loops } else { Across::Items };
        }
        let vectors = lanes::source_vectors(item, machine, has_widened_loops);
        let bytes = vectors.as_ref().map_or(RECORD_BYTES, |it| it.bytes);
        if asked.is_none() {
            let Some(SourceVectors { items_time, .. }) = vectors else { return Across::Items };
            // Short vectors are mostly points and pixels, whose components are often used apart.
            if bytes == RECORD_BYTES && items_time < CLEARLY && !self.kernel.division.is_large {
                self.loops_time = Some(1.0 / items_time);
                self.offer_lanes(Across::Vectors, UNPRICED, 1.0);
                return Across::Items;
            }
            // Each component of a source vector would have instructions of its own.
            self.offer_lanes(Across::Items, items_time.max(DOUBT), bytes as f32 / 8.0);
        }
        self.joined = Some(lanes::joined(item, machine, bytes));
        Across::Vectors
    }

    fn obstacle(&self, item: &Function) -> Option<Reason> {
        let lengths = self.lengths();
        if lengths.iter().all(|&length| length < FEWEST_LANES) && !self.has_full_groups() {
            Some(Reason::FewItems)
        } else {
            lanes::is_too_branched(item).then_some(Reason::Branches)
        }
    }

    /// Whether the source's vectors are taken apart although items stay out of the lanes.
    pub fn splits_vectors(&self, item: &Function) -> bool {
        lanes::only_carries_vectors(item)
    }

    /// Whether [`Self::strips`] is worth asking.
    pub fn may_strip_mine(&self, item: &Function) -> bool {
        !self.kernel.traits.uses_sub_groups && has_cycles(item)
    }

    pub fn strips(&mut self, item: &Function, nest: &Nest) -> Vec<StripMining> {
        let (asked, caches) = (self.assumed.schedule, self.assumed.machine().caches());
        let (items_in_lanes, may_wait) = (self.has_items_in_lanes(), self.may_wait);
        let are_few =
            self.by_groups && items_in_lanes && self.assumed.most_items() <= Type::MAX_LANES.into();
        let situation =
            strips::Situation { asked: asked.strip, caches, items_in_lanes, may_wait, are_few };
        let strips = situation.choose(item, nest);
        self.decided.strip = Some(strips.lockstep);
        for strip in strips.possible.into_iter().chain([0]).filter(|&it| it != strips.lockstep) {
            self.offer(Schedule { strip: Some(strip), ..asked }, UNPRICED, 1.5);
        }
        strips.loops
    }

    /// Whether [`Self::gives_up_items`] is worth asking.
    pub fn may_give_up_items(&self, item: &Function) -> bool {
        let is_open = self.scalar.is_none() && self.assumed.schedule.lanes.is_none();
        let is_free = self.joined.is_none() && !self.kernel.traits.uses_sub_groups;
        is_open && is_free && has_cycles(item) && item.insts().count() < MAX_REDONE
    }

    /// Whether the code of one item, now optimised, shows that its loops would use the lanes better.
    /// If so, all since [`Self::lanes`] is to be done again.
    pub fn gives_up_items(&mut self, module: &Module) -> bool {
        let Axes::Nested([along, ..]) = self.axes(module.entry()) else { return false };
        let callees = self.callees(module);
        match lanes::against_items(module, self.facts, self.assumed.machine(), &callees, along) {
            // With barriers, each region can also go without lanes on its own.
            Some(time)
                if time < CLEARLY.powi(if self.kernel.traits.has_barriers { 3 } else { 1 }) =>
            {
                (self.scalar, self.axes) = (Some(Reason::InnerLoops), None);
                self.runners_up.clear();
                self.offer_lanes(Across::Items, 1.0 / time, 2.0);
            }
            time => self.loops_time = time.into_iter().chain(self.loops_time).reduce(f32::min),
        }
        self.scalar.is_some()
    }

    /// The order of the items. It is asked once the code of one item is optimised.
    pub fn traversal(&mut self, item: &Function) -> Traversal {
        let extents = self.assumed.extents(&self.kernel.info, self.by_groups);
        let axes = self.axes(item);
        if let (Axes::Nested([along, ..]), None) = (axes, self.scalar) {
            self.decided.axis = Some(along);
        }
        let traversal = Traversal::new(self.by_groups, axes, extents);
        if self.is_in_lockstep() && !self.by_groups {
            return traversal.in_lockstep(self.has_items_in_lanes());
        }
        self.block_width(item, &traversal).map_or(traversal, |it| traversal.in_blocks(it))
    }

    fn axes(&mut self, item: &Function) -> Axes {
        let axes = self.axes.unwrap_or_else(|| self.choose_axes(item));
        *self.axes.insert(axes)
    }

    fn choose_axes(&mut self, item: &Function) -> Axes {
        let (info, machine) = (&self.kernel.info, self.assumed.machine());
        if self.kernel.traits.uses_sub_groups {
            let has_rows = self.assumed.has_rows_of(info.sub_group_size().into(), info);
            return if has_rows { Axes::along(0) } else { Axes::Linear };
        }
        if !self.has_items_in_lanes() || self.may_wait {
            return Axes::along(0);
        }
        let lengths = self.lengths();
        if lengths.iter().all(|&length| length < FEWEST_LANES) {
            return Axes::Linear;
        }
        let dims = long_dimensions(lengths, machine);
        let asked = self.assumed.schedule.axis.filter(|axis| dims.contains(axis));
        if let Some(dim) = asked.or(Some(dims[0]).filter(|_| dims.len() == 1)) {
            return Axes::along(dim);
        }
        let ranked = rank_axes(&divergence::prepared(item), &dims, machine);
        let (best, least) = ranked[0];
        for &(dim, time) in ranked[1..].iter().filter(|it| it.1 < least * DOUBT) {
            self.offer(Schedule { axis: Some(dim), ..Schedule::default() }, time / least, 1.0);
        }
        Axes::along(best)
    }

    fn block_width(&mut self, item: &Function, traversal: &Traversal) -> Option<u64> {
        let is_row = |op| matches!(op, Op::Query(Query::GroupId(1) | Query::GlobalId(1)));
        let has_rows = (self.by_groups || traversal.extents[1].typical > 1)
            && item.values.values().any(|inst| is_row(inst.op));
        if !self.assumed.tier.is_tuned() || self.may_wait || !has_rows {
            return None;
        }
        let footprint =
            Footprint::new(&divergence::prepared(item), self.assumed.machine().caches());
        let narrowest =
            if self.has_items_in_lanes() { 2 * self.assumed.machine().lanes() } else { 1 };
        let blocks = if self.by_groups {
            footprint.blocks_of_groups()
        } else {
            footprint.blocks_of_items(narrowest.into())
        }?;
        let is_blocked = self.assumed.schedule.blocks.unwrap_or(blocks.is_promising);
        self.decided.blocks = Some(is_blocked);
        self.offer(Schedule { blocks: Some(!is_blocked), ..self.assumed.schedule }, UNPRICED, 1.0);
        is_blocked.then_some(blocks.width)
    }

    /// Why the whole kernel runs one item at a time, if it does.
    pub fn scalar(&self) -> Option<Reason> {
        self.scalar
    }

    pub fn has_items_in_lanes(&self) -> bool {
        self.scalar.is_none() && self.joined.is_none()
    }

    pub fn joined(&self) -> Option<u8> {
        self.joined
    }

    pub fn widens_inner_loops(&self) -> bool {
        let has_free_lanes = self.scalar.is_some() && !self.kernel.traits.uses_sub_groups;
        has_free_lanes && self.kernel.has_loops() && self.assumed.tier.is_tuned()
    }

    fn is_in_lockstep(&self) -> bool {
        self.decided.strip != Some(0)
    }

    /// The functions that lanes are to call together.
    pub fn callees(&self, module: &Module) -> Callees {
        // A lane could wait in one for another that is masked off.
        let is_possible = self.assumed.tier.is_tuned() && !self.may_wait;
        let is_fit = |function: &Function| {
            is_possible && self.scalar.is_none() && !lanes::is_too_branched(function)
        };
        Callees::new(module, self.assumed.machine(), is_fit)
    }

    /// Whether the code is to have the hints that it could have. They waste time if the caches are
    /// larger than was thought, or the gathers are of neighbours.
    pub fn gives_hints(&mut self) -> bool {
        let asked = self.assumed.schedule;
        let gives = *self.decided.hints.insert(asked.hints.unwrap_or(true));
        self.offer(Schedule { hints: Some(!gives), ..asked }, UNPRICED, 1.0);
        gives
    }

    pub fn asked(&self) -> Schedule {
        self.assumed.schedule
    }

    /// `None` if the region simply runs one item at a time, with no guards either.
    pub fn region(&self, item: &Function, request: &Request) -> Option<RegionPlan> {
        let is_planned = self.assumed.tier.is_tuned() || self.kernel.traits.uses_sub_groups;
        let plan = is_planned.then(|| RegionPlan::new(item, request))?;
        self.menus.borrow_mut().extend(plan.menu.clone());
        Some(plan)
    }

    /// The schedule of the code, but for the fields in which its regions differ, and the other
    /// schedules that are worth timing, the most promising first.
    pub fn finish(mut self) -> (Schedule, Vec<Candidate>) {
        let menus = self.menus.take();
        let ways =
            |schedule: &Schedule| menus.iter().map(|it| it.choose(schedule)).collect::<Vec<_>>();
        let time = |ways: &[Way]| ways.iter().map(|way| way.time).sum::<f32>();
        let size = |ways: &[Way]| {
            ways.iter()
                .zip(&menus)
                .map(|(way, menu)| (1 + way.copies()) as usize * menu.size)
                .sum::<usize>()
        };
        let chosen = ways(&self.assumed.schedule);
        let mut others: Vec<_> = self.other_tiles().map(|it| (it, ways(&it))).collect();
        others.sort_by(|a, b| time(&a.1).total_cmp(&time(&b.1)));
        others.dedup_by(|a, b| a.1 == b.1);
        others.retain(|(_, ways)| *ways != chosen && time(ways) < DOUBT * time(&chosen));
        for (schedule, ways) in others.into_iter().take(MAX_TILES) {
            let growth = size(&ways) as f32 / size(&chosen).max(1) as f32;
            self.offer(schedule, time(&ways) / time(&chosen), growth);
        }
        if !menus.is_empty() {
            let scalar = menus.iter().map(|it| it.one_at_a_time).sum::<f32>() / time(&chosen);
            self.offer_lanes(Across::Loops, scalar.min(self.loops_time.unwrap_or(scalar)), 1.0);
            if chosen.iter().any(|way| way.tile.is_none()) {
                let in_lanes =
                    ways(&Schedule { lanes: Some(self.across()), ..Schedule::default() });
                self.offer_lanes(self.across(), time(&in_lanes) / time(&chosen), 2.0);
            }
        }
        self.offer_other_width();
        let schedule = self.schedule(&chosen);
        self.runners_up.sort_by(|a, b| a.time.total_cmp(&b.time));
        (schedule, self.runners_up)
    }

    /// Whether the widest registers pay depends on the core, and on what else it is running.
    fn offer_other_width(&mut self) {
        let (machine, asked) = (self.assumed.machine(), self.assumed.schedule);
        let widest = self.assumed.tier.machine(self.assumed.processor);
        let Some(halved) = widest.halved() else { return };
        let other = if machine == widest { halved } else { widest };
        self.decided.bits = Some(machine.register_bits());
        let bits = Some(other.register_bits());
        self.offer(Schedule { bits, registers: None, rows: None, ..asked }, UNPRICED, 1.0);
    }

    fn other_tiles(&self) -> impl Iterator<Item = Schedule> + use<> {
        let asked = self.assumed.schedule;
        Tile::all().map(move |Tile { registers, rows }| Schedule {
            registers: Some(registers),
            rows: Some(rows),
            ..asked
        })
    }

    fn schedule(&self, chosen: &[Way]) -> Schedule {
        let tiles: Vec<Tile> = chosen.iter().filter_map(|way| way.tile).collect();
        let common = |side: fn(&Tile) -> u8| {
            tiles.first().map(side).filter(|&first| tiles.iter().all(|tile| side(tile) == first))
        };
        let lanes = match self.scalar {
            Some(_) => Some(Across::Loops),
            None => (tiles.len() == chosen.len()).then_some(self.across()),
        };
        let (registers, rows) = (common(|tile| tile.registers), common(|tile| tile.rows));
        Schedule { lanes, registers, rows, ..self.decided }
    }

    /// What the lanes of a region hold, unless it runs one item at a time.
    fn across(&self) -> Across {
        if self.joined.is_some() { Across::Vectors } else { Across::Items }
    }

    fn offer_lanes(&mut self, lanes: Across, time: f32, growth: f32) {
        self.offer(Schedule { lanes: Some(lanes), ..Schedule::default() }, time, growth);
    }

    fn offer(&mut self, schedule: Schedule, time: f32, growth: f32) {
        self.runners_up.push(Candidate { schedule, time, growth });
    }

    fn lengths(&self) -> [u64; 3] {
        self.assumed.extents(&self.kernel.info, self.by_groups).map(|extent| extent.typical)
    }

    /// Whether a group's items fill some lanes, if they are taken in the order of their linear ids.
    fn has_full_groups(&self) -> bool {
        self.by_groups && self.lengths().iter().product::<u64>() >= 2 * FEWEST_LANES
    }
}
