//! What the pool knows of the work that it runs.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use super::shares::Shares;
use super::sync::Shared;
use super::sync::atomic::Ordering::Relaxed;
use super::sync::atomic::{AtomicBool, AtomicUsize};

/// Work in parts that several threads may share. The last of them to leave finishes it.
pub trait Task: Any + Send + Sync {
    fn job(&self) -> &Job;

    fn run(&self, parts: Range<u64>);

    /// Each reference that the pool had comes back here. Tells whether that finished the task.
    fn leave(self: Arc<Self>) -> bool;
}

/// What a task asks of the pool.
#[derive(Clone, Copy)]
pub struct Demand {
    pub parts: u64,
    /// The fewest parts that are worth handing to a thread.
    pub grain: u64,
    /// The same if it is as short as expected. It counts for less as more threads are called.
    pub hoped_grain: u64,
    /// How many threads it is expected to keep busy, unless it is sure to need the most that it could.
    pub expected: Option<u64>,
    pub most: u64,
    /// Its parts start in the order of their numbers.
    pub is_ordered: bool,
}

/// The parts of a task, and the threads that have been called to it. [`Pool::job`](super::Pool::job)
/// makes one.
pub struct Job {
    pub(super) parts: u64,
    /// `None` if one thread does it all.
    pub(super) team: Option<Team>,
}

pub(super) struct Team {
    pub shares: Shares,
    pub expected: usize,
    pub is_sure: bool,
    pub most: usize,
    /// How many threads have been called or are about to be, the leader included.
    pub called: AtomicUsize,
    /// The next thread to come is to watch whether more are needed, before it works.
    pub wants_watcher: AtomicBool,
}

impl Job {
    /// Whether another thread would find parts to do.
    pub(super) fn is_open(&self) -> bool {
        self.team.as_ref().is_some_and(|team| team.shares.has_unclaimed())
    }

    /// Gives runs of parts to `work` until none is left to claim. `rank` is the thread's seat.
    pub(super) fn work(&self, rank: usize, mut work: impl FnMut(Range<u64>)) {
        match &self.team {
            Some(team) => team.shares.work(rank, || team.called.load(Relaxed), work),
            None => work(0..self.parts),
        }
    }
}

/// Keeps a task from finishing. A thread that calls others gives them holds on its own, so the
/// holds make a tree, and no count is shared by more than a few threads.
#[derive(Clone)]
pub(super) enum Hold {
    Root(Arc<dyn Task>),
    Branch(Shared<Hold>),
}

impl Hold {
    pub fn task(&self) -> &Arc<dyn Task> {
        match self {
            Self::Root(task) => task,
            Self::Branch(parent) => parent.task(),
        }
    }

    /// The same hold, in a form whose clones count apart from those of any other thread.
    pub fn branch(self) -> Self {
        Self::Branch(Shared::new(self))
    }

    /// Whether any clone of a branch is left.
    pub fn is_shared(&self) -> bool {
        matches!(self, Self::Branch(parent) if Shared::strong_count(parent) > 1)
    }

    /// Tells whether that finished the task.
    pub fn release(self) -> bool {
        match self {
            Self::Root(task) => task.leave(),
            Self::Branch(parent) => Shared::into_inner(parent).is_some_and(Self::release),
        }
    }
}
