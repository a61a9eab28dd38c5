//! The bytes of each argument that a launch has read and written: a bit for each.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use gantry_abi::monitor;

use super::history::Sparse;
use super::host::{Access, Bytes, Origin, Usage};
use super::{Passed, Scene};

const BITS: u64 = u64::BITS as u64;
const USAGES: [Usage; 3] = [Usage::Read, Usage::Write, Usage::Atomic];

/// For each argument that has memory of a known extent.
pub struct Footprints(pub Vec<Option<Arc<Footprint>>>);

pub struct Footprint {
    start: usize,
    /// By usage: the bits, and the first site.
    marks: [(Sparse<AtomicU64>, AtomicU32); USAGES.len()],
}

impl Footprints {
    pub fn new(scene: &Scene) -> Self {
        let footprint = |addresses: Range<usize>| {
            let words = (addresses.len() as u64).div_ceil(BITS);
            let marks = USAGES.map(|_| (Sparse::new(words), AtomicU32::new(0)));
            Arc::new(Footprint { start: addresses.start, marks })
        };
        Self((0..scene.arguments.len()).map(|index| scene.reach(index).map(footprint)).collect())
    }

    pub fn accesses(&self, scene: &Scene) -> Vec<Access> {
        let mut accesses = Vec::new();
        for (argument, footprint) in self.0.iter().enumerate() {
            let Some(footprint) = footprint else { continue };
            let object = match &scene.arguments[argument] {
                Passed::Memory(memory) => Some(memory),
                _ => None,
            };
            for (usage, (bits, site)) in USAGES.into_iter().zip(&footprint.marks) {
                let site @ 1.. = site.load(Relaxed) else { continue };
                let origin = Origin {
                    inventory: scene.inventory.clone(),
                    site,
                    argument: scene.argument_name(argument),
                };
                let bytes = runs(bits, footprint.start);
                accesses.push(Access {
                    usage,
                    bytes,
                    object: object.cloned(),
                    origin: Some(origin),
                });
            }
        }
        accesses
    }
}

impl Footprint {
    #[inline]
    pub fn mark(
        &self,
        Range { start: mut at, end }: Range<u64>,
        access: monitor::Access,
        site: u32,
    ) {
        let usage = match (access.is_atomic, access.writes) {
            (false, false) => Usage::Read,
            (false, true) => Usage::Write,
            (true, true) => Usage::Atomic,
            // It is at peace both with plain reads and with atomic writes.
            (true, false) => return,
        };
        let (bits, first) = &self.marks[usage as usize];
        if first.load(Relaxed) == 0 {
            first.store(site, Relaxed);
        }
        while at < end {
            let count = (end - at).min(BITS - at % BITS);
            let (word, mask) = (bits.get(at / BITS), u64::MAX >> (BITS - count) << (at % BITS));
            if word.load(Relaxed) & mask != mask {
                word.fetch_or(mask, Relaxed);
            }
            at += count;
        }
    }
}

/// The bytes whose bits are set, if the first bit stands for `start`.
fn runs(bits: &Sparse<AtomicU64>, start: usize) -> Bytes {
    let runs_of_word = |(index, word): (u64, &AtomicU64)| {
        let (base, mut word) = (start + (index * BITS) as usize, word.load(Relaxed));
        std::iter::from_fn(move || {
            let first = (word != 0).then(|| word.trailing_zeros())?;
            let end = first + (word >> first).trailing_ones();
            word &= u64::MAX.unbounded_shl(end);
            Some(base + first as usize..base + end as usize)
        })
    };
    bits.iter().flat_map(runs_of_word).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_come_back_as_runs_across_words_and_pages() {
        let marks = USAGES.map(|_| (Sparse::new(4096), AtomicU32::new(0)));
        let footprint = Footprint { start: 1000, marks };
        for bytes in [3..5, 60..200, 200..201, 65_530..65_540, 262_143..262_144] {
            footprint.mark(bytes, monitor::Access::default(), 1);
        }
        let expected = [1003..1005, 1060..1201, 66_530..66_540, 263_143..263_144];
        assert_eq!(runs(&footprint.marks[0].0, 1000).runs(), expected);
    }
}
