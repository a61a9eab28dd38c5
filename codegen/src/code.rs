//! Compiled code, and the entry to it.

use std::ops::Range;

use crate::abi::Launch;
use crate::{Error, Result};

/// A thread's memory for local variables, private arrays and values kept across barriers.
#[derive(Default)]
pub struct Scratch {}

/// One variant of a kernel in executable memory, which is freed with it.
pub struct Code {}

impl Code {
    /// Runs the work-groups with these numbers. It fails only if `scratch` cannot grow enough.
    ///
    /// # Safety
    /// The launch satisfies the code's specialization, every pointer in it and in its arguments
    /// is valid, the floating-point mode is the default, and [`Self::stack_bytes`] are free.
    pub unsafe fn run(&self, _: &Launch, _groups: Range<u64>, _: &mut Scratch) -> Result<()> {
        Err(Error::Unsupported("no emitter".into()))
    }

    /// The most stack that the code itself uses.
    pub fn stack_bytes(&self) -> usize {
        0
    }

    /// How many work-items run side by side.
    pub fn lanes(&self) -> u32 {
        1
    }

    /// For the disk cache. Only this build of the compiler, on the same target, may read them.
    pub fn to_bytes(&self) -> Vec<u8> {
        Vec::new()
    }

    pub fn from_bytes(_bytes: &[u8]) -> Result<Self> {
        Err(Error::Unsupported("no emitter".into()))
    }
}
