//! A command that is free to run, and how threads divide its parts among them.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use super::{Event, Place, Plan, Work};
use crate::Error;
use crate::error::catch_panic;

/// Each thread that takes part holds an `Arc` of the task. The last one to let go finishes it.
pub(super) struct Task {
    event: Arc<Event>,
    work: Box<dyn Work>,
    plan: Plan,
    /// How many threads can usefully take part.
    width: usize,
    /// The first part that nobody has claimed.
    next: AtomicU64,
    failure: OnceLock<Error>,
}

impl Task {
    pub fn new(event: Arc<Event>, work: Box<dyn Work>, plan: Plan, threads: usize) -> Arc<Self> {
        let width = plan.threads().min(threads as u64) as usize;
        Arc::new(Self { event, work, plan, width, next: 0.into(), failure: OnceLock::new() })
    }

    pub fn width(&self) -> usize {
        self.width
    }

    /// Whether a thread that is blocked until `awaited` is complete may take part.
    pub fn suits_waiter(&self, awaited: &Event) -> bool {
        self.plan.place != Place::Worker && awaited.implies(&self.event)
    }

    /// Runs parts until none is left to claim.
    pub fn take_part(&self) {
        while let Some(parts) = self.claim() {
            if parts.start == 0 {
                self.event.start();
            }
            if let Err(error) = catch_panic(|| self.work.run(parts)) {
                _ = self.failure.set(error);
                self.next.store(self.plan.parts, Relaxed);
            }
        }
    }

    /// Claims the next run of parts. Runs are long at first, which keeps memory accesses in order
    /// and the counter quiet, and short at the end, so that all threads finish together.
    fn claim(&self) -> Option<Range<u64>> {
        let Plan { parts, grain, .. } = self.plan;
        let share = if self.width == 1 { 1 } else { 3 * self.width as u64 };
        let end =
            |start: u64| start + ((parts - start) / share).max(grain.max(1)).min(parts - start);
        let start =
            self.next.fetch_update(Relaxed, Relaxed, |s| (s < parts).then(|| end(s))).ok()?;
        Some(start..end(start))
    }

    pub fn leave(self: Arc<Self>) {
        if let Some(Self { event, mut work, failure, .. }) = Arc::into_inner(self) {
            let finished = catch_panic(|| work.finish());
            let children = work.children();
            drop(work);
            event.end(failure.into_inner().map_or(finished, Err), children);
        }
    }

    /// Fails the command without running it.
    pub fn abandon(self: Arc<Self>, error: Error) {
        _ = self.failure.set(error);
        self.leave();
    }
}
