//! Builds the entry function: loops over the groups of a span, and in each the regions in turn.

use std::mem::offset_of;

use gantry_abi::Span;
use gantry_ir::{
    BinOp, Block, Builder, Cond, Function, Op, Query, SlotData, Space, Terminator, Type, Value,
    Wrap, ssa,
};
use rustc_hash::FxHashMap;

use super::ids::{GROUP_ID, GROUP_SIZE, GROUP_START, PARAMS};
use super::items::{ItemLoops, Range, count_up};
use super::regions::{Cell, Region};
use crate::plan::Axes;

/// The launch and the span.
pub(super) const PARAMS_OF_ENTRY: [Type; 2] = [Type::ptr(Space::Constant); 2];

/// Gives the entry, and the most items that it runs side by side.
pub(super) fn build(name: String, regions: Vec<Region>, loops: &ItemLoops) -> (Function, u32) {
    let mut function = Function::new(name, &PARAMS_OF_ENTRY, Type::VOID);
    let (entry, span) = (function.entry, function.params()[1]);
    let mut b = Builder::new(&mut function, entry);
    let ranges: [Range; 3] = std::array::from_fn(|dim| {
        let [start, end] = [offset_of!(Span, start), offset_of!(Span, end)].map(|field| {
            let at = b.ptr_offset(span, (field + 8 * dim) as i64);
            b.load(Type::I64, at)
        });
        let count =
            if loops.config.traversal.by_groups { Query::NumGroups } else { Query::GlobalSize };
        Range { start, end, longest: most(loops, count(dim as u8)) }
    });
    let args = vec![b.int(Type::I64, 0); PARAMS];
    let mut driver = Driver { loops, regions, cells: FxHashMap::default(), args, lanes: 1 };
    if loops.config.traversal.by_groups {
        driver.groups(&mut b, &ranges);
    } else if let Some(sides) = loops.config.traversal.lockstep {
        driver.boxes(&mut b, &ranges, sides);
    } else {
        driver.regions(&mut b, ranges);
    }
    b.terminate(Terminator::Return(None));
    ssa::construct(&mut function);
    (function, driver.lanes)
}

fn most(loops: &ItemLoops, query: Query) -> u64 {
    loops.config.facts.queries.get(&query).map_or(u64::MAX, |values| *values.end())
}

struct Driver<'a> {
    loops: &'a ItemLoops<'a>,
    regions: Vec<Region>,
    cells: FxHashMap<Cell, gantry_ir::Slot>,
    /// The arguments that every region takes.
    args: Vec<Value>,
    lanes: u32,
}

