//! State that must not be inherited through `fork()`.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Once, OnceLock};

/// A lazily made value that a forked child makes anew.
///
/// The child has none of its parent's threads, so it can neither use nor clean up a value that
/// owns threads or locks. It leaves that value alone and chains its own behind it.
pub struct PerProcess<T>(OnceLock<Box<Generation<T>>>);

struct Generation<T> {
    forks: u32,
    value: T,
    child: PerProcess<T>,
}

impl<T> PerProcess<T> {
    pub const fn new() -> Self {
        Self(OnceLock::new())
    }

    pub fn get_or_init(&self, make: impl Fn() -> T) -> &T {
        let forks = forks();
        let mut slot = self;
        loop {
            if slot.0.get().is_none() {
                // Made outside the cell, which a fork in mid-initialisation would leave locked.
                _ = slot.0.set(Box::new(Generation { forks, value: make(), child: Self::new() }));
            }
            let generation = slot.0.wait();
            if generation.forks == forks {
                return &generation.value;
            }
            slot = &generation.child;
        }
    }
}

impl<T> Default for PerProcess<T> {
    fn default() -> Self {
        Self::new()
    }
}

/// How many forks lie between this process and the one that first asked.
fn forks() -> u32 {
    static FORKS: AtomicU32 = AtomicU32::new(0);
    static WATCH: Once = Once::new();
    extern "C" fn in_child() {
        FORKS.fetch_add(1, Relaxed);
    }
    // SAFETY: the handler is async-signal-safe, and the library is never unloaded.
    WATCH.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(in_child)) });
    FORKS.load(Relaxed)
}
