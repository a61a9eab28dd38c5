//! The thread that runs the application's callbacks, one at a time and in order.
//!
//! A callback may take long or call the API, so it never runs on a thread that executes commands.

use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::mpsc::{self, SendError, Sender};

use crate::host::{self, PerProcess};

pub type Callback = Box<dyn FnOnce() + Send>;

thread_local! {
    static EXECUTING: Cell<bool> = const { Cell::new(false) };
}

/// Has the callback thread run `callback`.
pub fn post(callback: Callback) {
    static MAILBOX: PerProcess<OnceLock<Sender<Callback>>> = PerProcess::new();
    let mailbox = MAILBOX.get_or_init(OnceLock::new).get_or_init(start);
    // If the system refused the thread, late is better than never, and here better than nowhere.
    if let Err(SendError(callback)) = mailbox.send(callback) {
        callback();
    }
}

/// Runs `callback` now, unless this thread is executing commands.
pub fn run_or_post(callback: Callback) {
    if EXECUTING.get() { post(callback) } else { callback() }
}

/// Runs `body` with the calling thread marked as one that executes commands.
pub(super) fn held_off<T>(body: impl FnOnce() -> T) -> T {
    let before = EXECUTING.replace(true);
    let result = body();
    EXECUTING.set(before);
    result
}

fn start() -> Sender<Callback> {
    let (sender, receiver) = mpsc::channel::<Callback>();
    host::try_spawn("gantry-callback", || receiver.into_iter().for_each(|callback| callback()));
    sender
}
