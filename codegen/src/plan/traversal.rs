//! Chooses the order in which the items of a span are run.

use gantry_backend::Machine;
use gantry_ir::analysis::divergence::{self, Divergence, Shape};
use gantry_ir::{Function, Op, Query};

use super::{Columns, Extent, Specialization, Style};
use crate::kernel::Kernel;
use crate::vectorize::{Estimate, FEWEST_LANES};

#[derive(Clone, Copy)]
pub struct Traversal {
    /// Whether a span is a box of groups, and not of global ids.
    pub by_groups: bool,
    pub axes: Axes,
    /// The work-item loops along the lanes and across the rows.
    pub extents: [Extent; 2],
    /// In a span of ids, the sides of the boxes of items that pass barriers together.
    pub squad: Option<[u64; 3]>,
    /// A span is run in columns of this many ids, so that its rows find shared data in the cache.
    pub column_width: u64,
}

/// How the three work-item loops cover the dimensions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axes {
    /// The dimension along the lanes, the one across the rows, and the outer one.
    Nested([u8; 3]),
    /// One loop over the linear local id.
    Linear,
}

impl Axes {
    const NATURAL: Self = Self::Nested([0, 1, 2]);

    /// The nesting that makes `kernel`'s accesses cheapest, among those whose lanes are filled by
    /// loops of these `lengths`.
    fn cheapest(kernel: &Function, lengths: [u64; 3], machine: Machine) -> Self {
        let lanes = machine.lanes();
        let enough = lengths.into_iter().max().unwrap_or(1).min(lanes.into());
        let candidates: Vec<u8> =
            (0..3).filter(|&dim| lengths[usize::from(dim)] >= enough).collect();
        let along = if candidates.len() > 1 && enough > 1 {
            let kernel = divergence::prepared(kernel);
            let cost = |dim: u8| {
                let divergence = Divergence::new(&kernel, |value| match kernel.op(value) {
                    Op::Query(Query::GlobalId(d) | Query::LocalId(d)) if d == dim => {
                        Some(Shape::strided(1))
                    }
                    Op::SlotAddr(_) => Some(Shape::strided(4)),
                    _ => None,
                });
                let cost =
                    Estimate { function: &kernel, divergence: &divergence, machine }.vector(lanes);
                // The first dimension is the one that programs lay out for: others must do better.
                if dim == 0 { cost * 2 } else { cost * 3 }
            };
            candidates.iter().copied().min_by_key(|&dim| cost(dim))
        } else {
            candidates.first().copied()
        };
        Self::Nested(match along {
            Some(1) => [1, 0, 2],
            Some(2) => [2, 1, 0],
            _ => [0, 1, 2],
        })
    }
}

/// What the choice rests on.
pub struct Situation<'a> {
    /// The code of one item.
    pub function: &'a Function,
    pub kernel: &'a Kernel,
    pub assumed: &'a Specialization,
    pub by_groups: bool,
    /// `None` for baseline code.
    pub style: Option<Style>,
    pub columns: Columns,
    /// An item may wait for an earlier one, so they keep the order of their ids.
    pub may_wait: bool,
}

impl Situation<'_> {
    pub fn choose(&self) -> Traversal {
        let by_groups = self.by_groups;
        let (axes, mut extents) = self.axes();
        let squad =
            (self.columns == Columns::InLockstep && !by_groups).then(|| self.squad(axes, extents));
        let column_width = if squad.is_some() { u64::MAX } else { self.column_width(extents) };
        if let (Axes::Nested(dims), false) = (axes, by_groups) {
            let sides = squad.unwrap_or([column_width, u64::MAX, u64::MAX]);
            extents = [0, 1].map(|axis| extents[axis].cut(sides[usize::from(dims[axis])]));
        }
        Traversal { by_groups, axes, extents, squad, column_width }
    }

    fn axes(&self) -> (Axes, [Extent; 2]) {
        let Self { function, kernel, assumed, by_groups, style, .. } = *self;
        let extents = assumed.extents(&kernel.info, by_groups);
        let lengths = extents.map(|extent| extent.typical);
        let is_short = |axes| matches!(axes, Axes::Nested([dim, ..]) if lengths[usize::from(dim)] < FEWEST_LANES);
        let axes = match style {
            _ if kernel.traits.uses_sub_groups => {
                let has_rows =
                    assumed.has_rows_of(kernel.info.sub_group_size().into(), &kernel.info);
                if has_rows { Axes::NATURAL } else { Axes::Linear }
            }
            None | Some(Style::Scalar) => Axes::NATURAL,
            Some(_) if self.may_wait => Axes::NATURAL,
            Some(_) => match Axes::cheapest(function, lengths, assumed.machine) {
                axes if is_short(axes) && by_groups && lengths.iter().product::<u64>() >= 8 => {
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

    fn column_width(&self, extents: [Extent; 2]) -> u64 {
        let Self { function, kernel, by_groups, style, .. } = *self;
        let is_flat = !function
            .values
            .values()
            .any(|inst| matches!(inst.op, Op::Query(Query::GroupId(1) | Query::GlobalId(1))));
        let may_gain = by_groups || extents[1].typical > 1;
        if style.is_none() || self.may_wait || is_flat || !may_gain {
            return u64::MAX;
        }
        let function = divergence::prepared(function);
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
        let estimate =
            Estimate { function: &function, divergence: &across, machine: self.assumed.machine };
        if by_groups {
            // A missed store costs more than a missed load, so a transposition follows its stores.
            let down = || Estimate { divergence: &moving(1), ..estimate }.has_near_stores();
            return if !estimate.has_near_stores() && down() { 1 } else { u64::MAX };
        }
        // A transposition uses the cache lines of its scattered side again in the next rows.
        if !kernel.has_loops() {
            let is_crosswise =
                Estimate { divergence: &moving(1), ..estimate }.is_nearer_than(&across);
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

    fn squad(&self, axes: Axes, extents: [Extent; 2]) -> [u64; 3] {
        let (along, rows) = match self.style {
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
}
