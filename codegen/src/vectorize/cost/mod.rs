//! The cost model: how long a work-item takes one at a time, and in each [`Tile`] of lanes.
//!
//! Each loop, and the code outside all loops, is a *level*. One trip of a level takes as long as
//! the greater of two bounds, and longer where they are close:
//!
//! - its *work*, the sum of its instructions' throughputs, which grows with the tile;
//! - its *latency*, the longest chain of results that the core cannot overlap with the next trip,
//!   which does not.
//!
//! So a larger tile pays until the work hides the latency. After that it only adds spills, and lanes
//! that idle where work-items diverge.

mod prices;
mod trips;

use gantry_backend::{Demand, Machine, Pressure};
use gantry_ir::analysis::divergence::Divergence;
use gantry_ir::{
    Block, BlockData, EntityRef, EntitySet, Function, Op, SecondaryMap, Terminator, Value,
};

use self::prices::Prices;
pub use self::trips::Trips;
use super::{Callees, FEWEST_LANES, MAX_ROWS};

/// Each value that is spilled costs a store and a load. Besides, the work grows by this much if no
/// operand is in a register.
const SPILLING: f32 = 0.15;
/// How much the work grows for each doubling of the items that must wait for the slowest of them
/// in a loop, or take both sides of one branch together.
const IDLING_IN_LOOPS: f32 = 0.17;
const IDLING_IN_BRANCHES: f32 = 0.04;
/// Copies that add this many instructions overflow the cache of decoded ones, and take twice as long.
const DECODED: f32 = 5000.0;

/// If loaded data decides which items run the loops, there may be few such items, which lanes find
/// many times sooner. At worst they lose a little. So one at a time is charged this much more.
const SIFTED: f32 = 2.0;

/// With this share of the work on wide values, a register's worth of items is half as many.
const MOSTLY_WIDE: f32 = 0.7;
/// See [`Estimate::is_mostly_shared`].
const MOSTLY_SHARED: f32 = 3.0;
/// See [`Estimate::lone_chain`].
const LONE_CHAIN: f32 = 0.5;
const MOSTLY_SCATTERED: f32 = 0.4;

/// The work-items that run together: so many registers of lanes in each of so many rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tile {
    pub registers: u8,
    pub rows: u8,
}

impl Tile {
    pub const SINGLE: Self = Self { registers: 1, rows: 1 };

    pub fn all() -> impl Iterator<Item = Self> {
        let with_rows = |rows| [1, 2, 4, 8].map(|registers| Self { registers, rows });
        [1, 2, MAX_ROWS as u8].into_iter().flat_map(with_rows)
    }

    /// How many copies of each vector instruction it takes.
    pub fn copies(self) -> u32 {
        u32::from(self.registers) * u32::from(self.rows)
    }
}

/// Times are in the unit of the machine's [`Costs`](gantry_backend::Costs), for one work-item.
pub struct Estimate {
    machine: Machine,
    /// One for each loop, by its index, and last the code outside them.
    levels: Vec<Level>,
    /// The share of the work in lanes that half of them would halve.
    divisible_share: f32,
    scattered_share: f32,
    is_sifted: bool,
    /// In instructions, with those of the largest function that it calls.
    pub size: usize,
}

#[derive(Clone, Default)]
struct Level {
    header: Option<Block>,
    /// How many trips it makes each time, and in all.
    trips: f32,
    runs: f32,
    /// The work of one item alone, and the part of it that differs from item to item.
    scalar_work: u64,
    varying_work: u64,
    /// The work in lanes that stays scalar, and that for each register.
    once: ByRows,
    per_register: ByRows,
    /// The part of that which half the lanes would halve.
    divisible: ByRows,
    /// The part of that which is accesses lane by lane.
    scattered: ByRows,
    /// The most registers that are live at once, with one row and with two.
    pressure: [u32; 2],
    /// One at a time, and in lanes.
    chains: [Chains; 2],
    idling: f32,
}

#[derive(Clone, Copy, Default)]
struct ByRows {
    shared: u64,
    each: u64,
}

#[derive(Clone, Copy, Default)]
struct Chains {
    /// The longest within one trip.
    path: u64,
    /// What each trip adds to the longest that runs through them all.
    recurrence: u64,
}

impl Estimate {
    /// Needs a [prepared](gantry_ir::analysis::divergence::prepare) function.
    pub fn new(function: &Function, divergence: &Divergence, machine: Machine) -> Self {
        Self::with(function, divergence, machine, None, None)
    }

