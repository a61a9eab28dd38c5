//! A command that is free to run, and how threads divide its parts among them.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;

use super::{Event, Executor, Plan, Work};
use crate::error::catch_panic;
use crate::pool::Task;
use crate::pool::sync::atomic::Ordering::Relaxed;
use crate::pool::sync::atomic::{AtomicBool, AtomicU64};
use crate::{Error, os};

/// Each thread that takes part holds an `Arc` of it. The last one to let go finishes it.
pub(super) struct Running {
    event: Arc<Event>,
    work: Box<dyn Work>,
    plan: Plan,
    /// How many threads can usefully take part.
    width: usize,
    shares: SmallVec<[Share; 2]>,
    has_started: AtomicBool,
    failure: OnceLock<Error>,
}

/// Consecutive parts, which are claimed in order.
struct Share {
    /// The first that nobody has claimed.
    next: AtomicU64,
    end: u64,
}

impl Running {
    pub fn new(event: Arc<Event>, work: Box<dyn Work>, plan: Plan, threads: usize) -> Arc<Self> {
        let width = plan.threads().min(threads as u64) as usize;
        let count = if width > 1 && work.never_waits() { width as u64 } else { 1 };
        let boundary = |index| if index == count { plan.parts } else { plan.parts / count * index };
        let share = |index| Share { next: boundary(index).into(), end: boundary(index + 1) };
        let shares = (0..count).map(share).collect();
        Arc::new(Self {
            event,
            work,
            plan,
            width,
            shares,
            has_started: false.into(),
            failure: OnceLock::new(),
        })
    }

    /// Whether a thread that is blocked until `awaited` is complete may take part.
    pub fn suits_waiter(&self, awaited: &Event) -> bool {
        self.plan.executor != Executor::Worker && awaited.implies(&self.event)
    }

    /// Claims the next run of parts. Runs are long at first, which keeps memory accesses in order
    /// and the counter quiet, and short at the end, so that all threads finish together.
    fn claim(&self, &Share { ref next, end }: &Share) -> Option<Range<u64>> {
        let divisor = if self.width == 1 { 1 } else { 3 * (self.width / self.shares.len()) as u64 };
        let after = |start: u64| {
            start + ((end - start) / divisor).max(self.plan.grain.max(1)).min(end - start)
        };
        let start = next.fetch_update(Relaxed, Relaxed, |s| (s < end).then(|| after(s))).ok()?;
        Some(start..after(start))
    }
}

impl Task for Running {
    fn width(&self) -> usize {
        self.width
    }

    /// Runs parts until none is left to claim. It starts with the share of its own CPU, whose
    /// cache may still hold those parts' data from the launch before.
    fn take_part(&self) {
        let count = self.shares.len();
        let home = if count > 1 { os::current_cpu() } else { 0 };
        for share in (home..home + count).map(|index| &self.shares[index % count]) {
            while let Some(parts) = self.claim(share).filter(|_| self.failure.get().is_none()) {
                if !self.has_started.load(Relaxed) && !self.has_started.swap(true, Relaxed) {
                    self.event.start();
                }
                if let Err(error) = catch_panic(|| self.work.run(parts)) {
                    _ = self.failure.set(error);
                }
            }
        }
    }

    fn leave(self: Arc<Self>) {
        if let Some(Self { event, mut work, failure, .. }) = Arc::into_inner(self) {
            let finished = catch_panic(|| work.finish());
            let children = work.children();
            event.let_go(work);
            event.end(failure.into_inner().map_or(finished, Err), children);
        }
    }
}
