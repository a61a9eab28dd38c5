//! Work that no launch waits for, on a thread that lives only as long as it does.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::task::Poll;

use crate::os::{self, PerProcess};

pub struct Job<T> {
    result: Receiver<T>,
    /// A forked child does not have the thread.
    forks: u32,
}

impl<T: Send + 'static> Job<T> {
    /// `None` if the system refuses a thread. `work` must not unwind.
    pub fn start(work: impl FnOnce() -> T + Send + 'static) -> Option<Self> {
        let (sender, result) = mpsc::sync_channel(1);
        let life = move || os::without_forks(|| _ = sender.send(work()));
        os::try_spawn("gantry-compile", life).then(|| Self { result, forks: os::forks() })
    }

    /// The same, unless another job that was started in this way is running.
    pub fn start_alone(work: impl FnOnce() -> T + Send + 'static) -> Option<Self> {
        struct Permit(&'static AtomicBool);

        impl Drop for Permit {
            fn drop(&mut self) {
                self.0.store(false, Release);
            }
        }

        static IS_TAKEN: PerProcess<AtomicBool> = PerProcess::new();
        let is_taken = IS_TAKEN.get_or_init(AtomicBool::default);
        let permit = (!is_taken.swap(true, Acquire)).then(|| Permit(is_taken))?;
        Self::start(move || {
            let _permit = permit;
            work()
        })
    }

    /// Does `work` on this thread.
    pub fn finished(work: impl FnOnce() -> T) -> Self {
        let (sender, result) = mpsc::sync_channel(1);
        _ = sender.send(work());
        Self { result, forks: os::forks() }
    }

    /// Gives the result once, or `None` if there will never be one.
    pub fn poll(&self) -> Poll<Option<T>> {
        match self.result.try_recv() {
            Err(TryRecvError::Empty) if self.forks == os::forks() => Poll::Pending,
            result => Poll::Ready(result.ok()),
        }
    }
}
