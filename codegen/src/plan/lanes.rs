//! Weighs work-items in the lanes against one work-item's own vectors and loops, for a whole kernel.

use gantry_backend::Machine;
use gantry_ir::analysis::divergence::{self, Divergence, Order, Shape};
use gantry_ir::analysis::facts::Facts;
use gantry_ir::{
    Cfg, Dominators, EntitySet, FuncId, Function, Loops, Module, Op, Query, Space, Type,
};

use crate::vectorize::{Callees, Estimate, RECORD_BYTES, Tile, Trips, inner_loop_gains};

/// Each block that lanes wait for holds a mask and values meanwhile, so the cost of compiling and
/// of running grows with the square of their number.
const MAX_AWAITED: usize = 48;
/// Source vectors *are* a kernel's work if they have this share of its arithmetic, and merely carry
/// scalars if they have less than that.
const MOSTLY: f32 = 0.6;
const HARDLY: f32 = 0.25;
/// The work on source vectors with items in the lanes, which adds shuffles and spills.
const TRANSPOSED: f32 = 1.3;

/// How the ids of a [prepared](divergence::prepare) kernel differ with `dim` in the lanes.
pub fn along(kernel: &Function, dim: u8) -> Divergence {
    Divergence::new(kernel, |value| match kernel.op(value) {
        Op::Query(Query::GlobalId(it) | Query::LocalId(it)) if it == dim => Some(Shape::strided(1)),
        Op::SlotAddr(_) => Some(Shape::strided(1)),
        _ => None,
    })
}

/// The time in the best tile of one row.
fn in_lanes(estimate: &Estimate, machine: Machine) -> f32 {
    let time = |registers| estimate.in_lanes(machine.lanes(), Tile { registers, rows: 1 });
    time(1).min(time(2))
}

pub fn is_too_branched(kernel: &Function) -> bool {
    kernel.blocks.len() > MAX_AWAITED && {
        let kernel = divergence::prepared(kernel);
        Order::new(&kernel).most_awaited(&kernel) > MAX_AWAITED
    }
}

/// Whether some loop around another starts by comparing a value with a constant.
pub fn has_short_outer_loop(kernel: &Function) -> bool {
    let cfg = Cfg::new(kernel);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    loops.ids().filter(|&id| !loops[id].is_innermost).any(|id| {
        let test = kernel.blocks[loops[id].header].terminator.operand();
        test.is_some_and(|test| kernel.args(test).iter().any(|&arg| kernel.bits(arg).is_some()))
    })
}

/// What a kernel's own vectors are like, if they are most of its work.
pub struct SourceVectors {
    /// Most of the work is on vectors of at least this size.
    pub bytes: u32,
    /// The time with its items in the lanes, as a multiple of that for one at a time.
    pub items_time: f32,
}

/// Vectors that `are_loops` in the source come with a loop's share of scalar work on addresses.
pub fn source_vectors(
    kernel: &Function,
    machine: Machine,
    are_loops: bool,
) -> Option<SourceVectors> {
    let enough = if are_loops { HARDLY } else { MOSTLY };
    let widest = kernel.values.values().map(|inst| inst.ty.bytes()).max()?;
    let kernel = (widest >= RECORD_BYTES).then(|| divergence::prepared(kernel))?;
    let sizes = (RECORD_BYTES.ilog2()..=machine.isa.register_bytes.ilog2()).rev().map(|it| 1 << it);
    let bytes = sizes.into_iter().find(|&bytes| vector_share(&kernel, bytes) >= enough)?;
    let estimate = Estimate::new(&kernel, &along(&kernel, 0), machine);
    // All that items can do is to fill the rest of each register, and to hide latency.
    let filled = bytes as f32 / machine.isa.register_bytes as f32;
    let least = filled * estimate.busy_share() * TRANSPOSED;
    let items_time = least.max(in_lanes(&estimate, machine) / estimate.one_at_a_time());
    Some(SourceVectors { bytes, items_time })
}

/// How many items' vectors are to lie end to end, if most have so many `bytes`.
pub fn joined(kernel: &Function, machine: Machine, bytes: u32) -> u8 {
    // A lookup among the lanes of one item's would have to take them apart each time.
    if kernel.insts().any(|value| kernel.op(value) == Op::Permute) {
        return 1;
    }
    let most_lanes = kernel.values.values().map(|inst| inst.ty.lanes).max().unwrap_or(1);
    let fitting = u32::from(Type::MAX_LANES / most_lanes.next_power_of_two());
    (machine.isa.register_bytes / bytes).clamp(1, fitting) as u8
}

/// Whether the source's vectors do little but hold scalars, which are then better kept apart.
pub fn only_carries_vectors(kernel: &Function) -> bool {
    let takes_apart = |value| matches!(kernel.op(value), Op::Extract(_));
    kernel.insts().any(takes_apart) && vector_share(&divergence::prepared(kernel), 0) < HARDLY
}

/// The share of the arithmetic that is on source vectors of at least `bytes`.
fn vector_share(kernel: &Function, bytes: u32) -> f32 {
    let order = Order::new(kernel);
    let trips = Trips::new(kernel, &order);
    let (mut on_vectors, mut all) = (0.0, f32::MIN_POSITIVE);
    for &block in &order.blocks {
        for inst in kernel.blocks[block].insts.iter().map(|&value| &kernel.values[value]) {
            if matches!(inst.op, Op::Fma | Op::Binary(_) | Op::Unary(_) | Op::Permute) {
                let work = trips.runs(block) * f32::from(inst.ty.lanes);
                all += work;
                on_vectors +=
                    if inst.ty.is_vector() && inst.ty.bytes() >= bytes { work } else { 0.0 };
            }
        }
    }
    on_vectors / all
}

/// The time with the trips of the entry's inner loops in the lanes, as a multiple of that with its
/// items along `dim`. `None` if the items already gain about as much as lanes can.
pub fn against_items(
    module: &Module,
    facts: &Facts,
    machine: Machine,
    callees: &Callees,
    dim: u8,
) -> Option<f32> {
    let kernel = divergence::prepared(module.entry());
    let estimate = Estimate::with(&kernel, &along(&kernel, dim), machine, None, Some(callees));
    let items = in_lanes(&estimate, machine);
    if items * f32::from(machine.lanes() / 2) < estimate.one_at_a_time() {
        return None;
    }
    // A header has the same number in every copy.
    let pure = pure_functions(module);
    let gains = inner_loop_gains(&mut module.entry().clone(), facts, machine, &pure);
    Some(estimate.with_faster_loops(|header| gains.get(&header).copied().unwrap_or(1.0)) / items)
}

/// The functions whose calls depend on nothing but their arguments, and change nothing.
pub fn pure_functions(module: &Module) -> EntitySet<FuncId> {
    let is_self_contained = |function: &Function| {
        let is_own = |pointer| {
            matches!(function.ty(pointer).space(), Some(Space::Private | Space::Constant))
        };
        function.params().iter().all(|&param| !function.ty(param).is_ptr())
            && function.insts().all(|value| match function.op(value) {
                Op::Load(_) | Op::Store(_) => is_own(function.args(value)[0]),
                op => op.is_pure(),
            })
    };
    let mut pure = EntitySet::new();
    pure.extend(module.functions.iter().filter(|(_, f)| is_self_contained(f)).map(|(id, _)| id));
    pure
}
