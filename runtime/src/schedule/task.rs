//! A command that is free to run, as a task of the pool.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::{Event, Executor, Plan, Work};
use crate::Error;
use crate::error::catch_panic;
use crate::pool::sync::atomic::AtomicBool;
use crate::pool::sync::atomic::Ordering::Relaxed;
use crate::pool::{Demand, Job, Pool, Task};

pub(super) struct Running {
    event: Arc<Event>,
    work: Box<dyn Work>,
    executor: Executor,
    job: Job,
    has_started: AtomicBool,
    failure: OnceLock<Error>,
}

impl Running {
    pub fn new(event: Arc<Event>, work: Box<dyn Work>, plan: Plan, pool: &Pool) -> Arc<Self> {
        let Plan { parts, grain, hoped_grain, expected, executor } = plan;
        let (most, is_ordered) = (plan.threads(), !work.never_waits());
        let job = pool.job(Demand { parts, grain, hoped_grain, expected, most, is_ordered });
        Arc::new(Self {
            event,
            work,
            executor,
            job,
            has_started: false.into(),
            failure: OnceLock::new(),
        })
    }

    /// Whether a thread that is blocked until `awaited` is complete may take part.
    pub fn suits_waiter(&self, awaited: &Event) -> bool {
        self.executor != Executor::Worker && awaited.implies(&self.event)
    }
}

impl Task for Running {
    fn job(&self) -> &Job {
        &self.job
    }

    fn run(&self, parts: Range<u64>) {
        if !self.has_started.load(Relaxed) && !self.has_started.swap(true, Relaxed) {
            self.event.start();
        }
        if self.failure.get().is_none()
            && let Err(error) = catch_panic(|| self.work.run(parts))
        {
            _ = self.failure.set(error);
        }
    }

    fn leave(self: Arc<Self>) -> bool {
        let Some(Self { event, mut work, failure, .. }) = Arc::into_inner(self) else {
            return false;
        };
        let finished = catch_panic(|| work.finish());
        let children = work.children();
        event.let_go(work);
        event.end(failure.into_inner().map_or(finished, Err), children);
        true
    }
}
