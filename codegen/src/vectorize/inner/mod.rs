//! Puts the trips of an inner loop in the lanes, for code that runs one work-item at a time.
//!
//! ```text
//! for (i = a; i < b; i++) y[i] = f(x[i]);
//! =>  whole registers of trips, if `x` and `y` are the same or far apart; then the loop as it was
//! ```
//!
//! The body becomes an item function of the trip's number, and the vectoriser does the rest. If
//! the code after the loop uses more of it than what it carries, the original loop makes the last
//! trip. Where masks are cheap, the other trips that fill no register run under one.
//! Needs: rotated loops. Takes those that carry only counters and integer sums, minima and the like.
//! Leaves: slots, for promotion.

mod hazards;
mod outline;
mod short;

use gantry_backend::Machine;
use gantry_ir::analysis::alias::Aliases;
use gantry_ir::analysis::facts::Facts;
use gantry_ir::edit::{Nest, canonicalize_loops, edge_to_mut, has_cycles};
use gantry_ir::{
    BinOp, Block, Builder, Cast, Cond, Edge, EntitySet, FuncId, Function, Loop, Op, Scalar,
    Terminator, Type, Unroll, Value, ssa,
};
use rustc_hash::FxHashMap;

use self::hazards::Hazard;
use self::outline::{Change, Outlined, Trip, after_trips};
pub use self::short::widen_short_loop;
use super::{ALONG, Arrangement, Body, ITEM, Setting, Tile, first_lanes, reduce};

/// Fewer trips than this are sooner made one at a time.
const FEWEST_MASKED: i64 = 3;

/// The functions of `pure` depend on nothing but their arguments, and change nothing.
pub fn widen_inner_loops(
    function: &mut Function,
    facts: &Facts,
    setting: Setting,
    pure: &EntitySet<FuncId>,
) {
    for widening in widenings(function, facts, setting.machine, pure) {
        widening.emit(function, setting);
    }
    ssa::construct(function);
}

/// The speed-up that is expected of each loop that [`widen_inner_loops`] would take, by its header.
pub fn inner_loop_gains(
    function: &mut Function,
    facts: &Facts,
    machine: Machine,
    pure: &EntitySet<FuncId>,
) -> FxHashMap<Block, f32> {
    widenings(function, facts, machine, pure).iter().map(|it| (it.header, it.speed_up)).collect()
}

fn widenings(
    function: &mut Function,
    facts: &Facts,
    machine: Machine,
    pure: &EntitySet<FuncId>,
) -> Vec<Widening> {
    let nest = canonicalize_loops(function);
    let aliases = Aliases::new(function, &nest.cfg, facts);
    let candidates = nest.loops.ids().filter(|&id| nest.loops[id].is_innermost);
    let is_pure = |callee| pure.contains(callee);
    let plan = |id| Widening::plan(function, &nest, id, &aliases, facts, machine, is_pure);
    candidates.filter_map(plan).collect()
}

/// The loop goes on while `first`, after moving by `step` once more, is in relation to `limit`: on
/// its left if the step is up, and else on its right.
struct Bound {
    first: Value,
    step: i64,
    cond: Cond,
    limit: Value,
}

struct Widening {
    preheader: Block,
    header: Block,
    bound: Bound,
    /// The way out of the loop, unless it takes along more than what the loop carries.
    exit: Option<Edge>,
    trip: Trip,
    body: Body,
    /// Of the main loop, and of one register.
    lanes: u8,
    narrow: u8,
    speed_up: f32,
    hazards: Vec<Hazard>,
}

