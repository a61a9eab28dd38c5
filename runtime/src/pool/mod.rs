//! The threads of a device, and the tasks that are ready for them.
//!
//! A pool has one *seat* for each compute unit. A seat is taken by a worker, which is a rayon job
//! that serves tasks until it has been idle for a moment, or by an application thread that is
//! blocked on a command and does its work instead of sleeping. Counting both kinds keeps threads
//! from outnumbering the CPUs, and means that none is started or woken while another could do the
//! work. If the system refuses every thread, whoever makes a task ready runs it.

#[cfg_attr(all(test, feature = "model-check"), path = "model_sync.rs")]
pub mod sync;

use std::any::Any;
use std::collections::VecDeque;
use std::sync::Arc;

use self::sync::atomic::AtomicUsize;
use self::sync::atomic::Ordering::Relaxed;
use self::sync::{Mutex, MutexGuard, Threads, watch};
use crate::callbacks;
use crate::os::Cpus;

/// How far into the ready tasks a waiter looks for one of its own.
const WAITER_LOOKAHEAD: usize = 16;

/// Work that several threads may share. The last of them to leave finishes it.
pub trait Task: Any + Send + Sync {
    /// How many threads can usefully take part.
    fn width(&self) -> usize;

    /// Works until nothing is left to claim.
    fn take_part(&self);

    fn leave(self: Arc<Self>);
}

pub struct Pool {
    cpus: Cpus,
    threads: Threads,
    state: Mutex<State>,
    /// Changes when idle threads should look at `state` again. They watch this, not the lock.
    news: AtomicUsize,
}

#[derive(Default)]
struct State {
    /// Oldest first. A task for several threads stays here until all its parts are claimed.
    ready: VecDeque<Arc<dyn Task>>,
    workers: usize,
    waiters: usize,
    /// The workers and waiters that are in a task.
    busy: usize,
    /// Whether a thread of the application is doing the workers' job, because there are none.
    has_stand_in: bool,
}

impl State {
    fn take(&mut self, index: usize) -> Option<Arc<dyn Task>> {
        let task = self.ready.get(index)?;
        self.busy += 1;
        if task.width() > 1 { Some(task.clone()) } else { self.ready.remove(index) }
    }
}

impl Pool {
    /// Starts no thread.
    pub fn new(cpus: Cpus) -> Arc<Self> {
        Arc::new(Self {
            cpus,
            threads: Threads::default(),
            state: Mutex::default(),
            news: 0.into(),
        })
    }

    pub fn cpus(&self) -> &Cpus {
        &self.cpus
    }

    pub fn seats(&self) -> usize {
        self.cpus.threads()
    }

    pub fn submit(self: &Arc<Self>, task: Arc<dyn Task>) {
        let mut state = self.state.lock();
        state.ready.push_back(task);
        self.news.fetch_add(1, Relaxed);
        self.staff(state);
    }

    /// Seats the calling thread, unless every seat has a busy thread in it.
    pub fn seat_waiter(self: &Arc<Self>) -> Option<Seat<'_>> {
        let mut state = self.state.lock();
        if state.busy.max(state.waiters) >= self.seats() {
            return None;
        }
        state.waiters += 1;
        if state.workers + state.waiters > self.seats() {
            self.news.fetch_add(1, Relaxed);
        }
        Some(Seat(self))
    }

    /// Calls in as many workers as the ready tasks can use.
    fn staff(self: &Arc<Self>, mut state: MutexGuard<'_, State>) {
        if state.ready.is_empty() {
            return;
        }
        let wanted: usize = state.ready.iter().take(self.seats()).map(|task| task.width()).sum();
        let seated = state.workers + state.waiters;
        let missing = (state.busy + wanted).min(self.seats()).saturating_sub(seated);
        state.workers += missing;
        drop(state);
        for called in 0..missing {
            let pool = self.clone();
            if !self.threads.spawn(&self.cpus, move || callbacks::held_off(|| pool.serve())) {
                return self.stand_in(missing - called);
            }
        }
    }

    /// Gives up the seats of `refused` workers and runs the ready tasks here, with those that they
    /// make ready. One thread does so at a time, which keeps a long chain from recursing.
    fn stand_in(&self, refused: usize) {
        let mut state = self.state.lock();
        state.workers -= refused;
        if std::mem::replace(&mut state.has_stand_in, true) {
            return;
        }
        while let Some(task) = state.take(0) {
            MutexGuard::unlocked(&mut state, || callbacks::held_off(|| self.execute(task)));
        }
        state.has_stand_in = false;
    }

    /// Has up to `count` idle threads join the caller in a brief `job`, which the caller must be
    /// able to finish alone.
    pub fn call_helpers(&self, count: usize, job: impl Fn() + Clone + Send + 'static) {
        let idle = self.seats().saturating_sub(self.state.lock().busy + 1);
        (0..count.min(idle)).all(|_| self.threads.spawn(&self.cpus, job.clone()));
    }

    /// The life of a worker.
    fn serve(self: &Arc<Self>) {
        let mut patient = true;
        let mut state = self.state.lock();
        // A waiter that finds the seats full takes one from a worker.
        while state.workers + state.waiters <= self.seats() {
            if let Some(task) = state.take(0) {
                MutexGuard::unlocked(&mut state, || self.execute(task));
                patient = true;
            } else if patient && (state.busy > 0 || state.workers < self.seats()) {
                let seen = self.news.load(Relaxed);
                let has_news = || self.news.load(Relaxed) != seen;
                patient = MutexGuard::unlocked(&mut state, || watch(has_news));
            } else {
                // Out of patience, or idle on the CPU that the application needs to enqueue more.
                break;
            }
        }
        state.workers -= 1;
    }

    fn execute(&self, task: Arc<dyn Task>) {
        task.take_part();
        let mut state = self.state.lock();
        state.busy -= 1;
        if task.width() > 1 {
            // Workers only take the first task and waiters do not look far, so it is near.
            let listed =
                state.ready.iter().take(WAITER_LOOKAHEAD).position(|t| Arc::ptr_eq(t, &task));
            listed.map(|index| state.ready.remove(index));
        }
        drop(state);
        task.leave();
    }
}

/// An application thread's place in a pool.
pub struct Seat<'a>(&'a Arc<Pool>);

impl Seat<'_> {
    /// Works on the tasks that `suit` until `is_done`, or there has been none for a while.
    pub fn help(self, suit: impl Fn(&dyn Any) -> bool, is_done: impl Fn() -> bool) {
        let pool = self.0;
        while !is_done() {
            let mut state = pool.state.lock();
            let seen = pool.news.load(Relaxed);
            let own = state.ready.iter().take(WAITER_LOOKAHEAD).position(|t| suit(&**t));
            let task = own.and_then(|index| state.take(index));
            let others_wait = !state.ready.is_empty();
            drop(state);
            match task {
                Some(task) => callbacks::held_off(|| pool.execute(task)),
                // A worker can make better use of the seat.
                None if others_wait => break,
                None if watch(|| is_done() || pool.news.load(Relaxed) != seen) => {}
                None => break,
            }
        }
    }
}

impl Drop for Seat<'_> {
    fn drop(&mut self) {
        let mut state = self.0.state.lock();
        state.waiters -= 1;
        self.0.staff(state);
    }
}
