//! Huge pages for large allocations.
//!
//! The system clears a new page at its first use, which takes longer than a simple kernel does to
//! fill it. Array libraries make and release a buffer for each temporary, so the latest mappings to
//! be released are kept as spares.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use memmap2::{Advice, MmapOptions, MmapRaw};
use parking_lot::Mutex;

use crate::host::machine;

pub const HUGE_PAGE: usize = 2 << 20;

const MAX_SPARE_BYTES: u64 = 256 << 20;

/// Only ever tried, never waited for: in a forked child, nobody may be left to unlock it.
static SPARES: Mutex<Spares> = Mutex::new(Spares(VecDeque::new()));

/// Set for good by the first refusal: the host or the compiler may need all that is released.
static MEMORY_IS_SHORT: AtomicBool = AtomicBool::new(false);

/// Bytes that start on a huge page, and may hold what an earlier owner left there.
pub struct Pages(Option<MmapRaw>);

impl Pages {
    pub fn new(size: usize) -> Option<Self> {
        // Sizes that differ a little share their spares. The rest is room to align and to overrun.
        let length = size.checked_next_multiple_of(HUGE_PAGE / 2)?.checked_add(2 * HUGE_PAGE)?;
        let spare = SPARES.try_lock().and_then(|mut spares| spares.take(length));
        let mapping = spare.or_else(|| map(length)).or_else(|| {
            MEMORY_IS_SHORT.store(true, Relaxed);
            release_spares();
            map(length)
        })?;
        Some(Self(Some(mapping)))
    }

    pub fn start(&self) -> *mut u8 {
        first_huge_page(self.0.as_ref().expect("only dropping takes the mapping"))
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        if !MEMORY_IS_SHORT.load(Relaxed)
            && let Some(mut spares) = SPARES.try_lock()
            && let Some(mapping) = self.0.take()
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

fn map(length: usize) -> Option<MmapRaw> {
    let mapping = MmapRaw::from(MmapOptions::new().len(length).map_anon().ok()?);
    let offset = first_huge_page(&mapping).addr() - mapping.as_ptr().addr();
    // The last page is huge only if over half of it is used. This is only advice: a system without
    // transparent huge pages refuses it, and all still works.
    _ = mapping.advise_range(Advice::HugePage, offset, (length / HUGE_PAGE - 2) * HUGE_PAGE);
    Some(mapping)
}

fn first_huge_page(mapping: &MmapRaw) -> *mut u8 {
    mapping.as_mut_ptr().map_addr(|address| address.next_multiple_of(HUGE_PAGE))
}

/// Oldest first.
struct Spares(VecDeque<MmapRaw>);

impl Spares {
    /// The newest is the likeliest to be in the cache.
    fn take(&mut self, length: usize) -> Option<MmapRaw> {
        self.0.remove(self.0.iter().rposition(|spare| spare.len() == length)?)
    }

    fn keep(&mut self, mapping: MmapRaw, max_bytes: usize) {
        if mapping.len() <= max_bytes {
            self.0.push_back(mapping);
        }
        while self.0.iter().map(MmapRaw::len).sum::<usize>() > max_bytes {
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
            let mapping = map(pages * HUGE_PAGE).unwrap();
            let address = mapping.as_ptr();
            spares.keep(mapping, 10 * HUGE_PAGE);
            address
        });
        let taken = [11, 3, 3, 3, 4].map(|pages| Some(spares.take(pages * HUGE_PAGE)?.as_ptr()));
        assert_eq!(taken, [None, Some(addresses[3]), Some(addresses[1]), None, Some(addresses[2])]);
    }
}