impl Widening {
    fn plan(
        function: &Function,
        nest: &Nest,
        id: Loop,
        aliases: &Aliases,
        facts: &Facts,
        machine: Machine,
        is_pure: impl Fn(FuncId) -> bool,
    ) -> Option<Self> {
        let header = nest.loops[id].header;
        let bound = Bound::of(function, nest, id)?;
        let outlined = Outlined::new(function, nest, id, &aliases.origins)?;
        let trip = &outlined.trip;
        let has_vectors = trip.function.values.values().any(|inst| inst.ty.is_vector());
        // An irreducible cycle is no loop of the nest, but would mix up the order of the trips.
        if has_vectors || has_cycles(&trip.function) || !outlined.is_invariant(bound.limit) {
            return None;
        }
        let hazards = Hazard::find(function, (nest, id), &outlined, aliases, is_pure)?;

        let body = Body::new(trip.function.clone(), (facts, machine), Arrangement::default(), &[]);
        let estimate = body.estimate(machine, None);
        let narrow = estimate.lanes_in_register();
        let double = Tile { registers: 2, rows: 1 };
        let is_short = bound.trips(function).is_some_and(|trips| trips < 2 * i64::from(narrow));
        let tile = if is_short || estimate.spills(double) { Tile::SINGLE } else { double };
        let speed_up = estimate.one_at_a_time() / estimate.in_lanes(narrow, tile);
        let is_carried = |arg: &Value| trip.carried.iter().any(|it| it.0.next == *arg);
        let exit = &function.blocks[nest.latch(id)].terminator.edges()[1];
        let exit = exit.args.iter().all(is_carried).then(|| exit.clone());
        let (preheader, trip, lanes) = (nest.preheader(id), outlined.trip, narrow * tile.registers);
        (speed_up > 1.0).then_some(Self {
            preheader,
            header,
            bound,
            exit,
            trip,
            body,
            lanes,
            narrow,
            speed_up,
            hazards,
        })
    }

    fn emit(&self, function: &mut Function, setting: Setting) {
        let mut onward = edge_to_mut(function, self.preheader, self.header).clone();
        let mut b = Builder::new(function, self.preheader);
        let (zero, before_last) = (b.int(Type::I64, 0), self.bound.trips_before_last(&mut b));
        let mut trips = b.binary_imm(BinOp::Add, before_last, self.exit.is_some().into());
        let (is_short, start) =
            (b.compare_imm(Cond::ULt, trips, FEWEST_MASKED), b.function.add_block());
        b.branch(is_short, onward.clone(), start);
        b.block = start;
        let shares = self.trip.carried.iter().map(|(it, change)| match *change {
            Change::Fold(op) => Some(self.empty_shares(&mut b, op, it.param)),
            _ => None,
        });
        let shares: Vec<Option<Value>> = shares.collect();
        let mut args = vec![zero; ITEM + 1];
        args.extend(shares.iter().flatten().chain(&self.trip.inputs));

        let all = trips;
        for hazard in &self.hazards {
            let is_near = hazard.is_near(&mut b, (&self.trip.function, &args), all, self.lanes);
            trips = b.select(is_near, zero, trips);
        }
        let mut wide = b.binary_imm(BinOp::And, trips, -i64::from(self.lanes));

        let [each, after] = [(); 2].map(|()| b.function.add_block());
        args[ALONG] = b.function.add_param(each, Type::I64);
        let any = b.compare_imm(Cond::Ne, wide, 0);
        b.branch(any, Edge::new(each, &[zero]), after);
        b.block = each;
        self.body.emit(&mut b, setting, self.lanes, std::slice::from_ref(&args), None);
        let next = b.binary_imm(BinOp::Add, args[ALONG], self.lanes.into());
        let more = b.compare(Cond::ULt, next, wide);
        b.branch(more, Edge::new(each, &[next]), after);

        b.block = after;
        if setting.machine.has_masked_loads(Scalar::I32) {
            wide = self.emit_rest(&mut b, setting, args, wide, trips);
        }
        for ((arg, (_, change)), shares) in
            onward.args.iter_mut().zip(&self.trip.carried).zip(shares)
        {
            *arg = match (*change, shares) {
                (Change::Fold(op), Some(shares)) => {
                    let shares = b.load(b.ty(*arg).with_lanes(self.lanes), shares);
                    let total = b.reduce(op, shares);
                    b.binary(op, *arg, total)
                }
                (Change::Step(step), _) => after_trips(&mut b, *arg, step, wide),
                _ => unreachable!("the rest are folds, and every fold has its shares"),
            };
        }
        let Some(mut exit) = self.exit.clone() else { return b.jump(onward) };
        for arg in &mut exit.args {
            let index = self.trip.carried.iter().position(|it| it.0.next == *arg);
            *arg = onward.args[index.expect("the exit takes only what is carried")];
        }
        let [low, high] =
            self.bound.sides(after_trips(&mut b, self.bound.first, self.bound.step, wide));
        let (is_inside, is_first) =
            (b.compare(self.bound.cond, low, high), b.compare_imm(Cond::Eq, wide, 0));
        let goes_on = b.binary(BinOp::Or, is_inside, is_first);
        b.branch(goes_on, onward, exit);
    }

