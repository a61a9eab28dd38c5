//! The scheduler's primitives, made of shuttle's, which decides who runs at each use of one.

use std::cell::Cell;
use std::ops::{Deref, DerefMut};
pub use std::sync::Arc as Shared;

use shuttle::rand::{Rng, thread_rng};
use shuttle::sync::Condvar;
pub use shuttle::sync::atomic;
use shuttle::thread;
pub use shuttle::thread_local;

use crate::callbacks::{Callback, Ticket};
use crate::os::Cpus;

std::thread_local! {
    /// How many threads the system grants. It holds for all of a model's, which share a real one.
    pub static GRANTED_THREADS: Cell<usize> = const { Cell::new(usize::MAX) };
}

#[derive(Default)]
pub struct Mutex<T>(shuttle::sync::Mutex<T>);

pub struct MutexGuard<'a, T> {
    mutex: &'a Mutex<T>,
    held: Option<shuttle::sync::MutexGuard<'a, T>>,
}

impl<T> Mutex<T> {
    pub fn new(value: T) -> Self {
        Self(shuttle::sync::Mutex::new(value))
    }

    pub fn lock(&self) -> MutexGuard<'_, T> {
        MutexGuard { mutex: self, held: self.0.lock().ok() }
    }

    pub fn get_mut(&mut self) -> &mut T {
        self.0.get_mut().unwrap()
    }
}

impl<T> MutexGuard<'_, T> {
    pub fn unlocked<R>(guard: &mut Self, body: impl FnOnce() -> R) -> R {
        guard.held = None;
        let result = body();
        *guard = guard.mutex.lock();
        result
    }
}

impl<T> Deref for MutexGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.held.as_ref().unwrap()
    }
}

impl<T> DerefMut for MutexGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.held.as_mut().unwrap()
    }
}

#[derive(Default)]
pub struct Latch {
    is_open: shuttle::sync::Mutex<bool>,
    opened: Condvar,
}

impl Latch {
    pub fn open(&self) {
        *self.is_open.lock().unwrap() = true;
        self.opened.notify_all();
    }

    pub fn wait(&self) {
        drop(self.opened.wait_while(self.is_open.lock().unwrap(), |is_open| !*is_open));
    }
}

#[derive(Default)]
pub struct Thread(atomic::AtomicBool);

impl Thread {
    pub fn spawn(&self, rank: usize, _: &Cpus, job: impl FnOnce() + Send + 'static) -> bool {
        let is_granted = rank < GRANTED_THREADS.get();
        self.0.store(is_granted, atomic::Ordering::SeqCst);
        is_granted.then(|| thread::spawn(job)).is_some()
    }

    pub fn is_started(&self) -> bool {
        self.0.load(atomic::Ordering::SeqCst)
    }

    pub fn keep_to(&self, _: Option<&Cpus>, _: &Cpus) {}
}

pub fn current_cpu() -> usize {
    0
}

/// Nobody waits for the ticket: the mailbox and its timeouts are outside the model.
pub fn post(callback: Callback) -> Ticket {
    thread::spawn(callback);
    0
}

pub fn run_stranded() {}

/// Patience may run out at any moment.
pub fn watch(_: u64, happened: impl Fn() -> bool) -> bool {
    (0..thread_rng().gen_range(0..4)).any(|_| happened())
}

pub fn yield_now() {}
