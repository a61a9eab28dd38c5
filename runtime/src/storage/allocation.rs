//! Host memory for buffers, images, pipes and SVM. All of it reads as zero at first.

use std::alloc::{self, Layout};
use std::ops::Range;
use std::ptr::{self, NonNull};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use gantry_cl_headers::CL_MEM_OBJECT_ALLOCATION_FAILURE;

use super::ledger;
use super::pages::{HUGE_PAGE, Pages};
use crate::device::limits::BUFFER_ALIGNMENT;
use crate::device::profile;
use crate::pool::Chore;
use crate::{Device, Platform, Result, error};

/// From this size on, allocators tend to return addresses that agree in their low bits.
const STAGGERED_SIZE: usize = 64 << 10;

/// There are this many offsets to stagger by, this far apart.
const STAGGERS: usize = 12;
const STAGGER_STEP: usize = 4096 + 11 * BUFFER_ALIGNMENT;

/// Keeps a kernel that overruns by an element away from the allocator's records.
const SLACK: usize = BUFFER_ALIGNMENT;

/// Reused pages are cleared in parts of this size, so many of which are worth another thread.
const CLEARED_PART: usize = 128 << 10;
const CLEARED_BY_EACH: u64 = 8;

/// Bytes that stay at one address and are only reached through raw pointers.
pub struct Allocation {
    start: NonNull<u8>,
    size: usize,
    /// Only for reused pages: clearing them, and the device whose threads help with that.
    stale: Option<(Arc<Chore>, Arc<Device>)>,
    source: Source,
    _charge: Charge,
}

/// Bytes that count against the global memory of a device profile.
struct Charge(usize);

impl Charge {
    fn total() -> &'static AtomicUsize {
        static TOTAL: AtomicUsize = AtomicUsize::new(0);
        &TOTAL
    }

    fn new(size: usize) -> Result<Self> {
        let limit = profile().global_memory;
        if limit == u64::MAX {
            return Ok(Self(0));
        }
        let add = |used: usize| used.checked_add(size).filter(|&sum| sum as u64 <= limit);
        Self::total().fetch_update(Relaxed, Relaxed, add).map(|_| Self(size)).map_err(|used| {
            error!(
                CL_MEM_OBJECT_ALLOCATION_FAILURE,
                "{used} of the device's {limit} bytes are in use, which leaves no {size}"
            )
        })
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        if self.0 > 0 {
            Self::total().fetch_sub(self.0, Relaxed);
        }
    }
}

enum Source {
    Heap(NonNull<u8>, Layout),
    Pages(Pages),
}

// SAFETY: the allocation owns its bytes and the chore orders the only accesses that it makes.
unsafe impl Send for Allocation {}
// SAFETY: as for `Send`.
unsafe impl Sync for Allocation {}

impl Allocation {
    pub fn new(size: usize) -> Result<Self> {
        Self::aligned(size, BUFFER_ALIGNMENT, Platform::get().device())
    }