    /// The same with `joined` as in an [`Arrangement`](super::Arrangement), and `callees` as in a
    /// [`Setting`](super::Setting).
    pub fn with(
        function: &Function,
        divergence: &Divergence,
        machine: Machine,
        joined: Option<u8>,
        callees: Option<&Callees>,
    ) -> Self {
        let order = &divergence.order;
        let prices = Prices { function, divergence, machine, joined, callees };
        let insts = || order.blocks.iter().flat_map(|&block| &function.blocks[block].insts);
        let called = insts().filter_map(|&value| prices.callee(value)).map(|it| it.size).max();
        let size = insts().map(|&value| prices.size(value)).sum::<usize>() + called.unwrap_or(0);
        let (trips, outside) = (Trips::new(function, order), order.loops.ids().len());
        let mut blocks = vec![Vec::new(); outside + 1];
        for &block in &order.blocks {
            blocks[order.loops.innermost(block).map_or(outside, EntityRef::index)].push(block);
        }
        let mut survey = Survey::new(prices);
        let levels: Vec<_> = blocks.iter().map(|blocks| survey.level(blocks, &trips)).collect();
        let share = |part| total(&levels, part) / total(&levels, |it| it.per_register).max(1.0);
        let (divisible_share, scattered_share) =
            (share(|it| it.divisible), share(|it| it.scattered));
        let is_sifted = is_sifted(function, divergence);
        Self { machine, levels, divisible_share, scattered_share, is_sifted, size }
    }

    pub fn one_at_a_time(&self) -> f32 {
        self.with_faster_loops(|_| 1.0)
    }

