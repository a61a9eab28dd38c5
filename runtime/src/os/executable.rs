//! Executable memory.
//!
//! Invariant: no page is ever writable and executable at once.

use std::sync::Arc;

use gantry_ir::{Error, Result};

use super::system::memory::{MappedCode, map_code};

/// Machine code in pages of its own, which are freed with it.
pub struct CodePages {
    pages: Arc<MappedCode>,
}

impl CodePages {
    pub fn new(code: &[u8]) -> Result<Self> {
        let refused = |why| Error::Resources(format!("cannot map executable memory: {why}"));
        Ok(Self { pages: map_code(code).map_err(refused)?.into() })
    }

    /// The address to call. Another core may have written the code, and on AArch64 this one may
    /// still hold instructions that it fetched from there before, so it first drops those.
    pub fn entry(&self) -> *const u8 {
        #[cfg(target_arch = "aarch64")]
        // SAFETY: the barrier changes no register and no memory.
        unsafe {
            std::arch::asm!("isb", options(nostack, preserves_flags));
        }
        self.address()
    }

    /// The address of the first byte.
    pub fn address(&self) -> *const u8 {
        self.pages.as_ptr()
    }

    pub fn keep_mapped(&self) {
        std::mem::forget(self.pages.clone());
    }

    pub fn bytes(&self) -> &[u8] {
        &self.pages
    }
}
