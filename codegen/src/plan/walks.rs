//! Reshapes the loops in which work-items walk through arrays, for the sake of the caches.
//!
//! - *Down a column*, as in a loop that strides over the whole grid, neighbouring items share each
//!   cache line and page, but one item's next trip is far away. So the items go in **lockstep**: all
//!   of them do a strip of a few trips, and meet at a barrier before the next.
//! - *Along a row* of its own, an item's trips are neighbours, but every load is a gather. So a few
//!   trips are **unrolled**, and the vectoriser fetches their elements together.
//!
//! Needs: the code of one item, with its loops not yet rotated. Leaves: work for `unroll`.

use gantry_backend::Caches;
use gantry_ir::analysis::divergence::{self, Divergence, Shape, Trust};
use gantry_ir::edit::{Nest, has_cycles};
use gantry_ir::flow::homes;
use gantry_ir::{
    AtomicOp, Builder, Cond, Edge, Function, GlobalData, Home, Module, Op, Query, Space, Type,
    Value,
};

use super::{Specialization, Style};
use crate::kernel::Kernel;
use crate::opt::loops::{Counted, Move, Strips};
use crate::vectorize::RECORD_BYTES;

/// This many trips keep as many streams going as the prefetchers can follow.
const USUAL_STRIP: u8 = 4;
/// Fewer strips than this do not make up for the barriers.
const FEWEST_STRIPS: u8 = 4;
/// The most instructions that a row's trips are unrolled into.
const UNROLLED: usize = 256;

/// Whether a kernel has a loop down a column, and what was made of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Columns {
    #[default]
    None,
    Free,
    InLockstep,
}

/// A counted loop whose trips are worth cutting into strips.
struct Walk {
    counted: Counted,
    strip: u8,
    in_lockstep: bool,
    /// Whether every item starts from the same count.
    starts_alike: bool,
}

/// `chosen` is what the style of `assumed` came to for the lanes. Also tells whether anything changed.
pub fn reshape_walks(
    module: &mut Module,
    kernel: &Kernel,
    assumed: &Specialization,
    chosen: Style,
    may_wait: bool,
) -> (Columns, bool) {
    let function = module.entry_mut();
    if !has_cycles(function) || kernel.traits.uses_sub_groups {
        return (Columns::None, false);
    }
    divergence::prepare(function);
    let nest = Nest::new(function);
    let homes = homes(function, &nest.cfg);
    let counted = nest.loops.ids().filter_map(|id| Counted::new(function, &nest, &homes, id));
    let counted: Vec<_> =
        counted.filter(|it| moving_accesses(function, &nest, it).count() > 0).collect();
    if counted.is_empty() {
        return (Columns::None, false);
    }

    let may_pause =
        !may_wait && !function.insts().any(|value| matches!(function.op(value), Op::SlotAddr(_)));
    let divergence = Divergence::new(function, |value| match function.op(value) {
        Op::Query(Query::GlobalId(0) | Query::LocalId(0)) => Some(Shape::strided(1)),
        Op::Query(Query::GlobalId(_) | Query::LocalId(_)) => Some(Shape::UNIFORM.in_rows(true)),
        _ => None,
    });
    let mut survey = Survey {
        function,
        nest: &nest,
        divergence,
        asked: assumed.style,
        caches: assumed.machine.caches(),
        in_lanes: chosen != Style::Scalar,
        columns: Columns::None,
    };
    let mut walks = Vec::<Walk>::new();
    // Outer loops come last, and a loop is not copied once it has been changed inside.
    for counted in counted.into_iter().rev() {
        let header = nest.loops[counted.id].header;
        if !walks.iter().any(|walk| nest.loops.contains(walk.counted.id, header)) {
            walks.extend(survey.walk(counted, may_pause));
        }
    }
    let columns = survey.columns;
    walks.iter().for_each(|walk| cut_into_strips(module, &nest, walk));
    (columns, !walks.is_empty())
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
    asked: Style,
    caches: Caches,
    in_lanes: bool,
    columns: Columns,
}