    /// The share of that which is work, and not waiting for results. What all items share is left
    /// out, since the optimiser will remove most of it.
    pub fn busy_share(&self) -> f32 {
        let times = self.levels.iter().map(|level| {
            let work = level.varying_work as f32;
            (level.runs * work, level.runs * self.trip(level, work, level.chains[0]))
        });
        let (work, time) = times.fold((0.0, 1.0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
        work / time
    }

    /// The time one at a time if the loop that each header heads gains the given speed-up.
    pub fn with_faster_loops(&self, speed_up: impl Fn(Block) -> f32) -> f32 {
        let time = |level: &Level| {
            let trip = self.trip(level, level.scalar_work as f32, level.chains[0]);
            level.runs * trip / level.header.map_or(1.0, &speed_up)
        };
        self.levels.iter().map(time).sum::<f32>() * if self.is_sifted { SIFTED } else { 1.0 }
    }

    /// With `lanes` work-items in each register.
    pub fn in_lanes(&self, lanes: u8, tile: Tile) -> f32 {
        let costs = &self.machine.isa.costs.scalar;
        let spill = (costs.load + costs.store) as f32;
        let items = (u32::from(lanes) * tile.copies()) as f32;
        let filled = if lanes < self.machine.lanes() { 0.5 } else { 1.0 };
        let time = |level: &Level| {
            let for_rows = |work: ByRows| (work.shared + work.each * u64::from(tile.rows)) as f32;
            let vector = for_rows(level.per_register) - (1.0 - filled) * for_rows(level.divisible);
            let vector = vector * f32::from(tile.registers);
            let (needed, spilled) = self.registers(level, tile, filled);
            let spills = spilled as f32 * (spill + SPILLING * vector / needed.max(1) as f32);
            let work = for_rows(level.once) + vector + spills;
            // Where registers are lacking, some chains are finished before the others begin.
            let in_turn = if spilled > 0 { needed as f32 / (needed - spilled) as f32 } else { 1.0 };
            level.runs
                * self.trip(level, work, level.chains[1].times(in_turn))
                * (1.0 + level.idling * items.log2())
        };
        let fetching = 1.0 + filled * self.size as f32 * (tile.copies() - 1) as f32 / DECODED;
        self.levels.iter().map(time).sum::<f32>() * fetching / items
    }

    /// The work-items that one register holds: half as many if most of the work is on 64 bits.
    pub fn lanes_in_register(&self) -> u8 {
        let (whole, half) = (self.machine.lanes(), self.machine.lanes() / 2);
        let is_halved = self.divisible_share >= MOSTLY_WIDE && u64::from(half) >= FEWEST_LANES;
        if is_halved { half } else { whole }
    }

    /// Whether most of the work is done once however many registers there are, as that on bytes is.
    pub fn is_mostly_shared(&self) -> bool {
        total(&self.levels, |it| it.once)
            > MOSTLY_SHARED * total(&self.levels, |it| it.per_register)
    }

    /// How much slower than its estimate one register of such values is. Long arithmetic waits for
    /// its results more than the longest chain shows, unless other work fills the time.
    pub fn lone_chain(&self) -> f32 {
        let chain: f32 = self.levels.iter().map(|it| it.runs * it.chains[1].path as f32).sum();
        let exposed = (2.0 * chain / total(&self.levels, |it| it.per_register).max(1.0)).min(1.0);
        1.0 + LONE_CHAIN
            * exposed
            * exposed
            * (1.0 - self.scattered_share / MOSTLY_SCATTERED).max(0.0)
    }

    /// Whether the values of some level do not fit the registers.
    pub fn spills(&self, tile: Tile) -> bool {
        self.levels.iter().any(|level| self.registers(level, tile, 1.0).1 > 0)
    }

    /// How many a level needs, and how many of those are lacking.
    fn registers(&self, level: &Level, tile: Tile, filled: f32) -> (u32, u32) {
        let [one, two] = level.pressure;
        let needed = u32::from(tile.registers) * (one + (two - one) * u32::from(tile.rows - 1));
        let needed = (needed as f32 * (1.0 - (1.0 - filled) * self.divisible_share)) as u32;
        (needed, needed.saturating_sub(self.machine.room().vector))
    }

    fn trip(&self, level: &Level, work: f32, chains: Chains) -> f32 {
        // A chain overlaps with the next like it as far as both fit the core's window.
        let exposed = |work: f32| (work / self.machine.isa.costs.window as f32).min(1.0);
        let path = chains.path as f32 * exposed(work);
        work.hypot(path).hypot(chains.recurrence as f32 * exposed(work * level.trips))
    }
}

/// Whether a branch before all loops tests something that each item loads, and can skip them all.
fn is_sifted(function: &Function, divergence: &Divergence) -> bool {
    let order = &divergence.order;
    let in_loop = |block: &Block| order.loops.innermost(*block).is_some();
    let (Some(first), Some(last)) =
        (order.blocks.iter().position(in_loop), order.blocks.iter().rposition(in_loop))
    else {
        return false;
    };
    order.blocks[..first].iter().any(|&block| {
        let Some(condition) = function.blocks[block].terminator.operand() else { return false };
        let is_loaded = |&arg: &Value| {
            matches!(function.op(arg), Op::Load(_)) && !divergence.shape(arg).is_flat()
        };
        let is_constant = |&arg: &Value| function.bits(arg).is_some();
        let operands = function.args(condition);
        operands.iter().any(is_loaded)
            && operands.iter().any(is_constant)
            && function.successors(block).any(|to| order.position(to) as usize > last)
    })
}

/// One kind of work, for one row, in all levels.
fn total(levels: &[Level], work: fn(&Level) -> ByRows) -> f32 {
    levels.iter().map(|it| it.runs * (work(it).shared + work(it).each) as f32).sum()
}

struct Survey<'a> {
    prices: Prices<'a>,
    homes: SecondaryMap<Value, Option<Block>>,
    outlives_block: EntitySet<Value>,
    pressure: Pressure<Value>,
    /// When each value of the level in hand is ready. Those of other levels are at zero.
    ready: SecondaryMap<Value, u64>,
}

impl<'a> Survey<'a> {
    fn new(prices: Prices<'a>) -> Self {
        let function = prices.function;
        let mut homes = SecondaryMap::<Value, Option<Block>>::new();
        let mut outlives_block = EntitySet::new();
        for &block in &prices.divergence.order.blocks {
            let BlockData { params, insts, .. } = &function.blocks[block];
            params.iter().chain(insts).for_each(|&value| homes[value] = Some(block));
            let operands = insts.iter().flat_map(|&value| function.args(value)).copied();
            outlives_block.extend(operands.filter(|&arg| homes[arg] != Some(block)));
        }
        let pressure = Pressure::new(prices.machine);
        Self { prices, homes, outlives_block, pressure, ready: SecondaryMap::new() }
    }

