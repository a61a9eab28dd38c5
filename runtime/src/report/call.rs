//! The API call that a thread is in, and the reports that concern a call alone.

use std::cell::Cell;
use std::fmt;

use gantry_cl_headers::*;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::Report;
use crate::Error;
use crate::os::PerProcess;
use crate::settings::{Check, settings};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Call {
    pub name: &'static str,
    /// Among the process's calls of that name, from 1. A debugger can count its way there.
    number: u64,
}

thread_local! {
    static CURRENT: Cell<Option<Call>> = const { Cell::new(None) };
}

/// Lasts as long as a call, and holds the one that it interrupts: a callback may use the API.
pub struct Scope(Option<Call>);

impl Drop for Scope {
    fn drop(&mut self) {
        CURRENT.set(self.0);
    }
}

impl Call {
    #[inline]
    pub fn enter(name: &'static str) -> Option<Scope> {
        settings().checks.any().then(|| Scope(CURRENT.replace(Some(Self::next(name)))))
    }

    #[cold]
    fn next(name: &'static str) -> Self {
        static COUNTS: PerProcess<Mutex<FxHashMap<&str, u64>>> = PerProcess::new();
        let mut counts = COUNTS.get_or_init(Mutex::default).lock();
        Self { name, number: *counts.entry(name).and_modify(|count| *count += 1).or_insert(1) }
    }

    pub(crate) fn current() -> Option<Self> {
        CURRENT.get()
    }

    pub(crate) fn report(self, check: Check, title: impl Into<String>) -> Report {
        Report { call: Some(self.name.into()), ..Report::error(check, title) }
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "call {} of {}", self.number, self.name)
    }
}

/// Reports that the current call fails.
pub fn failed(error: &Error) {
    let Some(call) = Call::current().filter(|_| settings().checks.has(Check::Calls)) else {
        return;
    };
    // Programs find out what a device has by asking.
    let is_probe = error.reason.ends_with(" query")
        || [CL_DEVICE_NOT_FOUND, CL_KERNEL_ARG_INFO_NOT_AVAILABLE].contains(&error.code);
    let title = format!("failure with {}", error.name());
    let report = Report { is_error: !is_probe, ..call.report(Check::Calls, title) };
    // Sizes and addresses differ from one turn of a loop to the next.
    let words = error.reason.split(' ').filter(|word| !word.contains(char::is_numeric));
    report.saying(&format!("{call}: {}", error.reason)).publish(&String::from_iter(words));
}

/// Reports that the current call has `what`, which the specification forbids, if that `applies`.
#[inline]
pub fn lenient(applies: bool, what: &str) {
    if applies {
        report_unportable(what, None);
    }
}

/// Warns that the current call has `what`, which is allowed only `since` a version of OpenCL.
#[inline]
pub fn recent(applies: bool, what: &str, since: &str) {
    if applies {
        report_unportable(what, Some(since));
    }
}

#[cold]
fn report_unportable(what: &str, since: Option<&str>) {
    let Some(call) = Call::current().filter(|_| settings().checks.has(Check::Portability)) else {
        return;
    };
    let detail = match since {
        Some(version) => format!("{call} is invalid before OpenCL {version}"),
        None => format!("{call} works here, but the specification calls it invalid"),
    };
    let report = call.report(Check::Portability, what).saying(&detail);
    Report { is_error: since.is_none(), ..report }.publish("");
}