    /// Makes the trips from `done` up to `trips` under a mask, unless they are very few. Gives how
    /// many are done then.
    fn emit_rest(
        &self,
        b: &mut Builder,
        setting: Setting,
        mut args: Vec<Value>,
        done: Value,
        trips: Value,
    ) -> Value {
        let (lanes, [each, after]) = (self.narrow, [(); 2].map(|()| b.function.add_block()));
        let [first, reached] = [each, after].map(|block| b.function.add_param(block, Type::I64));
        b.function.blocks[each].unroll = Unroll::Never;
        let go_on = |b: &mut Builder, done| {
            let left = b.binary(BinOp::Sub, trips, done);
            let few = b.compare_imm(Cond::ULt, left, FEWEST_MASKED);
            b.branch(few, Edge::new(after, &[done]), Edge::new(each, &[done]));
        };
        go_on(b, done);
        b.block = each;
        let left = b.binary(BinOp::Sub, trips, first);
        let (taken, mask) = first_lanes(b, left, lanes);
        args[ALONG] = first;
        self.body.emit(b, setting, lanes, &[args], Some(mask));
        let next = b.binary(BinOp::Add, first, taken);
        go_on(b, next);
        b.block = after;
        reached
    }

    fn empty_shares(&self, b: &mut Builder, op: BinOp, like: Value) -> Value {
        let ty = b.ty(like).with_lanes(self.lanes);
        let (array, nothing) = (b.slot(ty), reduce::neutral(b, op, ty));
        b.store(array, nothing);
        array
    }
}

impl Bound {
    /// `None` unless the loop's only way out is such a test in its latch.
    fn of(function: &Function, nest: &Nest, id: Loop) -> Option<Self> {
        let Terminator::Branch(test, [again, _]) = &function.blocks[nest.latch(id)].terminator
        else {
            return None;
        };
        let (Op::Compare(cond), &[a, b]) = (function.op(*test), function.args(*test)) else {
            return None;
        };
        let is_only_exit =
            again.block == nest.loops[id].header && nest.exits(function, id).len() <= 1;
        let counter =
            nest.carried(function, id).into_iter().find(|it| [a, b].contains(&it.next))?;
        let step = outline::step(function, counter).filter(|step| step.checked_abs() > Some(0))?;
        let limit = if counter.next == a { b } else { a };
        if cond != Cond::Ne && (step > 0) != (counter.next == a) {
            return None;
        }
        (is_only_exit && cond != Cond::Eq).then_some(Self {
            first: counter.first,
            step,
            cond,
            limit,
        })
    }

    /// The operands of the test.
    fn sides(&self, counter: Value) -> [Value; 2] {
        if self.step > 0 { [counter, self.limit] } else { [self.limit, counter] }
    }

    /// About how many trips it makes, where constants tell.
    fn trips(&self, function: &Function) -> Option<i64> {
        function
            .signed(self.limit)?
            .checked_sub(function.signed(self.first)?)?
            .checked_div(self.step)
    }

    /// How many times the loop is sure to go back to its header.
    fn trips_before_last(&self, b: &mut Builder) -> Value {
        let is_strict = matches!(self.cond, Cond::SLt | Cond::ULt | Cond::Ne);
        let [low, high] = self.sides(self.first);
        let gap = b.binary(BinOp::Sub, high, low);
        let gap = b.binary_imm(BinOp::Sub, gap, is_strict.into());
        let gap = b.resize(Cast::ZExt, Scalar::I64, gap);
        let trips = b.binary_imm(BinOp::UDiv, gap, self.step.abs());
        let (starts_inside, none) = (b.compare(self.cond, low, high), b.int(Type::I64, 0));
        b.select(starts_inside, trips, none)
    }
}
