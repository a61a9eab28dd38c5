//! What a compile takes for granted about its launches, and the check that a launch complies.

use std::ops::Range;

use crate::Tier;
use crate::abi::NdRange;

/// A launch as the compiler sees it.
#[derive(Clone, Copy)]
pub struct LaunchView<'a> {
    pub range: &'a NdRange,
    /// The argument block.
    pub arguments: &'a [u8],
    /// For each argument, the addresses that it can reach: those of a buffer's or image's storage,
    /// all of them for a raw pointer, none for anything else.
    pub extents: &'a [Range<usize>],
}

/// The tier and the assumptions of one compile. It is the key of compiled code.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Specialization {
    pub tier: Tier,
}

impl Specialization {
    /// Whether code compiled for this is right for `launch`. It is cheap and allocates nothing.
    pub fn holds_for(&self, _launch: LaunchView<'_>) -> bool {
        true
    }
}
