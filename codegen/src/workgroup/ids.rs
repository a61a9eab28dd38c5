//! Makes the ids of a work-item the parameters of its function.

use gantry_ir::{BinOp, Builder, Cast, Function, Op, Query, Type, Value};

use super::{Config, Rewritten, rewrite};
use crate::plan::Axes;
use crate::vectorize::{ALONG, ROW};

/// After the vectoriser's three, an item function has these parameters: the id along the third
/// axis, and for each dimension the group's id, first global id and size.
pub(super) const OUTER: usize = 3;
pub(super) const GROUP_ID: usize = 4;
pub(super) const GROUP_START: usize = 7;
pub(super) const GROUP_SIZE: usize = 10;
pub(super) const PARAMS: usize = 13;

pub(super) fn bind(kernel: &mut Function, config: &Config) {
    let params: Vec<Value> =
        (0..PARAMS).map(|_| kernel.add_param(kernel.entry, Type::I64)).collect();
    let position = |b: &mut Builder, dim: u8| match config.traversal.axes {
        Axes::Nested(dims) => {
            let axis = dims.iter().position(|&d| d == dim).unwrap_or_default();
            params[[ALONG, ROW, OUTER][axis]]
        }
        Axes::Linear => local_id_from_linear(b, config, &params, dim),
    };
    rewrite(kernel, |b, value| {
        let Op::Query(query) = b.function.op(value) else { return Rewritten::Kept };
        Rewritten::Replaced(match query {
            Query::GlobalId(dim)
                if config.traversal.by_groups || config.traversal.lockstep.is_some() =>
            {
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
