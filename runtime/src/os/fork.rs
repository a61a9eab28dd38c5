//! State that must not be inherited through `fork()`, and work that it must not interrupt.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Once, OnceLock, RwLock, RwLockWriteGuard};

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

/// Read while [`without_forks`] runs, and written during a fork.
static GATE: RwLock<()> = RwLock::new(());

thread_local! {
    static CLOSED_GATE: Cell<Option<ManuallyDrop<RwLockWriteGuard<'static, ()>>>> =
        const { Cell::new(None) };
    static HOLDS_OFF_FORKS: Cell<bool> = const { Cell::new(false) };
}

/// Makes other threads' forks wait until `body` has ended. Whatever it sets up for the whole
/// process would otherwise stay half made, and locked, in the child. It must not unwind.
pub fn without_forks<T>(body: impl FnOnce() -> T) -> T {
    forks();
    let is_nested = HOLDS_OFF_FORKS.replace(true);
    let _gate = (!is_nested).then(|| GATE.read());
    let result = body();
    HOLDS_OFF_FORKS.set(is_nested);
    result
}

/// How many forks lie between this process and the one that first asked.
pub fn forks() -> u32 {
    static FORKS: AtomicU32 = AtomicU32::new(0);
    static WATCH: Once = Once::new();
    extern "C" fn before() {
        // A signal handler may fork on a thread that holds the gate open.
        if !HOLDS_OFF_FORKS.get() {
            CLOSED_GATE.set(GATE.write().ok().map(ManuallyDrop::new));
        }
    }
    extern "C" fn after() {
        drop(CLOSED_GATE.take().map(ManuallyDrop::into_inner));
    }
    extern "C" fn in_child() {
        FORKS.fetch_add(1, Relaxed);
        after();
    }
    WATCH.call_once(|| {
        // SAFETY: the handlers use only atomics and futexes.
        unsafe { super::system::process::at_fork([before, after, in_child]) };
    });
    FORKS.load(Relaxed)
}
