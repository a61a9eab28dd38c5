//! What the scheduler needs to know about the work of a command.

use std::ops::Range;

use parking_lot::Mutex;

use super::Child;
use crate::Result;
use crate::callbacks::Callback;

/// Nanoseconds of work that make a claim on the shared counter negligible.
const GRAIN: u64 = 1_500;

/// Nanoseconds of work for each thread beyond the second, which make calling it worth while.
const WORTH_A_THREAD: u64 = 6_000;

/// The work of one command, in independent parts. It owns all that it needs.
pub trait Work: Send + Sync {
    /// May be asked more than once before the work starts; `parts` must not change.
    fn plan(&self) -> Plan;

    /// Does some parts. Threads call this side by side, with ranges that together cover each part
    /// once. After an error the remaining parts are skipped.
    fn run(&self, parts: Range<u64>) -> Result<()>;

    /// Whether no part can be waiting for an earlier one, so that they may start in any order.
    fn never_waits(&self) -> bool {
        true
    }

    /// Called once, after all parts have been run.
    fn finish(&self) -> Result<()> {
        Ok(())
    }

    /// The commands that the work has enqueued. Asked once, after `finish`, and never of work
    /// that may run on any thread.
    fn children(&mut self) -> Vec<Child> {
        Vec::new()
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub parts: u64,
    /// The fewest parts that are worth handing to a thread.
    pub grain: u64,
    /// The same if it is as short as expected.
    pub hoped_grain: u64,
    /// How many threads it is expected to keep busy. More come if it proves to need them. `None` if
    /// every grain is sure to be worth one.
    pub expected: Option<u64>,
    pub executor: Executor,
}

impl Plan {
    /// For work whose grain is sure to be worth a thread.
    pub const fn new(parts: u64, grain: u64, executor: Executor) -> Self {
        Self { parts, grain, hoped_grain: grain, expected: None, executor }
    }

    /// For a launch on a device of so many `threads` that is thought to take one of them `nanos`.
    /// Unless that `is_sure`, it may take far longer, and so stays open to them all.
    pub fn of_launch(parts: u64, nanos: u64, threads: u64, is_sure: bool) -> Self {
        let hoped_grain = parts.saturating_mul(GRAIN) / nanos.max(1);
        let grain = if is_sure { hoped_grain } else { hoped_grain.min(parts / (32 * threads)) };
        Self {
            parts,
            grain,
            hoped_grain,
            expected: Some(2 + nanos / WORTH_A_THREAD),
            executor: Executor::WorkerOrWaiter,
        }
    }

    /// How many threads could share the work.
    pub fn threads(&self) -> u64 {
        (self.parts / self.grain.max(1)).max(1)
    }
}

/// Which threads may do some work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Executor {
    /// It is sure to be over in a few microseconds, so even the enqueueing call may do it.
    AnyThread,
    /// The pool's workers, and application threads that are blocked until it is done.
    WorkerOrWaiter,
    Worker,
}

/// The work of commands that only order others: markers, barriers, maps and migrations.
pub struct Nothing;

impl Work for Nothing {
    fn plan(&self) -> Plan {
        Plan::new(0, 1, Executor::AnyThread)
    }

    fn run(&self, _: Range<u64>) -> Result<()> {
        Ok(())
    }
}

/// A call of the application's code as a command, such as a native kernel.
pub struct HostCall(Mutex<Option<Callback>>);

impl HostCall {
    pub fn new(call: impl FnOnce() + Send + 'static) -> Self {
        Self(Mutex::new(Some(Box::new(call))))
    }
}

impl Work for HostCall {
    fn plan(&self) -> Plan {
        Plan::new(1, 1, Executor::Worker)
    }

    fn run(&self, _: Range<u64>) -> Result<()> {
        let call = self.0.lock().take();
        call.into_iter().for_each(|call| call());
        Ok(())
    }
}
