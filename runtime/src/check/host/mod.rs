//! The checks of the host's commands: what works by accident where host and device share memory.
//!
//! Each command is a node of a [graph], and its work is wrapped so that the tracker hears when it
//! starts and what it has touched. The API tells the tracker whenever the host learns that a command
//! is complete. The checks are [maps] and [copies], [transfers] and [races].
//!
//! Invariant: the tracker holds no API object, so nothing of the application's runs under its lock.

mod account;
mod attached;
mod bytes;
mod clock;
mod copies;
mod effects;
mod graph;
mod maps;
mod races;
mod transfers;
mod watched;

use std::collections::BTreeSet;
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

pub(crate) use self::bytes::Bytes;
use self::clock::Clock;
pub(crate) use self::effects::Origin;
pub use self::effects::{Access, Effects, Role, Usage};
use self::graph::{Graph, Tick};
pub use self::watched::enqueue;
use crate::os::PerProcess;
use crate::settings::{Check, settings};
use crate::{Event, Memory, Queue};

#[derive(Default)]
struct Tracker {
    now: Tick,
    /// When each unfinished command was enqueued.
    unfinished: BTreeSet<Tick>,
    graph: Graph,
    maps: maps::Maps,
    copies: copies::DeviceCopies,
    loans: transfers::Loans,
    races: races::Races,
}

#[cold]
fn tracker() -> MutexGuard<'static, Tracker> {
    static TRACKER: PerProcess<Mutex<Tracker>> = PerProcess::new();
    TRACKER.get_or_init(Mutex::default).lock()
}

#[inline]
pub fn is_on() -> bool {
    settings().checks.watch_commands()
}

impl Tracker {
    fn tick(&mut self) -> Tick {
        self.now += 1;
        self.now
    }

    fn observe(&mut self, complete: &Clock) {
        let now = self.tick();
        self.races.observe(complete, now, self.unfinished.first().map_or(now, |&oldest| oldest));
        self.loans.observe(complete);
    }
}

#[inline]
pub fn note_created(object: &Arc<Memory>) {
    if object.is_lent() && settings().checks.has(Check::Maps) {
        tracker().copies.add(object);
    }
}

/// The host is told the status of `event`, or has waited for it.
#[inline]
pub fn observe_event(event: &Arc<Event>) {
    if is_on() && event.is_settled() {
        let mut tracker = tracker();
        tracker.graph.up_to(event).into_iter().for_each(|complete| tracker.observe(&complete));
    }
}

/// The host has waited for all of `queue`.
#[inline]
pub fn observe_queue(queue: &Arc<Queue>) {
    if is_on() {
        let mut tracker = tracker();
        tracker.graph.all_of(queue).into_iter().for_each(|complete| tracker.observe(&complete));
    }
}
