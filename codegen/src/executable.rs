//! Executable memory.
//!
//! Invariant: no page is ever writable and executable at once.

use std::sync::Arc;

use memmap2::{Mmap, MmapMut};

use crate::{Error, Result};

/// Machine code in pages of its own, which are freed with it.
pub struct Executable {
    pages: Arc<Mmap>,
}

impl Executable {
    pub fn new(code: &[u8]) -> Result<Self> {
        let refused = |why| Error::Resources(format!("cannot map executable memory: {why}"));
        let mut pages = MmapMut::map_anon(code.len()).map_err(refused)?;
        pages.copy_from_slice(code);
        // Linux brings the instruction cache up to date when fresh pages become executable.
        Ok(Self { pages: pages.make_exec().map_err(refused)?.into() })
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
