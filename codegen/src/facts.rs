//! What the optimiser may assume about a launch.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use gantry_ir::Query;
use rustc_hash::{FxHashMap, FxHashSet};

/// The default assumes nothing.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// Bounds of queries. A query with one possible value is a constant.
    pub queries: FxHashMap<Query, RangeInclusive<u64>>,
    /// Known bytes of the argument block, by offset.
    pub argument_bytes: BTreeMap<u32, u8>,
    /// Offsets of pointer arguments whose memory, where either is written, is reached through no
    /// other argument and no variable.
    pub exclusive_arguments: FxHashSet<u32>,
}

impl Facts {
    /// The little-endian number in `bytes` bytes of the argument block, at most 8.
    pub fn argument(&self, offset: u32, bytes: u32) -> Option<u64> {
        (offset..offset + bytes)
            .rev()
            .try_fold(0, |high, at| Some(high << 8 | u64::from(*self.argument_bytes.get(&at)?)))
    }
}
