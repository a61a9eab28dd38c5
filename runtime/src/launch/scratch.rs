//! The memory that generated code keeps its local and private variables in.

use gantry_abi::STRAY_BYTES;
use gantry_ir::{Error, Result};
use memmap2::{MmapMut, MmapOptions};

/// A thread's memory for local variables, private arrays and values kept across barriers.
#[derive(Default)]
pub struct Scratch(Option<MmapMut>);

impl Scratch {
    /// Less than this is never mapped, and so is rarely mapped again. Only touched pages count.
    const LEAST: usize = 1 << 20;
    /// More than this beyond what a launch needs is given back.
    const MOST_SPARE: usize = 64 << 20;

    /// At least `bytes`, aligned and with a margin at both ends.
    pub fn reserve(&mut self, bytes: u64) -> Result<*mut u8> {
        let needed = usize::try_from(bytes).unwrap_or(usize::MAX).saturating_add(2 * STRAY_BYTES);
        let fits = |pages: &MmapMut| {
            pages.len().checked_sub(needed).is_some_and(|spare| spare <= Self::MOST_SPARE)
        };
        let pages = match self.0.take().filter(fits) {
            Some(pages) => pages,
            None => MmapOptions::new().len(needed.max(Self::LEAST)).map_anon().map_err(|why| {
                Error::Resources(format!(
                    "no room for {bytes} bytes of local and private memory: {why}"
                ))
            })?,
        };
        Ok(self.0.insert(pages)[STRAY_BYTES..].as_mut_ptr())
    }
}
