//! Makes the ids of a work-item the parameters of its function, and chooses which of them runs
//! along the lanes.

use gantry_ir::{BinOp, Builder, Cast, Function, Home, Module, Op, Query, Space, Type, Value};

use super::{Config, Rewritten, rewrite};
use crate::divergence::{self, Divergence, Shape};
use crate::partition::Grouping;
use crate::vectorize::{ALONG, Estimate, ROW};

/// After the vectoriser's three, an item function has these parameters: the id along the third
/// axis, and for each dimension the group's id, first global id and size.
pub(super) const OUTER: usize = 3;
pub(super) const GROUP_ID: usize = 4;
pub(super) const GROUP_START: usize = 7;
pub(super) const GROUP_SIZE: usize = 10;
pub(super) const PARAMS: usize = 13;

/// What a kernel can observe of how it is run, whatever the launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Traits {
    pub grouping: Grouping,
    pub has_barriers: bool,
    pub uses_sub_groups: bool,
}

impl Traits {
    pub fn of(module: &Module) -> Self {
        let mut traits =
            Self { grouping: Grouping::Unseen, has_barriers: false, uses_sub_groups: false };
        for inst in module.functions.values().flat_map(|function| function.values.values()) {
            traits.has_barriers |= inst.op == Op::Barrier;
            traits.uses_sub_groups |= inst.op.is_convergent() && inst.op != Op::Barrier;
            traits.grouping = traits.grouping.max(match inst.op {
                Op::Query(Query::LocalId(_) | Query::GroupId(_) | Query::LocalSize(_)) => {
                    Grouping::Numbered
                }
                Op::GlobalAddr(global) if module.globals[global].home == Home::Group => {
                    Grouping::Shared
                }
                Op::Argument(_) if inst.ty.space() == Some(Space::Local) => Grouping::Shared,
                op if op.is_convergent() => Grouping::Shared,
                _ => Grouping::Unseen,
            });
        }
        traits
    }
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
    pub const NATURAL: Self = Self::Nested([0, 1, 2]);

    /// The nesting that makes `kernel`'s accesses cheapest, among those whose lanes are filled by
    /// loops of these `lengths`.
    pub fn cheapest(kernel: &Function, lengths: [u64; 3], lanes: u8) -> Self {
        let enough = lengths.into_iter().max().unwrap_or(1).min(lanes.into());
        let candidates: Vec<u8> =
            (0..3).filter(|&dim| lengths[usize::from(dim)] >= enough).collect();
        let along = if candidates.len() > 1 && enough > 1 {
            let mut kernel = kernel.clone();
            divergence::prepare(&mut kernel);
            let cost = |dim: u8| {
                let divergence = Divergence::new(&kernel, |value| match kernel.op(value) {
                    Op::Query(Query::GlobalId(d) | Query::LocalId(d)) if d == dim => {
                        Some(Shape::strided(1))
                    }
                    Op::SlotAddr(_) => Some(Shape::strided(4)),
                    _ => None,
                });
                let cost = Estimate { function: &kernel, divergence: &divergence }.vector(lanes);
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

pub(super) fn bind(kernel: &mut Function, config: &Config) {
    let params: Vec<Value> =
        (0..PARAMS).map(|_| kernel.add_param(kernel.entry, Type::I64)).collect();
    let position = |b: &mut Builder, dim: u8| match config.axes {
        Axes::Nested(dims) => {
            let axis = dims.iter().position(|&d| d == dim).unwrap_or_default();
            params[[ALONG, ROW, OUTER][axis]]
        }
        Axes::Linear => local_id_from_linear(b, config, &params, dim),
    };
    rewrite(kernel, |b, value| {
        let Op::Query(query) = b.function.op(value) else { return Rewritten::Kept };
        Rewritten::Replaced(match query {
            Query::GlobalId(dim) if config.by_groups || config.squad.is_some() => {
                let (start, id) = (params[GROUP_START + usize::from(dim)], position(b, dim));
                b.binary(BinOp::Add, start, id)
            }
            Query::GlobalId(dim) | Query::LocalId(dim) => position(b, dim),
            Query::GroupId(dim) => params[GROUP_ID + usize::from(dim)],
            Query::LocalSize(dim) => group_size(b, config, &params, dim),
            Query::MaxSubGroupSize => b.int(Type::I64, config.sub_group.into()),
            _ => return Rewritten::Kept,
        })
    });
}

/// The enqueued size is the better way to say it, because that may be a known constant.
fn group_size(b: &mut Builder, config: &Config, params: &[Value], dim: u8) -> Value {
    if config.uneven_groups {
        params[GROUP_SIZE + usize::from(dim)]
    } else {
        b.query(Query::EnqueuedLocalSize(dim))
    }
}

fn local_id_from_linear(b: &mut Builder, config: &Config, params: &[Value], dim: u8) -> Value {
    let narrow = |b: &mut Builder, wide| b.convert(Cast::Trunc, Type::I32.scalar, wide);
    let mut id = narrow(b, params[ALONG]);
    for lower in 0..=dim.min(1) {
        let size = group_size(b, config, params, lower);
        let size = narrow(b, size);
        id = b.binary(if lower < dim { BinOp::UDiv } else { BinOp::URem }, id, size);
    }
    b.convert(Cast::ZExt, Type::I64.scalar, id)
}
