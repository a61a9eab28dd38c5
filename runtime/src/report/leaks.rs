//! The objects that the application holds, and a report on those that it still does at its exit.

use std::collections::BTreeMap;
use std::time::Duration;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::Report;
use super::call::Call;
use crate::os::{self, PerProcess};
use crate::settings::{Check, settings};

/// By address: the kind of object, and the call that handed it out.
type Held = FxHashMap<usize, (&'static str, Call)>;

#[inline]
fn held() -> Option<&'static Mutex<Held>> {
    static HELD: PerProcess<Mutex<Held>> = PerProcess::new();
    let start = || {
        os::at_exit(report);
        Mutex::default()
    };
    settings().checks.has(Check::Leaks).then(|| HELD.get_or_init(start))
}

/// The current call gives the application its first reference to an object.
#[inline]
pub fn note_held(address: usize, noun: &'static str) {
    if let Some(held) = held() {
        held.lock().extend(Call::current().map(|call| (address, (noun, call))));
    }
}

#[inline]
pub fn note_released(address: usize) {
    if let Some(held) = held() {
        held.lock().remove(&address);
    }
}

fn report() {
    let mut kinds = BTreeMap::<_, Vec<Call>>::new();
    // Windows has ended the other threads by now, wherever they were.
    let held = held().and_then(|it| it.try_lock_for(Duration::from_secs(1)));
    for (noun, call) in held.into_iter().flat_map(|mut it| std::mem::take(&mut *it).into_values()) {
        kinds.entry((noun, call.name)).or_default().push(call);
    }
    for ((noun, _), mut calls) in kinds {
        calls.sort();
        let (title, detail) = match calls[..] {
            [call] => (format!("{noun} that is never released"), format!("it comes from {call}")),
            _ => (
                format!("{} {noun}s that are never released", calls.len()),
                format!("the first comes from {}", calls[0]),
            ),
        };
        let report = calls[0].report(Check::Leaks, title + ", made").saying(&detail);
        Report { is_error: settings().checks.forbids_leaks, ..report }.publish("");
    }
}
