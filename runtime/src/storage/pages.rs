//! Pages for large allocations.
//!
//! The system clears a new page at its first use, which takes longer than a simple kernel does to
//! fill it. Array libraries make and release a buffer for each temporary, so the latest mappings to
//! be released are kept as spares.

use std::collections::VecDeque;
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use parking_lot::Mutex;

pub use crate::os::HUGE_PAGE;
use crate::os::{self, machine};

/// A multiple of the size of a page on every system.
const PAGE: usize = 64 << 10;

/// A mapping is longer than was asked for by at most this fraction.
const WASTE: usize = 8;

const MAX_SPARE_BYTES: u64 = 256 << 20;

/// A mapping for huge pages does not merge with its neighbours as plain ones do, and by default a
/// process may have 65,530. Past this many of the driver's, new ones are plain.
const MAX_MAPPINGS: usize = 8192;

static MAPPINGS: AtomicUsize = AtomicUsize::new(0);

/// Only ever tried, never waited for: in a forked child, nobody may be left to unlock it.
static SPARES: Mutex<Spares> = Mutex::new(Spares(VecDeque::new()));

/// Set for good by the first refusal: the host or the compiler may need all that is released.
static MEMORY_IS_SHORT: AtomicBool = AtomicBool::new(false);

pub struct Pages {
    mapping: Option<Mapping>,
    /// Whether they hold what an earlier owner left there, and not zeros.
    pub are_reused: bool,
}

impl Pages {
    /// Without a `node`, each page lies where it is first touched.
    pub fn new(size: usize, node: Option<usize>) -> Option<Self> {
        let spare = SPARES.try_lock().and_then(|mut spares| spares.take(size, node));
        let are_reused = spare.is_some();
        let mapping = spare.or_else(|| Mapping::new(size, node)).or_else(|| {
            MEMORY_IS_SHORT.store(true, Relaxed);
            release_spares();
            Mapping::new(size, node)
        })?;
        Some(Self { mapping: Some(mapping), are_reused })
    }

    pub fn start(&self) -> *mut u8 {
        let mapping = self.mapping.as_ref().expect("only dropping takes the mapping");
        ptr::with_exposed_provenance_mut(mapping.start)
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        if !MEMORY_IS_SHORT.load(Relaxed)
            && let Some(mut spares) = SPARES.try_lock()
            && let Some(mapping) = self.mapping.take()
        {
            spares.keep(mapping, MAX_SPARE_BYTES.min(machine::memory_size() / 32) as usize);
        }
    }
}

/// Gives the spares back to the system when it is dropped.
pub struct SparesGuard;

impl Drop for SparesGuard {
    fn drop(&mut self) {
        release_spares();
    }
}

fn release_spares() {
    if let Some(mut spares) = SPARES.try_lock() {
        spares.0.clear();
    }
}

struct Mapping {
    start: usize,
    length: usize,
    node: Option<usize>,
}

impl Mapping {
    fn new(size: usize, node: Option<usize>) -> Option<Self> {
        let (plain, whole) =
            (size.checked_next_multiple_of(PAGE)?, size.checked_next_multiple_of(HUGE_PAGE)?);
        // The system makes a page huge only if the mapping has all of it.
        let length = if whole - size <= size / WASTE { whole } else { plain };
        let is_huge = length >= HUGE_PAGE && MAPPINGS.load(Relaxed) < MAX_MAPPINGS;
        let start = os::map_pages(length, is_huge, node)?;
        MAPPINGS.fetch_add(1, Relaxed);
        Some(Self { start, length, node })
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        MAPPINGS.fetch_sub(1, Relaxed);
        // SAFETY: the pages are this value's, and whatever used them held it.
        unsafe { os::unmap_pages(self.start, self.length) };
    }
}

/// Oldest first.
struct Spares(VecDeque<Mapping>);

impl Spares {
    /// The newest that fits, which is the likeliest to be in the cache.
    fn take(&mut self, size: usize, node: Option<usize>) -> Option<Mapping> {
        let fits = |spare: &Mapping| {
            spare.node == node && spare.length >= size && spare.length - size <= size / WASTE
        };
        self.0.remove(self.0.iter().rposition(fits)?)
    }

    fn keep(&mut self, mapping: Mapping, max_bytes: usize) {
        if mapping.length <= max_bytes {
            self.0.push_back(mapping);
        }
        while self.0.iter().map(|spare| spare.length).sum::<usize>() > max_bytes {
            self.0.pop_front();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_spares_that_fit_the_limit_are_kept() {
        let mut spares = Spares(VecDeque::new());
        let addresses = [3, 3, 4, 3, 11].map(|pages| {
            let mapping = Mapping::new(pages * HUGE_PAGE, None).unwrap();
            let address = mapping.start;
            spares.keep(mapping, 10 * HUGE_PAGE);
            address
        });
        let taken = [11, 3, 3, 3, 4].map(|pages| Some(spares.take(pages * HUGE_PAGE, None)?.start));
        assert_eq!(taken, [None, Some(addresses[3]), Some(addresses[1]), None, Some(addresses[2])]);
    }

    #[test]
    fn a_spare_serves_only_its_own_node() {
        let mut spares = Spares([Mapping::new(HUGE_PAGE, Some(0)).unwrap()].into());
        let taken = [None, Some(1), Some(0)].map(|node| spares.take(HUGE_PAGE, node).is_some());
        assert_eq!(taken, [false, false, true]);
    }

    #[test]
    fn a_mapping_wastes_little_and_serves_its_size_again() {
        for size in (HUGE_PAGE / 2..5 * HUGE_PAGE).step_by(99_999) {
            let mut spares = Spares([Mapping::new(size, None).unwrap()].into());
            assert!(spares.take(size, None).is_some(), "{size}");
        }
    }
}
