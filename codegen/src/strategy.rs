//! The choices that are made once for a whole kernel, before it is cut into regions.

use gantry_ir::{Cast, EntitySet, FuncId, Function, Module, Op, Query, Space};

use crate::divergence::{self, Divergence, Shape};
use crate::vectorize::{Estimate, Extent, FEWEST_LANES};
use crate::workgroup::Axes;
use crate::{ArgumentKind, Kernel, Specialization, Style};

/// Each block that lanes wait for holds a mask and values meanwhile, so the cost of compiling and
/// of running grows with the square of their number.
const MAX_AWAITED: usize = 48;

/// A kernel that fills the registers with its own vectors is best left one item at a time. So is
/// one whose items could part in very many ways.
pub fn choose_style(
    function: &Function,
    asked: Style,
    kernel: &Kernel,
    register_lanes: u8,
) -> Style {
    if !kernel.traits.uses_sub_groups && is_too_branched(function) {
        return Style::Scalar;
    }
    let register_bytes = 4 * u32::from(register_lanes);
    let has_wide_vectors =
        || function.values.values().any(|inst| inst.ty.bytes() >= register_bytes);
    let asked = if matches!(asked, Style::Lockstep(_)) { Style::Estimated } else { asked };
    if asked != Style::Estimated || kernel.traits.uses_sub_groups || !has_wide_vectors() {
        return asked;
    }
    if source_vector_work(function, register_bytes) >= 60 { Style::Scalar } else { asked }
}

/// Whether the source's vectors do little but hold scalars, which are then better kept apart.
pub fn only_carries_vectors(function: &Function) -> bool {
    let takes_apart = |value| matches!(function.op(value), Op::Extract(_));
    function.insts().any(takes_apart) && source_vector_work(function, 0) < 25
}

fn source_vector_work(function: &Function, least_bytes: u32) -> u64 {
    let mut function = function.clone();
    divergence::prepare(&mut function);
    let divergence = Divergence::new(&function, |_| None);
    Estimate { function: &function, divergence: &divergence }.source_vector_work(least_bytes)
}

fn is_too_branched(function: &Function) -> bool {
    function.blocks.len() > MAX_AWAITED && {
        let mut function = function.clone();
        divergence::prepare(&mut function);
        divergence::Order::new(&function).most_awaited(&function) > MAX_AWAITED
    }
}

pub fn choose_axes(
    function: &Function,
    kernel: &Kernel,
    assumed: &Specialization,
    style: Option<Style>,
    register_lanes: u8,
) -> (Axes, [Extent; 2]) {
    let extents = assumed.extents(&kernel.info);
    let lengths = extents.map(|extent| extent.typical);
    let is_short =
        |axes| matches!(axes, Axes::Nested([dim, ..]) if lengths[usize::from(dim)] < FEWEST_LANES);
    let axes = match style {
        _ if kernel.traits.uses_sub_groups => {
            let has_rows = assumed.has_rows_of(kernel.info.sub_group_size().into(), &kernel.info);
            if has_rows { Axes::NATURAL } else { Axes::Linear }
        }
        None | Some(Style::Scalar) => Axes::NATURAL,
        Some(_) => match Axes::cheapest(function, lengths, register_lanes) {
            axes if is_short(axes) && assumed.by_groups && lengths.iter().product::<u64>() >= 8 => {
                Axes::Linear
            }
            axes => axes,
        },
    };
    match axes {
        Axes::Nested([along, rows, _]) => {
            (axes, [along, rows].map(|dim| extents[usize::from(dim)]))
        }
        Axes::Linear => {
            let granule = extents.iter().map(|extent| extent.granule).product();
            (
                axes,
                [
                    Extent { typical: lengths.iter().product(), granule },
                    Extent { typical: 1, granule: 1 },
                ],
            )
        }
    }
}

/// Whether every global pointer comes from a buffer or image argument, whose size the launch knows.
pub fn reaches_only_arguments(function: &Function, kernel: &Kernel) -> bool {
    let is_object = |offset: u32| {
        let mut arguments = kernel.info.arguments.iter();
        arguments.any(|a| {
            a.kind != ArgumentKind::Value && (a.offset..a.offset + a.size).contains(&offset)
        })
    };
    let may_be_global =
        |value| !matches!(function.ty(value).space(), None | Some(Space::Local | Space::Private));
    function.insts().filter(|&value| may_be_global(value)).all(|value| match function.op(value) {
        Op::Argument(offset) => is_object(offset),
        Op::Convert(Cast::Bitcast) => function.ty(function.args(value)[0]).is_ptr(),
        Op::Load(_) | Op::Call(_) | Op::CallIndirect => false,
        _ => true,
    })
}

/// How many ids wide the columns are that a box of groups or items is run in.
pub fn column_width(
    function: &Function,
    kernel: &Kernel,
    by_groups: bool,
    style: Option<Style>,
    extents: [Extent; 2],
) -> u64 {
    let is_flat = !function
        .values
        .values()
        .any(|inst| matches!(inst.op, Op::Query(Query::GroupId(1) | Query::GlobalId(1))));
    let may_gain = by_groups || extents[1].typical > 1;
    if style.is_none() || is_flat || !may_gain {
        return u64::MAX;
    }
    let mut function = function.clone();
    divergence::prepare(&mut function);
    let moving = |along: u8| {
        Divergence::new(&function, |value| match function.op(value) {
            Op::Query(Query::GlobalId(dim) | Query::GroupId(dim)) if dim == along => {
                Some(Shape::strided(1))
            }
            Op::Query(Query::GlobalId(_)) => Some(Shape::UNIFORM.in_rows(true)),
            _ => None,
        })
    };
    let across = moving(0);
    let estimate = Estimate { function: &function, divergence: &across };
    if by_groups {
        // A missed store costs more than a missed load, so a transposition follows its stores.
        let down = || Estimate { divergence: &moving(1), ..estimate }.has_near_stores();
        return if !estimate.has_near_stores() && down() { 1 } else { u64::MAX };
    }
    // A transposition uses the cache lines of its scattered side again in the next rows.
    if !kernel.has_loops() {
        let is_crosswise = Estimate { divergence: &moving(1), ..estimate }.is_nearer_than(&across);
        return if is_crosswise { 16 } else { u64::MAX };
    }
    // Rows that loop over the same data, as in a matrix product, then find it in the cache.
    let shares = across.order.loops.ids().len() > 0 && estimate.shared_loads() >= 40;
    match style {
        _ if !shares => u64::MAX,
        Some(Style::Scalar) => 8,
        _ => 32,
    }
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

/// Whether the items cannot or are not to fill the lanes, which leaves those to their loops.
pub fn prefers_inner_loops(kernel: &Kernel, style: Style, extents: [Extent; 2]) -> bool {
    (style == Style::Scalar || extents[0].typical < FEWEST_LANES)
        && kernel.has_loops()
        && !kernel.traits.uses_sub_groups
}

/// The box of items that keep step with each other in a kernel that has no use for its groups.
pub fn squad(axes: Axes, extents: [Extent; 2], style: Option<Style>) -> [u64; 3] {
    let (along, rows) = match style {
        _ if extents[1].typical == 1 => (1024, 1),
        // An item with vectors of its own is as wide as several.
        Some(Style::Scalar) => (8, 8),
        _ => (64, 16),
    };
    let mut sides = [1; 3];
    if let Axes::Nested([first, second, _]) = axes {
        (sides[usize::from(first)], sides[usize::from(second)]) = (along, rows);
    }
    sides
}
