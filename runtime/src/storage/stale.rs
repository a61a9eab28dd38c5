//! Clearing what an earlier owner left in reused pages.
//!
//! Every thread that needs the bytes helps to clear them, so the threads of a launch share the
//! work without any step in the scheduler.

use std::ops::Range;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::Platform;

/// Bytes that a thread claims at once.
const CHUNK: usize = 128 << 10;

/// Bytes that are worth waking another thread for.
const PER_HELPER: usize = 1 << 20;

pub struct Stale {
    start: usize,
    size: usize,
    /// The bytes before this are some thread's to clear.
    claimed: AtomicUsize,
    cleared: AtomicUsize,
}

impl Stale {
    /// # Safety
    /// The bytes stay valid until a call of [`Self::clear`] or [`Self::skip`] has returned, if one
    /// is made, and nothing else uses them before.
    pub unsafe fn new(start: *mut u8, size: usize) -> Arc<Self> {
        let start = start.expose_provenance();
        Arc::new(Self { start, size, claimed: 0.into(), cleared: 0.into() })
    }

    pub fn remains(&self) -> bool {
        self.cleared.load(Ordering::Acquire) < self.size
    }

    /// Returns once the bytes are zero, unless they were cleared or skipped before.
    pub fn clear(self: &Arc<Self>) {
        if !self.remains() {
            return;
        }
        if self.claimed.load(Ordering::Relaxed) == 0 {
            let stale = self.clone();
            let pool = Platform::get().device().pool();
            pool.call_helpers((self.size / PER_HELPER).saturating_sub(1), move || {
                stale.clear_unclaimed()
            });
        }
        self.clear_unclaimed();
        self.wait();
    }

    /// For a caller that is about to write every byte.
    pub fn skip(&self) {
        if let Some(rest) = self.claim(self.size) {
            self.cleared.fetch_add(rest.len(), Ordering::Release);
        }
        self.wait();
    }

    fn clear_unclaimed(&self) {
        while let Some(chunk) = self.claim(CHUNK) {
            let start = ptr::with_exposed_provenance_mut::<u8>(self.start + chunk.start);
            // SAFETY: the chunk is this thread's alone, and no `clear` returns before it is counted.
            unsafe { start.write_bytes(0, chunk.len()) };
            self.cleared.fetch_add(chunk.len(), Ordering::Release);
        }
    }

    fn claim(&self, bytes: usize) -> Option<Range<usize>> {
        let end = |start: usize| self.size.min(start + bytes);
        let next = |start| (start < self.size).then(|| end(start));
        let start = self.claimed.fetch_update(Ordering::Relaxed, Ordering::Relaxed, next).ok()?;
        Some(start..end(start))
    }

    /// What is left is at most a chunk for each other thread.
    fn wait(&self) {
        while self.remains() {
            std::thread::yield_now();
        }
    }
}
