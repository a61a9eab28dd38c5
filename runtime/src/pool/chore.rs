//! Work outside any queue, which whoever needs it done does, with any threads that are free.
//!
//! Its parts go to the same seats as those of a launch, so each page is first touched on the node
//! that will use it. Nobody waits for a seat, so a chore can be done from inside any other work.

use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;

use super::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use super::sync::atomic::{AtomicBool, AtomicU64};
use super::sync::watch;
use super::{Demand, Job, PATIENCE, Pool, RANK, Task};

pub struct Chore {
    job: Job,
    /// It is not called after the last part is done, but may be dropped much later.
    work: Box<dyn Fn(Range<u64>) + Send + Sync>,
    has_begun: AtomicBool,
    left: AtomicU64,
}

/// The pool's reference, which is counted apart from the owner's.
struct Listed(Arc<Chore>);

impl Chore {
    /// Each thread is to get `worth` parts or more.
    pub fn new(
        pool: &Pool,
        parts: u64,
        worth: u64,
        work: impl Fn(Range<u64>) + Send + Sync + 'static,
    ) -> Arc<Self> {
        let threads = parts / worth;
        let job = pool.job(Demand {
            parts,
            grain: 1,
            hoped_grain: 1,
            expected: None,
            most: threads,
            is_ordered: false,
        });
        Arc::new(Self { job, work: Box::new(work), has_begun: false.into(), left: parts.into() })
    }

    pub fn is_done(&self) -> bool {
        self.left.load(Acquire) == 0
    }

    /// Returns once every part has been done or skipped. Threads may call it side by side.
    pub fn complete(self: &Arc<Self>, pool: &Arc<Pool>) {
        if self.is_done() {
            return;
        }
        let is_first = self.begin();
        if is_first && self.job.team.is_some() {
            let seat = RANK.with(Cell::get).is_none().then(|| pool.seat_waiter()).flatten();
            pool.submit(Arc::new(Listed(self.clone())));
            let is_own = |task: &dyn std::any::Any| {
                task.downcast_ref().is_some_and(|it: &Listed| Arc::ptr_eq(&it.0, self))
            };
            seat.into_iter().for_each(|seat| seat.help(is_own, || self.is_done()));
        }
        self.finish(is_first, &self.work);
    }

    /// As [`Self::complete`], but the parts that nobody has begun are left undone.
    pub fn skip(&self) {
        if !self.is_done() {
            self.finish(self.begin(), &|_| {});
        }
    }

    fn begin(&self) -> bool {
        !self.has_begun.load(Relaxed) && !self.has_begun.swap(true, Relaxed)
    }

    fn finish(&self, is_first: bool, work: &dyn Fn(Range<u64>)) {
        if is_first || self.job.team.is_some() {
            self.job.work(RANK.with(Cell::get).unwrap_or(0), |parts| self.count(parts, work));
        }
        while !watch(PATIENCE, || self.is_done()) {
            std::thread::yield_now();
        }
    }

    fn count(&self, parts: Range<u64>, work: &dyn Fn(Range<u64>)) {
        work(parts.clone());
        self.left.fetch_sub(parts.end - parts.start, AcqRel);
    }
}

impl Task for Listed {
    fn job(&self) -> &Job {
        &self.0.job
    }

    fn run(&self, parts: Range<u64>) {
        self.0.count(parts, &self.0.work);
    }

    fn leave(self: Arc<Self>) -> bool {
        Arc::into_inner(self).is_some()
    }
}
