//! Reads SPIR-V: links modules, describes their kernels and translates them to IR.

use std::ops::Range;

/// Linked SPIR-V modules and the storage of their program-scope variables.
pub struct Program {}

impl Program {
    pub fn data(&self) -> *mut u8 {
        std::ptr::null_mut()
    }

    pub fn library_data(&self) -> *const u8 {
        std::ptr::null()
    }
}

/// What the host needs to know of a kernel.
pub struct KernelInfo {
    /// The parts of the argument block that every compile folds in: image formats and samplers.
    pub folded_bytes: Vec<Range<u32>>,
}
