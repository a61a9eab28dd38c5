//! Keeps an emitter's allocations from one compile to the next on the same thread.

use std::cell::Cell;
use std::thread::LocalKey;

pub type Spare<T> = Cell<Option<Box<T>>>;

/// Lends `body` the thread's spare, or a new one. An exiting thread may have lost its own, and
/// still compile from a destructor or an `atexit` handler.
pub fn with_spare<T, R>(
    spare: &'static LocalKey<Spare<T>>,
    make: fn() -> T,
    body: impl FnOnce(&mut T) -> R,
) -> R {
    let mut value = spare.try_with(Cell::take).ok().flatten().unwrap_or_else(|| Box::new(make()));
    let result = body(&mut value);
    _ = spare.try_with(|spare| spare.set(Some(value)));
    result
}