impl Survey<'_> {
    fn walk(&mut self, counted: Counted, may_pause: bool) -> Option<Walk> {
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
        Some(Walk { counted, strip, in_lockstep: lockstep.is_some(), starts_alike })
    }

    /// The length of the strips, if the items should go in lockstep.
    fn down_column(&mut self, counted: &Counted) -> Option<u8> {
        let (function, nest) = (self.function, self.nest);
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
            let is_shared = (1..=self.caches.line_bytes).contains(&across.stride.unsigned_abs());
            is_shared.then_some(if let Move::By(bytes) = moves {
                bytes.unsigned_abs()
            } else {
                self.caches.far_bytes
            })
        });
        let stride = strides.max().filter(|&stride| stride >= self.caches.line_bytes)?;
        let trips = counted.trips_from_zero(function).map_or(u64::MAX, |trips| trips.max(0) as u64);
        let has_strips = |strip: u8| trips / u64::from(strip) >= FEWEST_STRIPS.into();
        if !has_strips(USUAL_STRIP) {
            return None;
        }
        let has_rows = || function.insts().any(|value| self.divergence.shape(value).per_row);
        let strip = match self.asked {
            Style::Lockstep(strip) => Some(strip).filter(|&strip| has_strips(strip)),
            // Rows that share a column are served better by a tile of registers.
            Style::Estimated | Style::Scalar if stride >= self.caches.far_bytes && !has_rows() => {
                (trips.saturating_mul(stride) > self.caches.private_bytes).then_some(USUAL_STRIP)
            }
            _ => None,
        };
        let found = if strip.is_some() { Columns::InLockstep } else { Columns::Free };
        self.columns = self.columns.max(found);
        strip
    }

    /// How many trips are to be unrolled, if any.
    fn along_row(&self, counted: &Counted) -> Option<u8> {
        let (function, data) = (self.function, &self.nest.loops[counted.id]);
        if !self.in_lanes || !data.is_innermost {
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

fn cut_into_strips(module: &mut Module, nest: &Nest, walk: &Walk) {
    let Module { functions, globals, .. } = module;
    let mut strips = Strips::new(&mut functions[Module::ENTRY], nest, &walk.counted);
    let barrier = |b: &mut Builder| _ = b.emit(Op::Barrier, Type::VOID, &[]);
    let own = strips.room(strips.first());
    if walk.starts_alike {
        let trips = strips.trips(own, walk.strip);
        if !walk.in_lockstep {
            return strips.finish(trips, walk.strip, |_| {});
        }
        barrier(&mut strips.b);
        return strips.finish(trips, walk.strip, barrier);
    }

    // The item with the least room decides, unless none can have enough for that to be worth asking.
    barrier(&mut strips.b);
    let ty = strips.b.ty(own);
    let zero = strips.b.int(ty, 0);
    let most = strips.room(zero);
    let most_trips = strips.trips(most, walk.strip);
    let b = &mut strips.b;
    let [ask, join] = [(); 2].map(|()| b.function.add_block());
    let least = b.function.add_param(join, ty);
    let enough = i64::from(walk.strip) * i64::from(FEWEST_STRIPS);
    let is_short = b.compare_imm(Cond::ULt, most_trips, enough);
    b.branch(is_short, Edge::new(join, &[zero]), ask);

    b.block = ask;
    let (space, home, size) = (Space::Local, Home::Group, ty.bytes().into());
    let cell = GlobalData { name: "room".into(), space, size, align: 8, home, contents: None };
    let cell = b.emit(Op::GlobalAddr(globals.push(cell)), Type::ptr(space), &[]);
    b.store(cell, most);
    barrier(b);
    b.emit(Op::Atomic(AtomicOp::UMin), ty, &[cell, own]);
    barrier(b);
    let agreed = b.load(ty, cell);
    b.jump(Edge::new(join, &[agreed]));

    b.block = join;
    let trips = strips.trips(least, walk.strip);
    strips.finish(trips, walk.strip, barrier);
}
