//! Calls threads to a task, by a tree and only as far as the task needs them.
//!
//! The leader calls as many as the task is expected to keep busy. Each call names a range of ranks,
//! which its receiver calls in turn. Where the task could use more, the first helper to arrive
//! *watches*: if parts are still unclaimed a moment later, it calls another wave, which has a
//! watcher of its own. So a task that runs long is never left to the threads that are stuck in it,
//! and a thread is only ever started for a task that has outlasted the wave before.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::seat::Call;
use super::sync::atomic::Ordering::{Relaxed, SeqCst};
use super::sync::{watch, yield_now};
use super::task::{Hold, Task};
use super::{Pool, Role};

/// The most seats that a thread calls for one range.
const FAN_OUT: usize = 8;

/// Nanoseconds that a watcher gives the threads before it.
const PROOF: u64 = 20_000;

/// Threads are started only for a task whose size is sure, or that lasts this much longer again, or once so many in a row
/// have outlasted all the threads that there are.
const PROOF_FOR_NEW_THREADS: u64 = 200_000;
const STREAK: usize = 16;

/// One thread's hold on a task, and the seats that it has called.
pub(super) struct Muster {
    hold: Hold,
    called: SmallVec<[usize; FAN_OUT]>,
}

impl Muster {
    pub fn task(&self) -> &Arc<dyn Task> {
        self.hold.task()
    }
}

impl Pool {
    /// Does the calling that falls to a thread.
    pub(super) fn muster(self: &Arc<Self>, hold: Hold, role: Role) -> Muster {
        let mut muster = Muster { hold, called: SmallVec::new() };
        let Some(team) = &muster.task().job().team else { return muster };
        match role {
            Role::Leader => {
                let count = team.called.load(Relaxed);
                let is_alone = self.unfinished.load(SeqCst) == 1;
                let end = if is_alone { count } else { self.reach(count - 1) };
                muster = self.call_ranks(muster, 0..end);
            }
            Role::Helper(ranks) => {
                let watches =
                    team.wants_watcher.load(SeqCst) && team.wants_watcher.swap(false, Relaxed);
                muster = self.call_ranks(muster, ranks);
                if let Some(ranks) = watches.then(|| self.next_wave(muster.task())).flatten() {
                    muster = self.call_ranks(muster, ranks);
                }
            }
        }
        muster
    }

    fn next_wave(&self, task: &Arc<dyn Task>) -> Option<Range<usize>> {
        let team = task.job().team.as_ref()?;
        let (called, proved) = (team.called.load(Relaxed), self.proved.load(Relaxed));
        let is_claimed = || !team.shares.has_unclaimed();
        let is_long = !watch(PROOF, is_claimed);
        if called >= proved && !team.is_sure {
            let streak = if is_long { self.streak.load(Relaxed) + 1 } else { 0 };
            self.streak.store(streak % STREAK, Relaxed);
            // A preempted thread makes a short task look long, so it is offered the watcher's CPU.
            let give_way = || {
                yield_now();
                is_claimed()
            };
            if is_long && streak < STREAK && watch(PROOF_FOR_NEW_THREADS, give_way) {
                return None;
            }
        }
        if !is_long {
            return None;
        }
        let count =
            if called < proved { proved.min(4 * called) } else { 2 * called }.min(team.most);
        self.proved.fetch_max(count, Relaxed);
        team.called.store(count, Relaxed);
        team.wants_watcher.store(count < team.most, SeqCst);
        Some(0..self.reach(count - called).max(count))
    }

    /// How many of the first ranks it takes to have so many `free` seats among them.
    fn reach(&self, free: usize) -> usize {
        let mut ranks = (0..self.seats.len()).filter(|&rank| self.seats[rank].is_free());
        ranks.nth(free - 1).map_or(self.seats.len(), |last| last + 1)
    }

    fn call_ranks(self: &Arc<Self>, mut muster: Muster, ranks: Range<usize>) -> Muster {
        if ranks.is_empty() {
            return muster;
        }
        muster.hold = muster.hold.branch();
        let step = ranks.len().div_ceil(FAN_OUT);
        for start in ranks.clone().step_by(step) {
            if !muster.task().job().is_open() {
                break;
            }
            let (end, mut is_refused) = (ranks.end.min(start + step), false);
            let calls = |&rank: &usize| {
                let call = || Call::Help(muster.hold.clone(), rank + 1..end);
                let hire = |tenure| {
                    is_refused = is_refused || !self.hire(rank, tenure);
                    !is_refused
                };
                self.seats[rank].call(call, hire)
            };
            muster.called.extend((start..end).find(calls));
        }
        muster
    }

    /// Takes back the calls that have not been answered, so that the task does not wait for a thread
    /// to wake up only to find it done.
    pub(super) fn dismiss(self: &Arc<Self>, Muster { hold, called }: Muster) -> Hold {
        for rank in called.into_iter().take_while(|_| hold.is_shared()) {
            if let Some(theirs) = self.seats[rank].withdraw(hold.task()) {
                self.release(theirs);
                self.look_for_others();
            }
        }
        hold
    }
}
