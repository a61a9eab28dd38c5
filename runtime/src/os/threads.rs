//! Starts the driver's threads.

use std::thread;

use super::system::process::{address_limit, starting_threads};

/// As much as a main thread has: the application's callbacks and native kernels run on it.
const THREAD_STACK: usize = 8 << 20;

/// The addresses that the C library's allocator reserves for each thread.
const THREAD_ARENA: usize = 64 << 20;

/// How many workers take up a third of the addresses that the process may have. The system would
/// grant more, and then refuse the host its memory.
pub fn affordable_threads() -> usize {
    (address_limit() as usize / 3 / (THREAD_STACK + THREAD_ARENA)).max(1)
}

/// Runs `body` on a new thread, or drops it and gives false if the system refuses one.
pub fn try_spawn(name: &str, body: impl FnOnce() + Send + 'static) -> bool {
    let builder = thread::Builder::new().name(name.into()).stack_size(THREAD_STACK);
    starting_threads(|| builder.spawn(body)).is_ok()
}

/// Runs `body` on this thread and on up to `helpers` new ones with so many bytes of `stack`, as far
/// as the system grants them. Returns when all have finished.
pub fn run_together(name: &str, helpers: usize, stack: usize, body: &(dyn Fn() + Sync)) {
    thread::scope(|scope| {
        let builder = || thread::Builder::new().name(name.into()).stack_size(stack);
        starting_threads(|| (0..helpers).all(|_| builder().spawn_scoped(scope, body).is_ok()));
        body();
    });
}
