//! The loops that run one region for a box of work-items.
//!
//! ```text
//! for outer, for each set of rows:
//!     end = where the guards say the row is over
//!     while x < end:
//!         run the fast version over the full chunks that pass its guards
//!         run the general version on one register's worth, under a mask, or on all the rest
//!         if the guards will not pass again
//! ```

use gantry_ir::{
    BinOp, Builder, Building, Cfg, Cond, Edge, Function, Terminator, Type, Unroll, Value, Wrap,
};

use super::Config;
use super::ids::OUTER;
use crate::opt::{Clones, Context};
use crate::plan::{Fast, RegionPlan, Request};
use crate::vectorize::{ALONG, Body, ITEM, ROW, Setting, first_lanes};

/// The numbers from `start` up to `end`. Unless it is said, there is at least one.
#[derive(Clone, Copy)]
pub(super) struct Range {
    pub start: Value,
    pub end: Value,
    /// There are no more than this many.
    pub longest: u64,
}

pub(super) struct ItemLoops<'a> {
    pub config: &'a Config<'a>,
    pub setting: Setting<'a>,
    pub most_items: u32,
    pub has_barriers: bool,
    pub context: Context<'a>,
}

/// One set of rows.
struct Rows<'a> {
    loops: &'a ItemLoops<'a>,
    /// The arguments of the first row, but for the position along it.
    args: Vec<Value>,
    ranges: [Range; 3],
}

impl ItemLoops<'_> {
    /// `ranges` are along the lanes, across the rows, and outer. Gives the items side by side.
    pub fn emit(
        &self,
        b: &mut Builder,
        item: &Function,
        args: Vec<Value>,
        ranges: [Range; 3],
    ) -> u32 {
        let config = self.config;
        let request = Request {
            setting: self.setting,
            context: self.context,
            waits: config.waits,
            schedule: config.planner.asked(),
            scalar: config.planner.scalar(),
            joined: config.planner.joined(),
            along: config.traversal.extents[0],
            rows: config.traversal.extents[1],
            most_items: self.most_items,
            sub_group: config.sub_group,
        };
        let plan = config.planner.region(item, &request);
        if let (Some(witness), Some(plan)) = (config.witness, &plan) {
            witness.region(item, &request, plan);
        }
        let fast = plan.as_ref().and_then(|plan| plan.fast.as_ref());
        let general = plan.as_ref().and_then(|plan| plan.general.as_ref());

        let mut rows = Rows { loops: self, args, ranges };
        count_up(b, ranges[2], 1u8, |b, outer| {
            count_up(b, ranges[1], fast.map_or(1, |fast| fast.rows), |b, row| {
                (rows.args[OUTER], rows.args[ROW]) = (outer, row);
                let mut along = ranges[0];
                let Some(plan) = plan.as_ref().filter(|plan| !plan.bounds.is_empty()) else {
                    return rows.run(b, item, fast, general, along);
                };
                let (first, count) = (rows.args_at(b, along.start, 0), length(b, along));
                let needed = plan.bounds.needed(b, &first, count);
                along.end = b.binary(BinOp::Add, along.start, needed);
                let any = b.compare_imm(Cond::Ne, needed, 0);
                b.when(any, |b| rows.run(b, item, fast, general, along));
            });
        });
        plan.as_ref().map_or(1, RegionPlan::items)
    }
}

