//! Cuts the rows of a span into blocks, so that what one row leaves in the cache serves the next.
//!
//! An access *reuses* its data if it moves along the row, and the next row touches the same cache
//! lines. That is lost if a row's footprint is larger than the cache. Narrow blocks cut short the
//! accesses that *stream* along the row, so they pay only where reuse is much of the traffic.

use gantry_backend::Caches;
use gantry_ir::analysis::divergence::{Divergence, Shape, Trust};
use gantry_ir::{Function, Op, Query, Space};

use crate::vectorize::Trips;

/// The guess for a loop whose count is not known: a block that is too narrow costs less than one
/// that is too wide.
const MANY_TRIPS: f32 = 1024.0;
/// Blocks are the first choice from this share of the traffic on.
const MUCH_REUSE: f32 = 0.4;
/// Rows that fit the cache at this width are left whole.
const WIDEST: u64 = 1024;

/// A load or store of global memory.
struct Access {
    is_store: bool,
    bytes: u64,
    /// The bytes from one item to the next along the row and across the rows, where that is known.
    strides: [Option<u64>; 2],
    /// How often one item makes it.
    count: f32,
}

pub struct Footprint {
    accesses: Vec<Access>,
    caches: Caches,
}

pub struct Blocks {
    /// In ids along the first dimension.
    pub width: u64,
    pub is_promising: bool,
}

impl Footprint {
    /// Needs a [prepared](gantry_ir::analysis::divergence::prepare) kernel.
    pub fn new(kernel: &Function, caches: Caches) -> Self {
        let moving = [0, 1].map(|dim| {
            Divergence::new(kernel, |value| match kernel.op(value) {
                Op::Query(Query::GlobalId(it) | Query::GroupId(it)) if it == dim => {
                    Some(Shape::strided(1))
                }
                _ => None,
            })
        });
        let order = &moving[0].order;
        let trips = Trips::new(kernel, order);
        let mut accesses = Vec::new();
        for &block in &order.blocks {
            let around = order.loops.around(block);
            let count = around.map(|id| trips.known(id).unwrap_or(MANY_TRIPS)).product();
            for &value in &kernel.blocks[block].insts {
                let (pointer, data) = match (kernel.op(value), kernel.args(value)) {
                    (Op::Load(_), &[pointer]) => (pointer, value),
                    (Op::Store(_), &[pointer, stored]) => (pointer, stored),
                    _ => continue,
                };
                let stride = |shape: Shape| {
                    (shape.trust != Trust::None).then_some(shape.stride.unsigned_abs())
                };
                if !kernel.ty(pointer).space().is_some_and(Space::is_scratch) {
                    let strides = moving.each_ref().map(|it| stride(it.shape(pointer)));
                    let bytes = kernel.ty(data).bytes().into();
                    accesses.push(Access { is_store: data != value, bytes, strides, count });
                }
            }
        }
        Self { accesses, caches }
    }

    /// For a span of ids, of which a block must have at least `narrowest`.
    pub fn blocks_of_items(&self, mut narrowest: u64) -> Option<Blocks> {
        let Caches { line_bytes, near_bytes, far_bytes, nearest_bytes, .. } = self.caches;
        let (mut reused, mut streamed) = (0.0, 0.0);
        for access in &self.accesses {
            // Lines that are far apart crowd into few sets, and so count as all that lies between.
            let along = access.strides[0].unwrap_or(far_bytes).min(far_bytes);
            let bytes = along.max(access.bytes) as f32 * access.count;
            match access.strides[1] {
                _ if along == 0 => {}
                Some(across) if across < line_bytes && (across > 0 || along < far_bytes) => {
                    reused += bytes;
                    narrowest = narrowest.max(near_bytes / along);
                }
                _ if along < near_bytes => streamed += bytes,
                _ => {}
            }
        }
        let fitting = ((nearest_bytes as f32 / reused) as u64).max(narrowest);
        let is_promising = reused >= MUCH_REUSE * (reused + streamed);
        (fitting < WIDEST).then(|| Blocks { width: 1 << fitting.ilog2(), is_promising })
    }

    /// For a span of groups. A missed store costs more than a missed load, so if only the next row
    /// of groups stores near this one, they go down the columns.
    pub fn blocks_of_groups(&self) -> Option<Blocks> {
        let stores_near = |dim: usize| {
            let is_near = |stride| (1..=self.caches.near_bytes).contains(&stride);
            self.accesses.iter().any(|it| it.is_store && it.strides[dim].is_some_and(is_near))
        };
        (!stores_near(0) && stores_near(1)).then_some(Blocks { width: 1, is_promising: true })
    }
}