    /// `blocks` are the level's own, in order.
    fn level(&mut self, blocks: &[Block], trips: &Trips) -> Level {
        let Prices { function, divergence, machine, .. } = self.prices;
        let (loops, costs) = (&divergence.order.loops, &machine.isa.costs);
        let id = loops.innermost(blocks[0]);
        let mut level = Level {
            header: id.map(|id| loops[id].header),
            trips: id.map_or(1.0, |id| trips.of(id)),
            runs: trips.runs(blocks[0]),
            // The step and the branch of its loop, which outside all is that over the work-items.
            scalar_work: costs.scalar.integer,
            once: ByRows { shared: 2 * costs.scalar.integer, each: 0 },
            chains: [false, true].map(|in_lanes| self.chains(blocks, in_lanes)),
            ..Level::default()
        };
        for &block in blocks {
            for &value in &function.blocks[block].insts {
                level.scalar_work += self.prices.scalar(value);
                let (per_row, cost) =
                    (divergence.shape(value).per_row, self.prices.vector(block, value));
                level.once.add(per_row, self.prices.test(value));
                match self.prices.stays_scalar(value) {
                    true => level.once.add(per_row, cost),
                    false if self.prices.is_narrow(value) => level.once.add(per_row, cost),
                    false => {
                        level.per_register.add(per_row, cost);
                        if self.prices.is_divisible(value) {
                            level.divisible.add(per_row, cost);
                        }
                        if self.prices.is_scattered(value) {
                            level.scattered.add(per_row, cost);
                        }
                        level.varying_work += self.prices.scalar(value);
                    }
                }
            }
            if let Terminator::Branch(condition, _) = function.blocks[block].terminator
                && !divergence.shape(condition).is_uniform()
            {
                level.scalar_work += costs.scalar.unsteady_branch;
                level.once.shared += costs.vector.divergent_branch;
                level.per_register.shared += costs.vector.mask_logic;
                // A comparison of 64 bits gives two masks.
                if self.prices.is_divisible(condition) {
                    level.per_register.shared += costs.vector.mask_logic;
                    level.divisible.shared += 2 * costs.vector.mask_logic;
                }
                level.idling = IDLING_IN_LOOPS.min(level.idling + IDLING_IN_BRANCHES);
            }
            for (rows, most) in (1..).zip(&mut level.pressure) {
                *most = self.peak(block, rows).max(*most);
            }
        }
        if loops.around(blocks[0]).any(|id| divergence.is_divergent_header(loops[id].header)) {
            level.idling = IDLING_IN_LOOPS;
            // The mask of the lanes that are still in it, and what those that left have kept.
            level.pressure = level.pressure.map(|registers| registers + 2);
        }
        level
    }

    fn peak(&mut self, block: Block, rows: u32) -> u32 {
        let Prices { function, divergence, .. } = self.prices;
        let loops = &divergence.order.loops;
        let demand = |value| {
            let copies = if divergence.shape(value).per_row { rows } else { 1 };
            // Spilled, a value from outside the loop costs only a memory operand.
            let is_own =
                self.homes[value].is_some_and(|home| loops.depth(home) >= loops.depth(block));
            Demand::vectors(u32::from(is_own) * copies * self.prices.demand(value).vector)
        };
        let data = &function.blocks[block];
        let kept = data.insts.iter().copied().filter(|&value| self.outlives_block.contains(value));
        self.pressure.restart();
        for value in kept.chain(data.terminator.uses()) {
            self.pressure.make_live(value, demand(value));
        }
        for &value in data.insts.iter().rev() {
            self.pressure.step(value, function.args(value), demand);
        }
        self.pressure.peak()
    }

    /// Runs a few trips with unlimited units. The last shows the steady pace.
    fn chains(&mut self, blocks: &[Block], in_lanes: bool) -> Chains {
        let function = self.prices.function;
        let loops = &self.prices.divergence.order.loops;
        let level = loops.innermost(blocks[0]);
        let mut ends = [0; 3];
        for end in ends.iter_mut().take(if level.is_some() { 3 } else { 1 }) {
            for data in blocks.iter().map(|&block| &function.blocks[block]) {
                for &value in &data.insts {
                    let start = function.args(value).iter().map(|&arg| self.ready[arg]).max();
                    self.ready[value] = start.unwrap_or(0) + self.prices.latency(value, in_lanes);
                    *end = self.ready[value].max(*end);
                }
                for edge in data.terminator.edges() {
                    let params = &function.blocks[edge.block].params;
                    for (&param, &arg) in params.iter().zip(&edge.args) {
                        if loops.innermost(edge.block) == level {
                            self.ready[param] = self.ready[arg].max(self.ready[param]);
                        }
                    }
                }
            }
        }
        for data in blocks.iter().map(|&block| &function.blocks[block]) {
            data.params.iter().chain(&data.insts).for_each(|&value| self.ready[value] = 0);
        }
        Chains { path: ends[0], recurrence: ends[2] - ends[1] }
    }
}

impl Chains {
    fn times(self, factor: f32) -> Self {
        let [path, recurrence] = [self.path, self.recurrence].map(|it| (it as f32 * factor) as u64);
        Self { path, recurrence }
    }
}

impl ByRows {
    fn add(&mut self, per_row: bool, work: u64) {
        *if per_row { &mut self.each } else { &mut self.shared } += work;
    }
}
