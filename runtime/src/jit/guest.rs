//! Lets the compiler run on any of the application's threads.

use crate::Result;
use crate::error::catch_panic;
use crate::os::{FloatMode, without_forks};

/// Only the pages that are touched cost anything.
const STACK: usize = 64 << 20;

/// Runs `compile` on a stack of the driver's, in the default floating-point mode, and turns a
/// panic into an error. The caller's own stack may be tiny, or a coroutine's of unknown size.
pub fn run_compiler<T>(compile: impl FnOnce() -> Result<T>) -> Result<T> {
    let _mode = FloatMode::standard();
    without_forks(|| catch_panic(|| stacker::grow(STACK, compile)))
}