    pub fn copy_of(bytes: &[u8]) -> Result<Self> {
        let copy = Self::new(bytes.len())?;
        // SAFETY: the allocation is new and has this many bytes.
        unsafe { copy.as_ptr().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        ledger::mark_written(copy.as_ptr(), bytes.len());
        Ok(copy)
    }

    /// `alignment` is a power of two of at most 2 MiB.
    pub fn aligned(size: usize, alignment: usize, home: &Arc<Device>) -> Result<Self> {
        Self::reserve(size, alignment, home).inspect(Self::clear)
    }

    /// As [`Self::new`], but each use must start with [`Self::clear`] or [`Self::skip_clearing`].
    pub(crate) fn uncleared(size: usize, home: &Arc<Device>) -> Result<Self> {
        Self::reserve(size, BUFFER_ALIGNMENT, home)
    }

    fn reserve(size: usize, alignment: usize, home: &Arc<Device>) -> Result<Self> {
        let _charge = Charge::new(size)?;
        let alignment = alignment.max(profile().buffer_alignment as usize);
        // The room does not depend on the lead, so a released block fits the next of its size.
        let (lead, room) =
            if size < STAGGERED_SIZE { (0, 0) } else { (stagger(), (STAGGERS - 1) * STAGGER_STEP) };
        let block = match size < HUGE_PAGE / 2 {
            true => on_heap(size + lead + alignment + SLACK),
            false => on_pages(size.saturating_add(room + alignment + SLACK), home.node()),
        };
        let (base, source) = block.ok_or_else(|| {
            error!(CL_MEM_OBJECT_ALLOCATION_FAILURE, "the system has no {size} bytes to give")
        })?;
        let offset = (base.addr().get() + lead).next_multiple_of(alignment) - base.addr().get();
        // SAFETY: the block has `size + SLACK` bytes from `offset` on. They live as long as `stale`
        // can be reached through the allocation.
        let (start, stale) = unsafe {
            let start = base.add(offset);
            let stale =
                matches!(source, Source::Pages(Pages { are_reused: true, .. })).then(|| {
                    start.add(size).write_bytes(0, SLACK);
                    (clearing(start.as_ptr(), size, home), home.clone())
                });
            (start, stale)
        };
        ledger::enter(start.as_ptr(), size);
        Ok(Self { start, size, stale, source, _charge })
    }

    pub(crate) fn is_stale(&self) -> bool {
        self.stale.as_ref().is_some_and(|(chore, _)| !chore.is_done())
    }

    /// Zeroes the bytes, unless they have been used since they were allocated.
    pub(crate) fn clear(&self) {
        self.stale.iter().for_each(|(chore, home)| chore.complete(home.pool()));
    }

    /// In place of [`Self::clear`], for a use that writes every byte and reads none.
    pub(crate) fn skip_clearing(&self) {
        self.stale.iter().for_each(|(chore, _)| chore.skip());
    }

    pub fn as_ptr(&self) -> *mut u8 {
        self.start.as_ptr()
    }

    pub fn addresses(&self) -> Range<usize> {
        self.start.addr().get()..self.start.addr().get() + self.size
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
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    COUNT.fetch_add(1, Relaxed) % STAGGERS * STAGGER_STEP
}

/// With no alignment to keep, the C library knows which of its memory is zero already.
fn on_heap(size: usize) -> Option<(NonNull<u8>, Source)> {
    let layout = Layout::array::<u8>(size).ok()?;
    // SAFETY: `size` includes the slack, so it is not zero.
    let base = NonNull::new(unsafe { alloc::alloc_zeroed(layout) })?;
    Some((base, Source::Heap(base, layout)))
}

/// # Safety
/// The bytes stay valid while the chore may be begun, and nothing else uses them before it is done.
unsafe fn clearing(start: *mut u8, size: usize, home: &Device) -> Arc<Chore> {
    let start = start.expose_provenance();
    let clear = move |parts: Range<u64>| {
        let [from, to] =
            [parts.start, parts.end].map(|part| size.min(part as usize * CLEARED_PART));
        // SAFETY: the parts are this thread's alone, and whoever began the chore waits for them.
        unsafe { ptr::with_exposed_provenance_mut::<u8>(start + from).write_bytes(0, to - from) };
    };
    Chore::new(home.pool(), size.div_ceil(CLEARED_PART) as u64, CLEARED_BY_EACH, clear)
}

fn on_pages(size: usize, node: Option<usize>) -> Option<(NonNull<u8>, Source)> {
    let pages = Pages::new(size, node)?;
    Some((NonNull::new(pages.start())?, Source::Pages(pages)))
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
            assert!(
                Allocation::aligned(size, 4096, Platform::get().device())
                    .unwrap()
                    .as_ptr()
                    .addr()
                    .is_multiple_of(4096)
            );
        }
    }

    #[test]
    fn an_impossible_size_is_an_error() {
        for size in [usize::MAX, 1 << 60] {
            assert_eq!(Allocation::new(size).err().unwrap().code, CL_MEM_OBJECT_ALLOCATION_FAILURE);
        }
    }
}
