//! Computes group and local ids from global ones, for a kernel that is run in tiles although it asks
//! for them.
//!
//! ```text
//! get_group_id(0) * 2 + get_local_id(0)   =>   get_global_id(0) - get_global_offset(0)
//! ```
//!
//! Groups of a few items would leave most lanes empty. Putting that sum back together is what keeps
//! its stride, and often leaves no use for groups of any size. Needs: even groups that share nothing.

use gantry_ir::analysis::facts::Facts;
use gantry_ir::edit::dce;
use gantry_ir::{BinOp, Builder, Cast, Function, Op, Query, Value};

use super::{Rewritten, rewrite};

pub fn rejoin_ids(function: &mut Function, facts: &Facts) {
    let bounds =
        |query| facts.queries.get(&query).map_or((0, u64::MAX), |it| (*it.start(), *it.end()));
    rewrite(function, |b, value| {
        let (Op::Binary(BinOp::Add), &[x, y]) = (b.function.op(value), b.function.args(value))
        else {
            return Rewritten::Kept;
        };
        let terms = [x, y].map(|term| multiple(b.function, term));
        let ([Some((Query::GroupId(dim), size)), Some((Query::LocalId(same), 1))]
        | [Some((Query::LocalId(same), 1)), Some((Query::GroupId(dim), size))]) = terms
        else {
            return Rewritten::Kept;
        };
        let is_small = bounds(Query::GlobalSize(dim)).1 <= i32::MAX as u64;
        if dim != same || !is_small || bounds(Query::LocalSize(dim)) != (size, size) {
            return Rewritten::Kept;
        }
        let index = index(b, dim);
        Rewritten::Replaced(b.resize(Cast::ZExt, b.ty(value).scalar, index))
    });
    dce(function);
}

pub fn dissolve_groups(function: &mut Function) {
    rewrite(function, |b, value| {
        let (op, dim) = match b.function.op(value) {
            Op::Query(Query::GroupId(dim)) => (BinOp::UDiv, dim),
            Op::Query(Query::LocalId(dim)) => (BinOp::URem, dim),
            Op::Query(Query::LocalSize(dim)) => {
                return Rewritten::Replaced(b.query(Query::EnqueuedLocalSize(dim)));
            }
            _ => return Rewritten::Kept,
        };
        let (index, size) = (index(b, dim), b.query(Query::EnqueuedLocalSize(dim)));
        Rewritten::Replaced(b.binary(op, index, size))
    });
}

fn index(b: &mut Builder, dim: u8) -> Value {
    let (id, offset) = (b.query(Query::GlobalId(dim)), b.query(Query::GlobalOffset(dim)));
    b.binary(BinOp::Sub, id, offset)
}

/// `value` as a query times a constant, in 32 bits or more.
fn multiple(function: &Function, mut value: Value) -> Option<(Query, u64)> {
    let mut factor = 1u64;
    while function.ty(value).bytes() >= 4 && function.ty(value).is_int() {
        let args = function.args(value);
        factor = factor.checked_mul(match function.op(value) {
            Op::Query(query) => return Some((query, factor)),
            Op::Convert(Cast::Trunc | Cast::ZExt | Cast::SExt) => 1,
            Op::Binary(BinOp::Mul) => function.bits(args[1])?,
            Op::Binary(BinOp::Shl) => 1 << function.bits(args[1]).filter(|&count| count < 32)?,
            _ => return None,
        })?;
        value = function.resolve(args[0]);
    }
    None
}
