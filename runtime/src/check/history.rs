//! The latest accesses to each byte of shared memory.
//!
//! A cell stands for an aligned word, until an access to a part of the word splits it into a cell
//! for each byte. Cells are made a page at a time, so the cost follows what a launch touches.
//!
//! Threads update cells with no lock. Two that do so at the same instant may lose a record, and so
//! miss a race, but every record is of an access that did happen.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::Scene;
use super::footprint::Footprints;

const WORD: u64 = 4;
const PAGE: usize = 1024;

/// In place of a word's write: its bytes have cells of their own.
const SPLIT: u64 = u64::MAX;

/// What the threads of one run share.
pub struct Archive {
    /// By the addresses of a whole allocation, so that objects which overlap have the same.
    histories: Mutex<FxHashMap<Range<usize>, Arc<History>>>,
    /// For each group, its clock when one of its items last wrote atomically.
    pub releases: Sparse<AtomicU64>,
    pub footprints: Option<Footprints>,
}

impl Archive {
    pub fn new(scene: &Scene) -> Self {
        Self {
            histories: Mutex::default(),
            releases: Sparse::new(scene.range.num_groups.iter().product()),
            footprints: scene.inventory.checks.footprints.then(|| Footprints::new(scene)),
        }
    }

    pub fn history(&self, addresses: Range<usize>) -> Arc<History> {
        let size = addresses.len() as u64;
        self.histories.lock().entry(addresses).or_insert_with(|| History::new(size)).clone()
    }
}

/// Stamps of accesses, or 0.
#[derive(Default)]
pub struct Cell {
    /// The last plain write.
    pub write: AtomicU64,
    /// Reads and atomic operations. With two of them, one is always by another item than the next
    /// write is.
    pub others: [AtomicU64; 2],
}

pub struct History {
    words: Sparse<Cell>,
    bytes: Sparse<Cell>,
}

impl History {
    pub fn new(size: u64) -> Arc<Self> {
        Arc::new(Self {
            words: Sparse::new(size.div_ceil(WORD)),
            bytes: Sparse::new(size.next_multiple_of(WORD)),
        })
    }

    /// Visits the cells of exactly these bytes, each with its first.
    #[inline]
    pub fn visit(
        &self,
        Range { start: mut at, end }: Range<u64>,
        mut visit: impl FnMut(u64, &Cell),
    ) {
        while at < end {
            let (word, next) = (self.words.get(at / WORD), (at / WORD + 1) * WORD);
            let is_split = word.write.load(Acquire) == SPLIT;
            if !is_split && next - at == WORD && next <= end {
                visit(at, word);
            } else {
                if !is_split {
                    self.split(word, next - WORD);
                }
                (at..next.min(end)).for_each(|at| visit(at, self.bytes.get(at)));
            }
            at = next;
        }
    }

    fn split(&self, word: &Cell, start: u64) {
        let write = word.write.load(Relaxed);
        if write == SPLIT {
            return;
        }
        for byte in (start..start + WORD).map(|at| self.bytes.get(at)) {
            byte.write.store(write, Relaxed);
            for (copy, other) in byte.others.iter().zip(&word.others) {
                copy.store(other.load(Relaxed), Relaxed);
            }
        }
        word.write.store(SPLIT, Release);
    }
}

type Page<T> = OnceLock<Box<[T]>>;

/// An array that takes no memory until it is used.
pub struct Sparse<T> {
    length: u64,
    pages: OnceLock<Box<[Page<T>]>>,
}

impl<T: Default> Sparse<T> {
    pub fn new(length: u64) -> Self {
        Self { length, pages: OnceLock::new() }
    }

    #[inline]
    pub fn get(&self, index: u64) -> &T {
        fn defaults<T: Default>(count: usize) -> Box<[T]> {
            std::iter::repeat_with(T::default).take(count).collect()
        }
        let (index, length) = (index as usize, self.length as usize);
        let pages = self.pages.get_or_init(|| defaults(length.div_ceil(PAGE)));
        &pages[index / PAGE].get_or_init(|| defaults(PAGE.min(length)))[index % PAGE]
    }

    /// The elements of the pages that are in use, each with its index.
    pub fn iter(&self) -> impl Iterator<Item = (u64, &T)> {
        let pages = (0..).step_by(PAGE).zip(self.pages.get().into_iter().flatten());
        pages.flat_map(|(first, page)| (first..).zip(page.get().into_iter().flatten()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_split_word_hands_its_past_to_its_bytes() {
        let history = History::new(10);
        history.visit(0..8, |_, cell| cell.write.store(1, Relaxed));
        history.visit(3..5, |_, cell| cell.write.store(2, Relaxed));
        let mut seen = Vec::new();
        history.visit(2..10, |at, cell| seen.push((at, cell.write.load(Relaxed))));
        assert_eq!(seen, [(2, 1), (3, 2), (4, 2), (5, 1), (6, 1), (7, 1), (8, 0), (9, 0)]);
    }
}
