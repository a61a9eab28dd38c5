//! Runs the application's callbacks, one at a time and in order, on a thread of their own.
//!
//! A callback may take long, call the API, or wait for a lock that the caller of the API holds. So
//! a blocking call waits for the callbacks of its commands only while they make progress, and the
//! ones behind a callback that is stuck move to a new thread.

use std::cell::Cell;
use std::collections::VecDeque;
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::os;
use crate::os::PerProcess;

pub type Callback = Box<dyn FnOnce() + Send>;

/// A callback's place in the order. The first is 1.
pub type Ticket = u64;

/// A callback that has run for this long is taken to be blocked.
const STUCK: Duration = Duration::from_secs(1);

/// How often a thread yields before it sleeps. Most callbacks are over sooner than a wake-up.
const YIELDS: usize = 64;

thread_local! {
    static EXECUTING: Cell<bool> = const { Cell::new(false) };
    /// The latest callback that [`run_or_post`] has posted from this thread.
    static DEFERRED: Cell<Ticket> = const { Cell::new(0) };
    static IN_CALLBACK: Cell<bool> = const { Cell::new(false) };
}

/// Queues `callback`, and never runs it here. Call [`run_stranded`] once no lock is held.
pub(crate) fn post(callback: Callback) -> Ticket {
    let mailbox = Mailbox::get();
    let mut state = mailbox.state.lock();
    state.queued.push_back(callback);
    mailbox.staff(&mut state);
    mailbox.posted.notify_one();
    state.taken + state.queued.len() as Ticket
}

/// Runs the queued callbacks here if the system has refused a thread for them.
pub(crate) fn run_stranded() {
    let mailbox = Mailbox::get();
    let mut state = mailbox.state.lock();
    while !state.has_thread && state.running_since.is_none() && !state.queued.is_empty() {
        mailbox.run_next(&mut state);
    }
}

/// Blocks until the callbacks up to `ticket` have returned, or one of them seems to be blocked.
pub(crate) fn wait_for(ticket: Ticket) {
    if ticket == 0 || IN_CALLBACK.get() {
        return;
    }
    run_stranded();
    let mailbox = Mailbox::get();
    let mut state = mailbox.state.lock();
    // A forked child inherits tickets, but not their callbacks.
    let ticket = ticket.min(state.taken + state.queued.len() as Ticket);
    yield_until(&mut state, |state| state.finished >= ticket);
    while state.finished < ticket {
        let patience = state.patience;
        if mailbox.returned.wait_for(&mut state, patience).timed_out() && state.finished < ticket {
            state.finished = ticket;
            state.patience = patience / 2;
        }
    }
}

/// Runs `callback` now, unless this thread is executing commands.
pub fn run_or_post(callback: Callback) {
    if EXECUTING.get() {
        DEFERRED.set(post(callback));
        run_stranded();
    } else {
        callback();
    }
}

/// Runs `body` with the calling thread marked as one that executes commands.
pub(crate) fn held_off<T>(body: impl FnOnce() -> T) -> T {
    let before = EXECUTING.replace(true);
    let result = body();
    EXECUTING.set(before);
    result
}

/// Drops the work of a command, and gives the last of the destructor callbacks that this posts.
pub(crate) fn dispose<T>(work: T) -> Option<Ticket> {
    let before = DEFERRED.get();
    held_off(|| drop(work));
    Some(DEFERRED.get()).filter(|&after| after != before)
}

#[derive(Default)]
struct Mailbox {
    state: Mutex<State>,
    posted: Condvar,
    returned: Condvar,
}

#[derive(Default)]
struct State {
    queued: VecDeque<Callback>,
    /// The latest callback to have started.
    taken: Ticket,
    /// Nobody waits for the callbacks up to this one any more.
    finished: Ticket,
    running_since: Option<Instant>,
    /// How long a blocking call waits for one callback. It halves each time that it runs out, so a
    /// program whose callbacks always wait for the caller loses twice [`STUCK`] in all.
    patience: Duration,
    has_thread: bool,
    has_watchdog: bool,
}

impl Mailbox {
    fn get() -> &'static Self {
        static MAILBOX: PerProcess<Mailbox> = PerProcess::new();
        let state = || State { patience: STUCK, ..State::default() }.into();
        MAILBOX.get_or_init(|| Self { state: state(), ..Self::default() })
    }

    /// Starts the threads that the queued callbacks need, if the system allows.
    fn staff(&'static self, state: &mut State) {
        let start = |life: fn(&'static Self)| os::try_spawn("gantry-callback", move || life(self));
        match state.running_since {
            _ if state.queued.is_empty() => {}
            None => state.has_thread = state.has_thread || start(Self::serve),
            Some(_) => state.has_watchdog = state.has_watchdog || start(Self::watch),
        }
    }

    /// The life of the callback thread, which ends if it is replaced.
    fn serve(&'static self) {
        let mut state = self.state.lock();
        loop {
            yield_until(&mut state, |state| !state.queued.is_empty());
            self.posted.wait_while(&mut state, |state| state.queued.is_empty());
            if !self.run_next(&mut state) {
                return;
            }
        }
    }

    /// Runs the oldest callback. False if the later ones have moved on without it.
    fn run_next(&'static self, state: &mut MutexGuard<'_, State>) -> bool {
        let Some(callback) = state.queued.pop_front() else { return true };
        state.taken += 1;
        let (ticket, since) = (state.taken, Some(Instant::now()));
        state.running_since = since;
        self.staff(state);
        let was_in_callback = IN_CALLBACK.replace(true);
        MutexGuard::unlocked(state, callback);
        IN_CALLBACK.set(was_in_callback);
        let is_current = state.taken == ticket && state.running_since == since;
        if is_current {
            self.move_on(state);
        }
        is_current
    }

    fn move_on(&self, state: &mut State) {
        state.running_since = None;
        state.finished = state.finished.max(state.taken);
        self.returned.notify_all();
    }

    /// The life of the watchdog, which lasts while callbacks are queued behind a running one.
    fn watch(&'static self) {
        let mut state = self.state.lock();
        while let Some(since) = state.running_since.filter(|_| !state.queued.is_empty()) {
            if let Some(left) = STUCK.checked_sub(since.elapsed()) {
                MutexGuard::unlocked(&mut state, || thread::sleep(left));
            } else {
                self.move_on(&mut state);
                // This thread takes over, so no new one is needed just when it may be refused.
                (state.has_thread, state.has_watchdog) = (true, false);
                drop(state);
                return self.serve();
            }
        }
        state.has_watchdog = false;
    }
}

fn yield_until(state: &mut MutexGuard<'_, State>, is_ready: impl Fn(&State) -> bool) {
    for _ in 0..YIELDS {
        if is_ready(state) {
            return;
        }
        MutexGuard::unlocked(state, thread::yield_now);
    }
}
