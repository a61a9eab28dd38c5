//! All that the scheduler uses to share state, start threads and wait.
//!
//! The tests in `model` put a model checker's own in this module's place.

use std::hint::spin_loop;
use std::sync::OnceLock;
pub use std::sync::atomic;

use gantry_cl_headers::CL_OUT_OF_RESOURCES;
pub use parking_lot::{Mutex, MutexGuard};
use rayon_core::{ThreadPool, ThreadPoolBuilder};

pub use super::callbacks::post;
use crate::host::{self, Cpus};
use crate::{Result, error};

/// Nanoseconds that an idle thread watches for work before it sleeps: about twice what it costs to
/// sleep and be woken.
const PATIENCE: u64 = 80_000;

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

/// A thread for each seat. They start with the first job.
#[derive(Default)]
pub struct Threads(OnceLock<ThreadPool>);

impl Threads {
    pub fn spawn(&self, cpus: &Cpus, job: impl FnOnce() + Send + 'static) -> Result<()> {
        let threads = match self.0.get() {
            Some(threads) => threads,
            None => self.start(cpus.clone())?,
        };
        threads.spawn(job);
        Ok(())
    }

    fn start(&self, cpus: Cpus) -> Result<&ThreadPool> {
        let builder = ThreadPoolBuilder::new()
            .num_threads(cpus.threads())
            .stack_size(host::THREAD_STACK)
            .thread_name(|index| format!("gantry-{index}"))
            .start_handler(move |_| cpus.confine_this_thread());
        let threads = host::with_signals_blocked(|| builder.build())
            .map_err(|cause| error!(CL_OUT_OF_RESOURCES, "cannot start threads: {cause}"))?;
        Ok(self.0.get_or_init(|| threads))
    }
}

/// Spins until `happened` or for [`PATIENCE`], and tells which.
pub fn watch(happened: impl Fn() -> bool) -> bool {
    let deadline = host::now() + PATIENCE;
    while host::now() < deadline {
        for _ in 0..16 {
            if happened() {
                return true;
            }
            spin_loop();
        }
    }
    false
}
