//! All that the scheduler uses to share state, start threads and wait.
//!
//! The tests in `schedule::model` put a model checker's own in this module's place.

use std::hint::spin_loop;
pub use std::sync::atomic;
use std::sync::{OnceLock, mpsc};

pub use parking_lot::{Mutex, MutexGuard};
use rayon_core::{ThreadBuilder, ThreadPool, ThreadPoolBuilder};

pub(crate) use crate::callbacks::{post, run_stranded};
use crate::os;
use crate::os::Cpus;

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

/// A thread for each seat, or as many as the system allows. They start with the first job, and
/// each later one asks again for those that were refused.
#[derive(Default)]
pub struct Threads(Mutex<Option<Crew>>);

struct Crew {
    pool: ThreadPool,
    unstarted: Vec<ThreadBuilder>,
}

impl Threads {
    /// Drops `job` and gives false if there is no thread at all.
    pub fn spawn(&self, cpus: &Cpus, job: impl FnOnce() + Send + 'static) -> bool {
        let mut crew = self.0.lock();
        let crew = crew.get_or_insert_with(|| Crew::new(cpus.clone()));
        crew.start_threads();
        let has_threads = crew.unstarted.len() < cpus.threads();
        if has_threads {
            crew.pool.spawn(job);
        }
        has_threads
    }
}

impl Crew {
    /// Rayon gives up its pool if one thread is refused, so it only plans them. Its jobs go to
    /// whichever threads there are.
    fn new(cpus: Cpus) -> Self {
        let mut unstarted = Vec::new();
        let pool = ThreadPoolBuilder::new()
            .num_threads(cpus.threads())
            .start_handler(move |_| cpus.confine_this_thread())
            .spawn_handler(|thread| {
                unstarted.push(thread);
                Ok(())
            })
            .build()
            .expect("only starting a thread can fail");
        Self { pool, unstarted }
    }

    fn start_threads(&mut self) {
        while let Some(next) = self.unstarted.last() {
            // A refusal drops the closure, so the thread gets its part only once it exists.
            let (sender, receiver) = mpsc::sync_channel(1);
            let life = move || receiver.into_iter().take(1).for_each(ThreadBuilder::run);
            if !os::try_spawn(&format!("gantry-{}", next.index()), life) {
                return;
            }
            self.unstarted.pop().map(|thread| sender.send(thread));
        }
    }
}

/// Spins until `happened` or for [`PATIENCE`], and tells which.
pub fn watch(happened: impl Fn() -> bool) -> bool {
    let deadline = os::now() + PATIENCE;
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
