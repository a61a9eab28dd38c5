//! Lets the compiler run on any of the application's threads.

use crate::error::catch_panic;
use crate::os::{FloatMode, run_together, without_forks};
use crate::{Platform, Result};

/// Only the pages that are touched cost anything.
const STACK: usize = 64 << 20;

/// More threads than this would mostly wait for the largest function.
const MAX_HELPERS: usize = 7;

/// Runs a share of a compile on as many threads as a launch would have.
pub fn run_in_team(share: &(dyn Fn() + Sync)) {
    let helpers = (Platform::get().device().compute_units() - 1).min(MAX_HELPERS);
    run_together("gantry-compile", helpers, STACK, &|| {
        let _mode = FloatMode::standard();
        share();
    });
}

/// Runs `compile` on a stack of the driver's, in the default floating-point mode, and turns a
/// panic into an error. The caller's own stack may be tiny, or a coroutine's of unknown size.
pub fn run_compiler<T>(compile: impl FnOnce() -> Result<T>) -> Result<T> {
    let _mode = FloatMode::standard();
    without_forks(|| catch_panic(|| stacker::grow(STACK, compile)))
}
