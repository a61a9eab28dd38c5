//! The text form, for dumps and file tests.
//!
//! ```text
//! global0 = "table" constant size 4 align 4 program 0 bytes 01020304
//!
//! function "halve" -> void {
//!     slot0 = "buffer" size 16 align 4
//! b0(v0: *global, v1: i32):
//!     v2 = add.i32[nsw] v1, 1
//!     v3 = slt.i32 v2, 10
//!     branch v3, b1(v2), b1(0:i32)
//! b1(v4: i32):
//!     store.i32[align 4] v0, v4
//!     return
//! }
//! ```
//!
//! An instruction is `result = mnemonic.type[details] operands @file:line:column`. The type is the
//! result's, except that a comparison shows its operands' and a store shows the stored value's.
//! A constant of any other type is followed by its own. Functions are `fn0`, `fn1`, ... in order.

pub mod line;
mod parse;
mod print;

pub use parse::ParseError;

use crate::{AtomicOp, Op, Query};

/// The operations that a mnemonic alone describes.
const PLAIN_OPS: &[(Op, &str)] = &[
    (Op::Copy, "copy"),
    (Op::Fma, "fma"),
    (Op::Select, "select"),
    (Op::Splat, "splat"),
    (Op::Build, "build"),
    (Op::Permute, "permute"),
    (Op::MaskBits, "mask_bits"),
    (Op::PtrAdd, "ptradd"),
    (Op::MaskedLoad, "masked_load"),
    (Op::MaskedStore, "masked_store"),
    (Op::MemCopy, "memcopy"),
    (Op::MemSet, "memset"),
    (Op::Prefetch, "prefetch"),
    (Op::Fence, "fence"),
    (Op::GroupFence, "group_fence"),
    (Op::Barrier, "barrier"),
    (Op::SubGroupBarrier, "sub_group_barrier"),
    (Op::Ballot, "ballot"),
    (Op::Exchange, "exchange"),
    (Op::CallIndirect, "call_indirect"),
];

/// Every query, given a dimension.
const QUERIES: &[fn(u8) -> Query] = &[
    Query::GlobalId,
    Query::LocalId,
    Query::GroupId,
    Query::GlobalOffset,
    Query::GlobalSize,
    Query::LocalSize,
    Query::EnqueuedLocalSize,
    Query::NumGroups,
    |_| Query::WorkDim,
    |_| Query::MaxSubGroupSize,
    |_| Query::Launch,
    |_| Query::Arguments,
    |_| Query::LocalStart,
    |_| Query::PrivateStart,
    |_| Query::PrivateEnd,
];

/// A query's name, and its dimension if it has one.
fn spell_query(query: Query) -> (&'static str, Option<u8>) {
    match query {
        Query::GlobalId(dim) => ("global_id", Some(dim)),
        Query::LocalId(dim) => ("local_id", Some(dim)),
        Query::GroupId(dim) => ("group_id", Some(dim)),
        Query::GlobalOffset(dim) => ("global_offset", Some(dim)),
        Query::GlobalSize(dim) => ("global_size", Some(dim)),
        Query::LocalSize(dim) => ("local_size", Some(dim)),
        Query::EnqueuedLocalSize(dim) => ("enqueued_local_size", Some(dim)),
        Query::NumGroups(dim) => ("num_groups", Some(dim)),
        Query::WorkDim => ("work_dim", None),
        Query::MaxSubGroupSize => ("max_sub_group_size", None),
        Query::Launch => ("launch", None),
        Query::Arguments => ("arguments", None),
        Query::LocalStart => ("local_start", None),
        Query::PrivateStart => ("private_start", None),
        Query::PrivateEnd => ("private_end", None),
    }
}

/// Which operand's type follows the mnemonic, where it is not the result's.
fn shown_operand(op: Op) -> Option<usize> {
    match op {
        Op::Compare(_) | Op::Write(_) => Some(0),
        Op::Store(_) | Op::MaskedStore | Op::Atomic(AtomicOp::Store) => Some(1),
        Op::Scatter { .. } => Some(2),
        _ => None,
    }
}
