//! One compute unit: who sits there, and the call that waits for them.
//!
//! Only a seat's holder and the one thread that calls on it touch its cache line.

use std::ops::Range;
use std::sync::Arc;

use super::sync::atomic::Ordering::{Relaxed, SeqCst};
use super::sync::atomic::{AtomicBool, AtomicU64};
use super::sync::{Mutex, MutexGuard, Thread};
use super::task::{Hold, Task};

pub(super) enum Call {
    /// To find a task in the pool's lists.
    Look,
    /// To call on the seats of these ranks in turn, and then take part.
    Help(Hold, Range<usize>),
}

#[derive(Default)]
pub(super) struct Seat {
    desk: Mutex<Desk>,
    /// Whether it has a call, or a holder who is busy. It changes under the lock.
    is_taken: AtomicBool,
    /// Changes when the holder should look at the desk again.
    bell: AtomicU64,
    pub thread: Thread,
}

#[derive(Default)]
struct Desk {
    holder: Option<Holder>,
    /// Counts the holders, so that a worker can tell that it has lost the seat.
    tenure: u64,
    call: Option<Call>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Holder {
    Worker,
    Waiter,
}

/// What a holder finds at its desk.
pub(super) enum Post {
    Call(Call),
    /// Nothing, until the bell differs from this.
    Empty(u64),
    Lost,
}

/// Starts a worker with the given tenure. Tells whether the system has a thread for it.
pub(super) trait Hire: FnOnce(u64) -> bool {}
impl<F: FnOnce(u64) -> bool> Hire for F {}

impl Seat {
    pub fn is_free(&self) -> bool {
        !self.is_taken.load(SeqCst)
    }

    pub fn has_rung_since(&self, bell: u64) -> bool {
        self.bell.load(Relaxed) != bell
    }

    /// Hands it a call, if it is free and has or can get a holder.
    pub fn call(&self, call: impl FnOnce() -> Call, hire: impl Hire) -> bool {
        let Some(mut desk) = self.is_free().then(|| self.desk.lock()).filter(|_| self.is_free())
        else {
            return false;
        };
        if desk.holder.is_none() && !self.hire(&mut desk, hire) {
            return false;
        }
        desk.call = Some(call());
        self.is_taken.store(true, SeqCst);
        self.bell.fetch_add(1, Relaxed);
        true
    }

    /// Takes back a call to help with `task` that has not been answered.
    pub fn withdraw(&self, task: &Arc<dyn Task>) -> Option<Hold> {
        let is_for_task =
            |call: &mut Call| matches!(call, Call::Help(it, _) if Arc::ptr_eq(it.task(), task));
        let mut desk = self.desk.lock();
        let Call::Help(hold, _) = desk.call.take_if(is_for_task)? else { return None };
        self.is_taken.store(false, SeqCst);
        Some(hold)
    }

    /// The holder is busy from the call that this gives until it [rests](Self::rest).
    pub fn answer(&self, tenure: u64) -> Post {
        let mut desk = self.desk.lock();
        match desk.tenure == tenure {
            true => {
                desk.call.take().map_or_else(|| Post::Empty(self.bell.load(Relaxed)), Post::Call)
            }
            false => Post::Lost,
        }
    }

    pub fn rest(&self) {
        let _desk = self.desk.lock();
        self.is_taken.store(false, SeqCst);
    }

    /// Gives up the seat, unless a call has come. Tells whether the worker is rid of it.
    pub fn retire(&self, tenure: u64) -> bool {
        let mut desk = self.desk.lock();
        if desk.tenure == tenure && desk.call.is_none() {
            desk.holder = None;
        }
        desk.tenure != tenure || desk.call.is_none()
    }

    /// Gives it to an application's thread, unless another or a busy worker has it. That thread
    /// inherits any call, and gets its tenure.
    pub fn take_over(&self) -> Option<u64> {
        let mut desk = self.desk.lock();
        if desk.holder == Some(Holder::Waiter) || !self.is_free() && desk.call.is_none() {
            return None;
        }
        (desk.holder, desk.tenure) = (Some(Holder::Waiter), desk.tenure + 1);
        self.bell.fetch_add(1, Relaxed);
        Some(desk.tenure)
    }

    /// Ends a waiter's tenure. A call to help that it has `declined`, or not yet seen, goes to a
    /// worker, or else comes back.
    pub fn hand_back(&self, declined: Option<Call>, hire: impl Hire) -> Option<Hold> {
        let mut desk = self.desk.lock();
        desk.holder = None;
        let call = declined.or(desk.call.take());
        if matches!(call, Some(Call::Help(..))) && self.hire(&mut desk, hire) {
            desk.call = call;
            return None;
        }
        self.is_taken.store(false, SeqCst);
        if let Some(Call::Help(hold, _)) = call { Some(hold) } else { None }
    }

    fn hire(&self, desk: &mut MutexGuard<'_, Desk>, hire: impl Hire) -> bool {
        desk.tenure += 1;
        desk.holder = hire(desk.tenure).then_some(Holder::Worker);
        desk.holder.is_some()
    }
}
