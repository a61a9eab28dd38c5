//! A stack for generated code whose frame is too large for the caller's.

use std::cell::Cell;

use corosensei::stack::DefaultStack;
use gantry_ir::{Error, Result};

/// Code that needs more stack than this gets one of its own, because a caller may have little.
const BORROWED: usize = 24 << 10;

/// For the runtime's helpers, on top of what the code itself needs.
const FOR_HELPERS: usize = 256 << 10;

thread_local! {
    /// With its size. It is kept, since a new one would fault in each page again.
    static KEPT: Cell<Option<(DefaultStack, usize)>> = const { Cell::new(None) };
}

/// Calls `run` with at least `bytes` of stack free.
pub fn with_stack(bytes: usize, run: impl FnOnce() -> Result<()>) -> Result<()> {
    if bytes <= BORROWED {
        return run();
    }
    let size = (bytes + FOR_HELPERS).next_power_of_two();
    // A thread that is exiting may have lost its own already.
    let kept = KEPT.try_with(Cell::take).ok().flatten().filter(|kept| kept.1 >= size);
    let (mut stack, size) = match kept {
        Some(kept) => kept,
        None => DefaultStack::new(size).map(|stack| (stack, size)).map_err(|why| {
            Error::Resources(format!("no room for a stack of {size} bytes: {why}"))
        })?,
    };
    let outcome = corosensei::on_stack(&mut stack, run);
    _ = KEPT.try_with(|kept| kept.set(Some((stack, size))));
    outcome
}
