//! The built-in variables: where a work-item stands in its sub-group, work-group and launch.

use gantry_ir::{BinOp, Builder, Cast, Query, Result, Scalar, Type, Value, Wrap};
use spirv::BuiltIn;

use super::body::{Body, by_lane};

impl Body<'_, '_> {
    pub fn built_in(&mut self, built_in: BuiltIn, ty: Type) -> Result<Value> {
        let b = &mut self.b;
        let vector = |b: &mut Builder, query: fn(u8) -> Query| {
            by_lane(b, 3, |b, dimension| b.query(query(dimension)))
        };
        let value = match built_in {
            BuiltIn::GlobalInvocationId => vector(b, Query::GlobalId),
            BuiltIn::LocalInvocationId => vector(b, Query::LocalId),
            BuiltIn::WorkgroupId => vector(b, Query::GroupId),
            BuiltIn::GlobalOffset => vector(b, Query::GlobalOffset),
            BuiltIn::GlobalSize => vector(b, Query::GlobalSize),
            BuiltIn::WorkgroupSize => vector(b, Query::LocalSize),
            BuiltIn::EnqueuedWorkgroupSize => vector(b, Query::EnqueuedLocalSize),
            BuiltIn::NumWorkgroups => vector(b, Query::NumGroups),
            BuiltIn::WorkDim => b.query(Query::WorkDim),
            BuiltIn::LocalInvocationIndex => local_index(b),
            BuiltIn::GlobalLinearId => linear(b, Query::GlobalSize, |b, dimension| {
                let id = b.query(Query::GlobalId(dimension));
                let offset = b.query(Query::GlobalOffset(dimension));
                b.binary_with(BinOp::Sub, Wrap::NEVER, id, offset)
            }),
            BuiltIn::SubgroupMaxSize => b.query(Query::MaxSubGroupSize),
            BuiltIn::SubgroupLocalInvocationId => sub_group_lane(b),
            BuiltIn::SubgroupId => {
                let (index, size) = (local_index(b), b.query(Query::MaxSubGroupSize));
                b.binary(BinOp::UDiv, index, size)
            }
            BuiltIn::SubgroupSize => sub_group_size(b),
            BuiltIn::NumSubgroups => sub_group_count(b, Query::LocalSize),
            BuiltIn::NumEnqueuedSubgroups => sub_group_count(b, Query::EnqueuedLocalSize),
            BuiltIn::SubgroupEqMask
            | BuiltIn::SubgroupGeMask
            | BuiltIn::SubgroupGtMask
            | BuiltIn::SubgroupLeMask
            | BuiltIn::SubgroupLtMask => {
                let mask = lane_mask(b, built_in);
                ballot_vector(b, mask)
            }
            _ => return Err(invalid!("OpenCL has no built-in variable {built_in:?}")),
        };
        if b.ty(value).lanes != ty.lanes || !ty.is_int() {
            return Err(invalid!("{built_in:?} has the wrong type"));
        }
        Ok(b.resize(Cast::ZExt, ty.scalar, value))
    }
}

/// The position of a point in a box, with dimension 0 changing fastest.
pub fn linear(
    b: &mut Builder<'_>,
    size: fn(u8) -> Query,
    mut coordinate: impl FnMut(&mut Builder<'_>, u8) -> Value,
) -> Value {
    let outermost = coordinate(b, 2);
    [1, 0].into_iter().fold(outermost, |outer, dimension| {
        let (size, inner) = (b.query(size(dimension)), coordinate(b, dimension));
        let start = b.binary_with(BinOp::Mul, Wrap::NEVER, outer, size);
        b.binary_with(BinOp::Add, Wrap::NEVER, start, inner)
    })
}

pub fn local_index(b: &mut Builder<'_>) -> Value {
    linear(b, Query::LocalSize, |b, dimension| b.query(Query::LocalId(dimension)))
}

pub fn volume(b: &mut Builder<'_>, size: fn(u8) -> Query) -> Value {
    let [x, y, z] = [0, 1, 2].map(|dimension| b.query(size(dimension)));
    let area = b.binary_with(BinOp::Mul, Wrap::NEVER, x, y);
    b.binary_with(BinOp::Mul, Wrap::NEVER, area, z)
}

/// The item's `i32` index within its sub-group.
pub fn sub_group_lane(b: &mut Builder<'_>) -> Value {
    let (index, size) = (local_index(b), b.query(Query::MaxSubGroupSize));
    let last = b.binary_imm(BinOp::Sub, size, 1);
    let lane = b.binary(BinOp::And, index, last);
    b.convert(Cast::Trunc, Scalar::I32, lane)
}

/// The last sub-group of a work-group may be short.
fn sub_group_size(b: &mut Builder<'_>) -> Value {
    let (index, size) = (local_index(b), b.query(Query::MaxSubGroupSize));
    let last = b.binary_imm(BinOp::Sub, size, 1);
    let high_bits = b.not(last);
    let (start, items) = (b.binary(BinOp::And, index, high_bits), volume(b, Query::LocalSize));
    let left = b.binary(BinOp::Sub, items, start);
    b.binary(BinOp::UMin, left, size)
}

fn sub_group_count(b: &mut Builder<'_>, group_size: fn(u8) -> Query) -> Value {
    let (items, size) = (volume(b, group_size), b.query(Query::MaxSubGroupSize));
    let last_item = b.binary_imm(BinOp::Sub, items, 1);
    let last = b.binary(BinOp::UDiv, last_item, size);
    b.binary_imm(BinOp::Add, last, 1)
}

/// An `i32` with a bit for each item of this sub-group.
fn sub_group_mask(b: &mut Builder<'_>) -> Value {
    let (one, size) = (b.int(Type::I64, 1), sub_group_size(b));
    let past = b.binary(BinOp::Shl, one, size);
    let mask = b.binary(BinOp::Sub, past, one);
    b.convert(Cast::Trunc, Scalar::I32, mask)
}

/// An `i32` with a bit for each item of the sub-group that stands in this `relation` to this one.
pub fn lane_mask(b: &mut Builder<'_>, relation: BuiltIn) -> Value {
    let (one, lane) = (b.int(Type::I32, 1), sub_group_lane(b));
    let own = b.binary(BinOp::Shl, one, lane);
    let below = b.binary(BinOp::Sub, own, one);
    let others = match relation {
        BuiltIn::SubgroupEqMask => return own,
        BuiltIn::SubgroupLtMask => return below,
        BuiltIn::SubgroupLeMask => return b.binary(BinOp::Or, below, own),
        BuiltIn::SubgroupGeMask => below,
        _ => b.binary(BinOp::Or, below, own),
    };
    let all = sub_group_mask(b);
    b.binary(BinOp::Xor, all, others)
}

/// A mask of items as the four words that SPIR-V keeps it in.
pub fn ballot_vector(b: &mut Builder<'_>, mask: Value) -> Value {
    let zero = b.int(Type::I32, 0);
    b.build(&[mask, zero, zero, zero])
}
