//! Chooses the order in which the items of a span are run.

use gantry_backend::Machine;
use gantry_ir::Function;

use super::Extent;
use super::lanes::along;
use crate::vectorize::{Estimate, Tile};

/// The first dimension is the one that programs lay out for, so the others must do this much better.
const OFF_AXIS: f32 = 1.5;

/// The items that go in lockstep where there are no groups: a page of 32-bit elements in all.
const LOCKSTEP_LINE: [u64; 2] = [1024, 1];
const LOCKSTEP_BOX: [u64; 2] = [64, 16];
/// An item with vectors of its own is as wide as several.
const LOCKSTEP_BOX_OF_VECTORS: [u64; 2] = [8, 8];

#[derive(Clone, Copy)]
pub struct Traversal {
    /// Whether a span is a box of groups, and not of global ids.
    pub by_groups: bool,
    pub axes: Axes,
    /// The work-item loops along the lanes and across the rows.
    pub extents: [Extent; 2],
    /// In a span of ids, the sides of the boxes of items that pass barriers together.
    pub lockstep: Option<[u64; 3]>,
    /// A span is run in [blocks](super::blocking) of this many ids, unless it is `u64::MAX`.
    pub block_width: u64,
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
    pub(super) fn along(dim: u8) -> Self {
        Self::Nested([[0, 1, 2], [1, 0, 2], [2, 1, 0]][usize::from(dim)])
    }
}

/// The dimensions whose work-item loops, of these `lengths`, fill the lanes as well as any.
pub fn long_dimensions(lengths: [u64; 3], machine: Machine) -> Vec<u8> {
    let enough = lengths.into_iter().max().unwrap_or(1).min(machine.lanes().into());
    (0..3).filter(|&dim| lengths[usize::from(dim)] >= enough).collect()
}

/// The time of a prepared kernel with each of `dims` in the lanes, the least first.
pub fn rank_axes(kernel: &Function, dims: &[u8], machine: Machine) -> Vec<(u8, f32)> {
    let timed = |&dim: &u8| {
        let estimate = Estimate::new(kernel, &along(kernel, dim), machine);
        let time = estimate.in_lanes(machine.lanes(), Tile { registers: 2, rows: 1 });
        (dim, if dim == 0 { time } else { time * OFF_AXIS })
    };
    let mut ranked: Vec<_> = dims.iter().map(timed).collect();
    ranked.sort_by(|a, b| a.1.total_cmp(&b.1));
    ranked
}

impl Traversal {
    /// `extents` are those of the three dimensions.
    pub(super) fn new(by_groups: bool, axes: Axes, extents: [Extent; 3]) -> Self {
        let extents = match axes {
            Axes::Nested([along, rows, _]) => [along, rows].map(|dim| extents[usize::from(dim)]),
            Axes::Linear => {
                let typical = extents.iter().map(|extent| extent.typical).product();
                let granule = extents.iter().map(|extent| extent.granule).product();
                [Extent { typical, granule }, Extent { typical: 1, granule: 1 }]
            }
        };
        Self { by_groups, axes, extents, lockstep: None, block_width: u64::MAX }
    }

    pub(super) fn in_lockstep(self, items_in_lanes: bool) -> Self {
        let Axes::Nested([along, across, _]) = self.axes else { return self };
        let mut sides = [1; 3];
        [sides[usize::from(along)], sides[usize::from(across)]] = match items_in_lanes {
            _ if self.extents[1].typical == 1 => LOCKSTEP_LINE,
            true => LOCKSTEP_BOX,
            false => LOCKSTEP_BOX_OF_VECTORS,
        };
        Self { lockstep: Some(sides), ..self.cut(sides) }
    }

    pub(super) fn in_blocks(self, width: u64) -> Self {
        Self { block_width: width, ..self.cut([width, u64::MAX, u64::MAX]) }
    }

    fn cut(mut self, sides: [u64; 3]) -> Self {
        if let (Axes::Nested(dims), false) = (self.axes, self.by_groups) {
            self.extents =
                [0, 1].map(|axis| self.extents[axis].cut(sides[usize::from(dims[axis])]));
        }
        self
    }
}
