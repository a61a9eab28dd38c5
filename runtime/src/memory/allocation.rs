//! Host memory for buffers, images, pipes, SVM and kernels' scratch space.

use std::alloc::{self, Layout};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use gantry_cl_headers::CL_MEM_OBJECT_ALLOCATION_FAILURE;

use super::ledger;
use super::pages::{HUGE_PAGE, Pages};
use crate::device::limits::BUFFER_ALIGNMENT;
use crate::{Result, error};

/// From this size on, allocators tend to return addresses that agree in their low bits.
const STAGGERED_SIZE: usize = 64 << 10;

/// Uninitialised bytes that stay at one address and are only reached through raw pointers.
pub struct Allocation {
    start: NonNull<u8>,
    size: usize,
    source: Source,
}

enum Source {
    Heap(NonNull<u8>, Layout),
    Pages { _pages: Pages },
}

// SAFETY: the allocation owns its bytes and never accesses them.
unsafe impl Send for Allocation {}
// SAFETY: as for `Send`.
unsafe impl Sync for Allocation {}

impl Allocation {
    pub fn new(size: usize) -> Result<Self> {
        Self::aligned(size, BUFFER_ALIGNMENT)
    }

    pub fn copy_of(bytes: &[u8]) -> Result<Self> {
        let copy = Self::new(bytes.len())?;
        // SAFETY: the allocation is new and has this many bytes.
        unsafe { copy.as_ptr().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        ledger::mark_written(copy.as_ptr(), bytes.len());
        Ok(copy)
    }

    /// `alignment` is a power of two of at most 2 MiB.
    pub fn aligned(size: usize, alignment: usize) -> Result<Self> {
        let alignment = alignment.max(BUFFER_ALIGNMENT);
        let lead = if size < STAGGERED_SIZE { 0 } else { stagger() & !(alignment - 1) };
        // The slack keeps a kernel that overruns by an element away from the allocator's records.
        let total = size.saturating_add(lead + BUFFER_ALIGNMENT);
        let block =
            if size < HUGE_PAGE / 2 { on_heap(total, alignment) } else { on_huge_pages(total) };
        let (base, source) = block.ok_or_else(|| {
            error!(CL_MEM_OBJECT_ALLOCATION_FAILURE, "the system has no {size} bytes to give")
        })?;
        // SAFETY: the block has `total` bytes, which is more than `lead`.
        let start = unsafe { base.add(lead) };
        ledger::enter(start.as_ptr(), size);
        Ok(Self { start, size, source })
    }

    pub fn as_ptr(&self) -> *mut u8 {
        self.start.as_ptr()
    }

    pub fn size(&self) -> usize {
        self.size
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        ledger::strike(self.as_ptr());
        if let Source::Heap(base, layout) = self.source {
            // SAFETY: `on_heap` allocated `base` with this layout.
            unsafe { alloc::dealloc(base.as_ptr(), layout) };
        }
    }
}

/// A different offset for each of many allocations in a row. Kernels tend to use the same index in
/// all their buffers; at equal offsets those accesses would fight for one cache set, and loads
/// would be mistaken for recent stores to the same place in another page.
fn stagger() -> usize {
    const STEP: usize = 4096 + 11 * BUFFER_ALIGNMENT;
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    COUNT.fetch_add(1, Relaxed) % 12 * STEP
}

fn on_heap(size: usize, alignment: usize) -> Option<(NonNull<u8>, Source)> {
    let layout = Layout::from_size_align(size, alignment).ok()?;
    // SAFETY: `size` includes the slack, so it is not zero.
    let base = NonNull::new(unsafe { alloc::alloc(layout) })?;
    Some((base, Source::Heap(base, layout)))
}

fn on_huge_pages(size: usize) -> Option<(NonNull<u8>, Source)> {
    let pages = Pages::new(size)?;
    Some((NonNull::new(pages.start())?, Source::Pages { _pages: pages }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_allocations_are_aligned_and_staggered() {
        for size in [STAGGERED_SIZE, HUGE_PAGE] {
            let all: Vec<_> = (0..8).map(|_| Allocation::new(size).unwrap()).collect();
            assert!(all.iter().all(|a| a.as_ptr().addr().is_multiple_of(BUFFER_ALIGNMENT)));
            assert!(all.iter().any(|a| a.as_ptr().addr() % 4096 != all[0].as_ptr().addr() % 4096));
            assert!(Allocation::aligned(size, 4096).unwrap().as_ptr().addr().is_multiple_of(4096));
        }
    }

    #[test]
    fn an_impossible_size_is_an_error() {
        for size in [usize::MAX, 1 << 60] {
            assert_eq!(Allocation::new(size).err().unwrap().code, CL_MEM_OBJECT_ALLOCATION_FAILURE);
        }
    }
}