impl Rows<'_> {
    fn run(
        &self,
        b: &mut Builder,
        item: &Function,
        fast: Option<&Fast>,
        general: Option<&(Body, u8)>,
        along: Range,
    ) {
        match (fast, general) {
            (None, None) => count_up(b, along, 1u8, |b, x| {
                let args = self.args_at(b, x, 0);
                splice(b, item, &args);
            }),
            (Some(fast), None) => self.run_fast(b, fast, along),
            (None, Some(general)) => self.run_general(b, general, along),
            (Some(fast), Some(general)) => self.run_both(b, fast, general, along),
        }
    }

    fn run_both(&self, b: &mut Builder, fast: &Fast, general: &(Body, u8), along: Range) {
        let [again, rest, done] = [(); 3].map(|()| b.function.add_block());
        let x = b.function.add_param(again, Type::I64);
        b.function.blocks[again].unroll = Unroll::Never;
        b.jump(Edge::new(again, &[along.start]));

        b.block = again;
        let rows: Vec<_> = (0..fast.rows).map(|row| self.args_at(b, x, row)).collect();
        let left = length(b, Range { start: x, ..along });
        let passing = fast.assumed.passing(b, &rows, left);
        let mut in_chunks = b.binary_imm(BinOp::And, passing, -i64::from(fast.lanes));
        let mut row_range = Range { start: self.args[ROW], ..self.ranges[1] };
        if fast.rows > 1 {
            let (rows_left, none) = (length(b, row_range), b.int(Type::I64, 0));
            let too_few = b.compare_imm(Cond::ULt, rows_left, fast.rows.into());
            in_chunks = b.select(too_few, none, in_chunks);
            let taken = b.binary_imm(BinOp::UMin, rows_left, fast.rows.into());
            row_range.end = b.binary(BinOp::Add, row_range.start, taken);
        }
        let stop = b.binary(BinOp::Add, x, in_chunks);
        let any = b.compare_imm(Cond::Ne, in_chunks, 0);
        b.when(any, |b| self.run_fast(b, fast, Range { start: x, end: stop, ..along }));
        let unfinished = b.compare(Cond::Ne, stop, along.end);
        b.branch(unfinished, rest, done);

        b.block = rest;
        if !fast.assumed.steady().is_empty() {
            // A period that ends with a chunk leaves nothing for the general version.
            let (is_whole, ragged) =
                (b.compare(Cond::Eq, passing, in_chunks), b.function.add_block());
            let goes_on = b.binary(BinOp::And, any, is_whole);
            b.branch(goes_on, Edge::new(again, &[stop]), ragged);
            b.block = ragged;
        }
        let (mut remainder, lanes) = (Range { start: stop, ..along }, general.1);
        let resumes = fast.assumed.may_pass_again();
        if resumes {
            let left = length(b, remainder);
            let taken = b.binary_imm(BinOp::UMin, left, lanes.into());
            remainder.end = b.binary(BinOp::Add, stop, taken);
            remainder.longest = lanes.into();
        }
        count_up(b, Range { longest: fast.rows.into(), ..row_range }, 1u8, |b, row| {
            let mut one = Rows { args: self.args.clone(), ..*self };
            one.args[ROW] = row;
            one.run_general(b, general, remainder);
        });
        if resumes {
            let unfinished = b.compare(Cond::Ne, remainder.end, along.end);
            b.branch(unfinished, Edge::new(again, &[remainder.end]), done);
        } else {
            b.jump(done);
        }
        b.block = done;
    }

    fn run_fast(&self, b: &mut Builder, fast: &Fast, along: Range) {
        count_up(b, along, fast.lanes, |b, x| {
            let mut rows: Vec<_> = (0..fast.rows).map(|row| self.args_at(b, x, row)).collect();
            for (row, args) in (0..).zip(&mut rows).filter(|_| !self.loops.has_barriers) {
                args[ITEM] = b.int(Type::I64, row * i64::from(fast.lanes));
            }
            fast.body.emit(b, self.loops.setting, fast.lanes, &rows, None);
        });
    }

    fn run_general(&self, b: &mut Builder, &(ref body, lanes): &(Body, u8), along: Range) {
        count_up(b, along, lanes, |b, x| {
            let left = length(b, Range { start: x, ..along });
            let (_, mask) = first_lanes(b, left, lanes);
            let args = self.args_at(b, x, 0);
            body.emit(b, self.loops.setting, lanes, &[args], Some(mask));
        });
    }

    /// The arguments of the item at `x` in the `row`th of these rows.
    fn args_at(&self, b: &mut Builder, x: Value, row: u8) -> Vec<Value> {
        let mut args = self.args.clone();
        args[ALONG] = x;
        args[ROW] = b.binary_imm(BinOp::Add, args[ROW], row.into());
        if self.loops.has_barriers {
            let mut item = args[OUTER];
            for (range, id) in [(self.ranges[1], args[ROW]), (self.ranges[0], x)] {
                item = b.binary_with(BinOp::Mul, Wrap::NEVER, item, range.end);
                item = b.binary_with(BinOp::Add, Wrap::NEVER, item, id);
            }
            args[ITEM] = item;
        }
        args
    }
}

fn length(b: &mut Builder, range: Range) -> Value {
    b.binary(BinOp::Sub, range.end, range.start)
}

/// Emits a loop over `range`. Ids are far enough from the top of their type not to wrap.
pub(super) fn count_up(
    b: &mut Builder,
    range: Range,
    step: impl Into<u64>,
    body: impl FnOnce(&mut Builder, Value),
) {
    let step = step.into();
    if range.longest <= step {
        return body(b, range.start);
    }
    let [header, after] = [(); 2].map(|()| b.function.add_block());
    let counter = b.function.add_param(header, Type::I64);
    b.jump(Edge::new(header, &[range.start]));
    b.block = header;
    body(b, counter);
    let step = b.int(Type::I64, step as i64);
    let next =
        b.binary_with(BinOp::Add, Wrap { no_signed: false, no_unsigned: true }, counter, step);
    let more = b.compare(Cond::ULt, next, range.end);
    b.branch(more, Edge::new(header, &[next]), after);
    b.block = after;
}

/// Appends a copy of `source` for these arguments, and leaves the builder after it.
pub(super) fn splice(b: &mut Builder, source: &Function, args: &[Value]) {
    let (cfg, mut clones) = (Cfg::new(source), Clones::importing(source));
    source.params().iter().zip(args).for_each(|(&param, &arg)| clones.bind(param, arg));
    clones.copy_blocks(b.function, cfg.order(), Some(b.block));
    b.block = b.function.add_block();
    for &block in cfg.order().iter().filter(|&&block| source.successors(block).next().is_none()) {
        b.function.blocks[clones.block(block)].terminator = Terminator::Jump(b.block.into());
    }
}
