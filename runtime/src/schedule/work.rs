//! What the scheduler needs to know about the work of a command.

use std::ops::Range;

use parking_lot::Mutex;

use super::Child;
use crate::Result;
use crate::callbacks::Callback;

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
    pub executor: Executor,
}

impl Plan {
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
        Plan { parts: 0, grain: 1, executor: Executor::AnyThread }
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
        Plan { parts: 1, grain: 1, executor: Executor::Worker }
    }

    fn run(&self, _: Range<u64>) -> Result<()> {
        let call = self.0.lock().take();
        call.into_iter().for_each(|call| call());
        Ok(())
    }
}
