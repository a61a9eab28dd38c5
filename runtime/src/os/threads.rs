//! Starts the driver's threads, so that the host's asynchronous signals never land on one.

use std::{mem, ptr, thread};

/// As much as a main thread has: the application's callbacks and native kernels run on it.
const THREAD_STACK: usize = 8 << 20;

/// The addresses that the C library's allocator reserves for each thread.
const THREAD_ARENA: usize = 64 << 20;

/// How many workers take up a third of the addresses that the process may have. The system would
/// grant more, and then refuse the host its memory.
pub fn affordable_threads() -> usize {
    (super::limit(libc::RLIMIT_AS as _) as usize / 3 / (THREAD_STACK + THREAD_ARENA)).max(1)
}

/// Runs `body` on a new thread, or drops it and gives false if the system refuses one.
pub fn try_spawn(name: &str, body: impl FnOnce() + Send + 'static) -> bool {
    let builder = thread::Builder::new().name(name.into()).stack_size(THREAD_STACK);
    with_signals_blocked(|| builder.spawn(body)).is_ok()
}

/// Runs `body` on this thread and on up to `helpers` new ones with so many bytes of `stack`, as far
/// as the system grants them. Returns when all have finished.
pub fn run_together(name: &str, helpers: usize, stack: usize, body: &(dyn Fn() + Sync)) {
    thread::scope(|scope| {
        let builder = || thread::Builder::new().name(name.into()).stack_size(stack);
        with_signals_blocked(|| (0..helpers).all(|_| builder().spawn_scoped(scope, body).is_ok()));
        body();
    });
}

/// Threads that `start` makes inherit a mask that blocks signals from their first instruction on.
/// Faults stay open for the host's crash handler, and `SIGPROF` for its profiler.
fn with_signals_blocked<T>(start: impl FnOnce() -> T) -> T {
    use libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGPROF, SIGSEGV, SIGSYS, SIGTRAP};
    // SAFETY: zeros are a valid set, and each call gets pointers to live ones.
    let callers = unsafe {
        let [mut blocked, mut callers]: [libc::sigset_t; 2] = mem::zeroed();
        libc::sigfillset(&mut blocked);
        for signal in [SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGPROF, SIGSEGV, SIGSYS, SIGTRAP] {
            libc::sigdelset(&mut blocked, signal);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, &blocked, &mut callers);
        callers
    };
    let started = start();
    // SAFETY: the first call filled `callers`.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &callers, ptr::null_mut()) };
    started
}
