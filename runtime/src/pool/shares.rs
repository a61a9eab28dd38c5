//! The parts of one task, and how threads claim them.
//!
//! Each seat has a *share* of consecutive parts, behind a counter in a cache line of its own. A
//! thread works through its own share, and then through the others', the nearest first. Its runs
//! grow, which keeps memory accesses in order and the counters quiet, and they shrink again towards
//! the end of a share, so that all threads finish together however unequal the parts are.

use std::ops::Range;
use std::sync::Arc;

use crossbeam_utils::CachePadded;

use super::Demand;
use super::layout::{Formation, rotated};
use super::sync::atomic::Ordering::Relaxed;
use super::sync::atomic::{AtomicU64, AtomicUsize};

/// The most runs that the rest of a share is divided into, for each thread that it is meant for.
const FINEST: usize = 12;

pub struct Shares {
    parts: u64,
    formation: Arc<Formation>,
    /// For each share, how many of its parts have been claimed.
    claimed: Box<[CachePadded<AtomicU64>]>,
    /// For each group, how many of its shares have none left. It saves looking at every counter, so
    /// a lone group does without.
    spent: Box<[CachePadded<AtomicUsize>]>,
    /// The lengths of the shortest run, and of a thread's first in a share.
    grain: u64,
    first_run: u64,
    hoped_grain: u64,
}

impl Shares {
    /// At most `threads` will take part.
    pub fn new(demand: &Demand, formation: Arc<Formation>, threads: usize) -> Self {
        let Demand { parts, grain, hoped_grain, .. } = *demand;
        let threads = threads as u64;
        // A claim costs more where many threads compete for it.
        let grain =
            grain.max(if formation.groups.len() > 1 { parts / threads / 128 } else { 0 }).max(1);
        let claimed = (0..formation.width()).map(|_| CachePadded::new(0.into())).collect();
        let groups = Some(formation.groups.len()).filter(|&count| count > 1).unwrap_or(0);
        let spent = (0..groups).map(|_| CachePadded::new(0.into())).collect();
        // Were all the work in one thread's parts, the others should still get theirs.
        let first_run = (parts / threads / (threads / 2).max(3)).max(grain);
        Self { parts, formation, claimed, spent, grain, first_run, hoped_grain }
    }

    /// Gives runs of parts to `work` until none is left. `threads` tells how many take part by now.
    pub fn work(&self, rank: usize, threads: impl Fn() -> usize, mut work: impl FnMut(Range<u64>)) {
        let (formation, own) = (&*self.formation, self.formation.share_of(rank));
        let (mut offset, mut longest) = (None, 0);
        for group in formation.nearest_first(own) {
            let shares = formation.groups[group].shares.clone();
            let offset = *offset.get_or_insert_with(|| own - shares.start);
            if self.is_spent(group) {
                continue;
            }
            for share in rotated(shares, offset) {
                longest = self.hoped_grain.min(longest).max(self.first_run);
                while let Some(run) = self.claim(group, share, longest, threads()) {
                    longest = longest.saturating_add((run.end - run.start).saturating_mul(4));
                    work(run);
                }
            }
        }
    }

    pub fn has_unclaimed(&self) -> bool {
        let groups = self.formation.groups.iter().enumerate();
        let mut open = groups.filter(|it| !self.is_spent(it.0)).flat_map(|it| it.1.shares.clone());
        open.any(|share| self.claimed[share].load(Relaxed) < self.bounds(share).1)
    }

    fn is_spent(&self, group: usize) -> bool {
        self.spent
            .get(group)
            .is_some_and(|it| it.load(Relaxed) == self.formation.groups[group].shares.len())
    }

    /// The first of a share's parts, and their number.
    fn bounds(&self, share: usize) -> (u64, u64) {
        let [start, end] = [share, share + 1].map(|it| self.formation.start(it, self.parts));
        (start, end - start)
    }

    fn claim(
        &self,
        group: usize,
        share: usize,
        longest: u64,
        threads: usize,
    ) -> Option<Range<u64>> {
        let (start, count) = self.bounds(share);
        let left = count.checked_sub(self.claimed[share].load(Relaxed)).filter(|&left| left > 0)?;
        let width = self.formation.width();
        let runs = (width + 1).clamp(3, FINEST) * threads.div_ceil(width);
        let shortest = self.hoped_grain.min(self.parts / (8 * threads as u64));
        let length = (left / runs as u64).max(shortest).min(longest);
        // A whole number of grains keeps the lanes full.
        let length = (length - length % self.grain).max(self.grain).min(left);
        // It may overshoot, but unlike a compare-and-swap it never has to be tried again.
        let done =
            Some(self.claimed[share].fetch_add(length, Relaxed)).filter(|&done| done < count)?;
        let end = count.min(done + length);
        if let Some(spent) = self.spent.get(group).filter(|_| end == count) {
            spent.fetch_add(1, Relaxed);
        }
        Some(start + done..start + end)
    }
}