impl Driver<'_> {
    /// Loops over the last of `ranges`, and inside that over the others.
    fn groups(&mut self, b: &mut Builder, ranges: &[Range]) {
        let Some((&range, inner)) = ranges.split_last() else {
            return self.group(b, [0, 1, 2].map(|dim| most(self.loops, Query::LocalSize(dim))));
        };
        let dim = inner.len();
        count_up(b, range, 1u8, |b, id| {
            let mut size = b.query(Query::EnqueuedLocalSize(dim as u8));
            let before = b.binary_with(BinOp::Mul, Wrap::NEVER, id, size);
            if self.loops.config.uneven_groups {
                let all = b.query(Query::GlobalSize(dim as u8));
                let left = b.binary(BinOp::Sub, all, before);
                size = b.binary(BinOp::UMin, size, left);
            }
            let offset = b.query(Query::GlobalOffset(dim as u8));
            self.args[GROUP_ID + dim] = id;
            self.args[GROUP_START + dim] = b.binary(BinOp::Add, offset, before);
            self.args[GROUP_SIZE + dim] = size;
            self.groups(b, inner);
        });
    }

    /// Likewise over ranges of global ids, which are cut into boxes that stand in for groups.
    fn boxes(&mut self, b: &mut Builder, ranges: &[Range], sides: [u64; 3]) {
        let Some((&range, inner)) = ranges.split_last() else { return self.group(b, sides) };
        let dim = inner.len();
        count_up(b, range, sides[dim], |b, start| {
            let left = b.binary(BinOp::Sub, range.end, start);
            self.args[GROUP_START + dim] = start;
            self.args[GROUP_SIZE + dim] = match sides[dim] {
                1 => b.int(Type::I64, 1),
                side => b.binary_imm(BinOp::UMin, left, side as i64),
            };
            self.boxes(b, inner, sides);
        });
    }

    /// Runs the regions for the group in `args`, whose sides are at most `longest`.
    fn group(&mut self, b: &mut Builder, longest: [u64; 3]) {
        let start = b.int(Type::I64, 0);
        let side =
            |dim: usize| Range { start, end: self.args[GROUP_SIZE + dim], longest: longest[dim] };
        self.regions(b, std::array::from_fn(side));
    }

    /// Runs the regions for the items in `ranges`, one for each dimension.
    fn regions(&mut self, b: &mut Builder, ranges: [Range; 3]) {
        let ranges = match self.loops.config.traversal.axes {
            Axes::Nested(dims) => dims.map(|dim| ranges[usize::from(dim)]),
            Axes::Linear => {
                let area = b.binary(BinOp::Mul, ranges[0].end, ranges[1].end);
                let end = b.binary(BinOp::Mul, area, ranges[2].end);
                let longest = ranges.iter().map(|range| range.longest).product();
                let once = Range { end: b.int(Type::I64, 1), longest: 1, ..ranges[0] };
                [Range { end, longest, ..ranges[0] }, once, once]
            }
        };
        let regions = std::mem::take(&mut self.regions);
        let starts: Vec<Block> = regions.iter().map(|_| b.function.add_block()).collect();
        let done = b.function.add_block();
        b.jump(starts[0]);
        for (region, &start) in regions.iter().zip(&starts) {
            b.block = start;
            // What is left of the barrier: a group that waits for another must read memory anew.
            if self.loops.has_barriers && self.loops.config.waits.is_some() {
                b.emit(Op::GroupFence, Type::VOID, &[]);
            }
            self.region(b, region, ranges);
            let mut exits: Vec<Block> = region.exits.iter().map(|&exit| starts[exit]).collect();
            if region.writes.contains(&Cell::Exit) || exits.is_empty() {
                exits.push(done);
            }
            self.dispatch(b, &exits);
        }
        b.block = done;
    }

    fn region(&mut self, b: &mut Builder, region: &Region, ranges: [Range; 3]) {
        let mut args = self.args.clone();
        for &cell in &region.reads {
            let at = self.cell(b, cell);
            args.push(b.load(cell.stored_type(), at));
        }
        for &cell in &region.writes {
            let at = self.cell(b, cell);
            if cell == Cell::Exit {
                let none = b.int(Type::I32, region.exits.len() as i64);
                b.store(at, none);
            }
            args.push(at);
        }
        if region.runs_once {
            super::items::splice(b, &region.function, &args);
        } else {
            self.lanes = self.lanes.max(self.loops.emit(b, &region.function, args, ranges));
        }
    }

    /// Goes to the exit that the region named.
    fn dispatch(&mut self, b: &mut Builder, exits: &[Block]) {
        let (&last, others) = exits.split_last().expect("a region has somewhere to go");
        for (index, &exit) in others.iter().enumerate() {
            let at = self.cell(b, Cell::Exit);
            let taken = b.load(Type::I32, at);
            let (is_taken, next) =
                (b.compare_imm(Cond::Eq, taken, index as i64), b.function.add_block());
            b.branch(is_taken, exit, next);
            b.block = next;
        }
        b.jump(last);
    }

    /// A slot, which promotion turns into SSA values once all regions are in place.
    fn cell(&mut self, b: &mut Builder, cell: Cell) -> Value {
        let slot = *self.cells.entry(cell).or_insert_with(|| {
            let size = cell.stored_type().bytes().into();
            b.function.slots.push(SlotData { name: "".into(), size, align: 8 })
        });
        b.emit(Op::SlotAddr(slot), Type::ptr(Space::Private), &[])
    }
}
