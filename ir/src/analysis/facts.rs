//! What the optimiser may assume about a launch.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use crate::Query;

/// Offsets within an object below this size can be computed in 32 bits, with room for idle lanes.
pub const SMALL_OBJECT: u64 = 1 << 30;

/// The default assumes nothing.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// Bounds of queries. A query with one possible value is a constant.
    pub queries: FxHashMap<Query, RangeInclusive<u64>>,
    /// Known bytes of the argument block, by offset.
    pub argument_bytes: BTreeMap<u32, u8>,
    /// The arguments that are buffers, images or pointers, by offset. Nothing is known of a pointer
    /// that comes in any other way.
    pub objects: FxHashMap<u32, Object>,
    /// Every variable at program scope is a [small object](SMALL_OBJECT).
    pub small_variables: bool,
}

/// The memory that an argument points to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Object {
    /// Where either is written, it is reached through no other of the objects and no variable.
    pub is_exclusive: bool,
    /// It is a [small object](SMALL_OBJECT), and the argument points into it.
    pub is_small: bool,
    /// It is larger than the caches, and the launch has the items to go over it. This only guides
    /// choices.
    pub is_vast: bool,
}

impl Facts {
    /// The little-endian number in `bytes` bytes of the argument block, at most 8.
    pub fn argument(&self, offset: u32, bytes: u32) -> Option<u64> {
        (offset..offset + bytes)
            .rev()
            .try_fold(0, |high, at| Some(high << 8 | u64::from(*self.argument_bytes.get(&at)?)))
    }
}
