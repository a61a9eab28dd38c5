//! All that the scheduler uses to share state, start threads and wait.
//!
//! `schedule::model` puts a model checker's own in this module's place, and `schedule::simulation`
//! those of a made-up machine.

use std::hint::spin_loop;
use std::io::ErrorKind;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
pub use std::sync::{Arc as Shared, atomic};
pub use std::thread::yield_now;
pub use std::thread_local;

pub use parking_lot::{Mutex, MutexGuard};
use rayon_core::{ThreadBuilder, ThreadPool, ThreadPoolBuilder};

pub(crate) use crate::callbacks::{post, run_stranded};
use crate::os;
use crate::os::Cpus;
pub use crate::os::current_cpu;

/// Opens once. Threads sleep until it has.
#[derive(Default)]
pub struct Latch(OnceLock<()>);

impl Latch {
    pub fn open(&self) {
        _ = self.0.set(());
    }

    pub fn wait(&self) {
        self.0.wait();
    }
}

/// The thread of one seat's workers: a rayon pool of one, so that the seat's parts stay with it. It
/// starts with the first job, and each later one asks again if the system has refused.
#[derive(Default)]
pub struct Thread {
    pool: OnceLock<ThreadPool>,
    is_at_home: AtomicBool,
}

impl Thread {
    /// Drops `job` and gives false if there is no thread. Calls must not overlap.
    pub fn spawn(&self, rank: usize, cpus: &Cpus, job: impl FnOnce() + Send + 'static) -> bool {
        if !self.is_started() && rank < os::affordable_threads() {
            let (cpus, name) = (cpus.clone(), format!("gantry-{rank}"));
            let start = |thread: ThreadBuilder| match os::try_spawn(&name, || thread.run()) {
                true => Ok(()),
                false => Err(ErrorKind::WouldBlock.into()),
            };
            let builder = ThreadPoolBuilder::new().num_threads(1).spawn_handler(start);
            if let Ok(pool) = builder.start_handler(move |_| cpus.confine_this_thread()).build() {
                _ = self.pool.set(pool);
            }
        }
        self.pool.get().inspect(|pool| pool.spawn(job)).is_some()
    }

    pub fn is_started(&self) -> bool {
        self.pool.get().is_some()
    }

    /// Is called on the thread, with its one home or with none.
    pub fn keep_to(&self, home: Option<&Cpus>, all: &Cpus) {
        if self.is_at_home.load(Relaxed) != home.is_some() {
            self.is_at_home.store(home.is_some(), Relaxed);
            home.unwrap_or(all).confine_this_thread();
        }
    }
}

/// Spins until `happened` or for so many nanoseconds, and tells which.
pub fn watch(nanos: u64, happened: impl Fn() -> bool) -> bool {
    let deadline = os::now() + nanos;
    while os::now() < deadline {
        for _ in 0..16 {
            if happened() {
                return true;
            }
            spin_loop();
        }
    }
    false
}
