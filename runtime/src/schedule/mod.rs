//! When and where commands run.
//!
//! A [`Queue`] turns each command into an [`Event`], a node in one dependency graph. When nothing
//! blocks it any more, its [`Work`] goes to the device's pool, whose threads share out its parts.
//! The thread that finishes the last part settles the event, and with it whatever was waiting.
//!
//! Invariants:
//! - The graph is walked with a worklist, never by recursion: chains can be very long.
//! - No lock is held while the application's code runs, because it may call the API.
//! - A command lets go of its memory before its event is seen to be complete.

mod context;
mod event;
#[cfg(all(test, feature = "model-check"))]
mod model;
mod queue;
mod queues;
#[cfg(all(test, feature = "simulate"))]
mod simulation;
mod task;
mod work;

use std::sync::{Arc, Weak};

pub use context::{Context, ErrorListener};
pub use event::{Child, Event, Moment};
pub use queue::{Order, Queue, QueueSpec};
pub use queues::Queues;
pub use work::{Executor, HostCall, Nothing, Plan, Work};

/// Adds `item` to a list, and now and then sweeps out the entries that are no longer `needed`.
fn push_swept<T>(list: &mut Vec<Weak<T>>, item: &Arc<T>, needed: impl FnMut(&Weak<T>) -> bool) {
    if list.len() == list.capacity() {
        list.retain(needed);
        // Room for as many again makes the sweeps cost a constant for each item.
        list.reserve(list.len());
    }
    list.push(Arc::downgrade(item));
}
