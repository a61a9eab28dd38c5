//! What checked mode tells the user. Every check's findings leave through [`Report::publish`].
//!
//! A report goes out at once and in one write, so that it survives a crash and threads and processes
//! do not mix theirs.

pub mod call;
pub mod leaks;
mod record;
mod suppressions;

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::LazyLock;

use parking_lot::Mutex;
use rustc_hash::FxHashSet;

pub use self::record::Record;
pub use self::suppressions::Suppressions;
use crate::os::PerProcess;
use crate::settings::{Check, say, settings};

/// How much of a long line is shown on each side of the column.
const CONTEXT_BYTES: usize = 100;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    pub check: Check,
    /// If not, it is a warning: a sound program may do this.
    pub is_error: bool,
    pub title: String,
    pub kernel: Option<String>,
    /// The entry point of the API.
    pub call: Option<String>,
    pub place: Option<Place>,
    /// Whole lines, which follow the quoted source.
    pub details: String,
}

/// A place in a program's source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub file: String,
    pub line: u32,
    /// In bytes, from 1.
    pub column: u32,
    /// The line itself, or nothing if the program lacks it.
    pub text: String,
}

impl Place {
    /// `file:line:column: `, or nothing.
    pub(crate) fn prefix(place: Option<&Self>) -> String {
        place.map(|it| format!("{}:{}:{}: ", it.file, it.line, it.column)).unwrap_or_default()
    }

    /// A first line in the compiler's form, and the source under it.
    pub(crate) fn remark(place: Option<&Self>, words: &str) -> String {
        let heading = format!("{}{words}", Self::prefix(place)).replace('\n', " ");
        format!("gantry: {heading}\n{}", place.map(Self::quote).unwrap_or_default())
    }

    fn quote(&self) -> String {
        if self.text.is_empty() {
            return String::new();
        }
        let column = self.text.floor_char_boundary((self.column as usize).saturating_sub(1));
        let (before, after) = self.text.split_at(column);
        let before = &before[before.ceil_char_boundary(column.saturating_sub(CONTEXT_BYTES))..];
        let after = &after[..after.floor_char_boundary(CONTEXT_BYTES)];
        let indent: String = before.chars().map(|c| if c == '\t' { c } else { ' ' }).collect();
        format!("{:5} | {before}{after}\n      | {indent}^\n", self.line)
    }
}

impl Report {
    pub(crate) fn error(check: Check, title: impl Into<String>) -> Self {
        let (title, details) = (title.into(), String::new());
        Self { check, is_error: true, title, kernel: None, call: None, place: None, details }
    }

    /// Adds a line of detail.
    pub(crate) fn saying(mut self, detail: &str) -> Self {
        self.details += &format!("      = {}\n", detail.replace('\n', "\n        "));
        self
    }

    pub fn severity(&self) -> &'static str {
        if self.is_error { "error" } else { "warning" }
    }

    /// What is wrong, and in which kernel or call.
    pub fn headline(&self) -> String {
        match (&self.kernel, &self.call) {
            (Some(kernel), _) => format!("{} in kernel '{kernel}'", self.title),
            (None, Some(call)) => format!("{} in {call}", self.title),
            (None, None) => self.title.clone(),
        }
    }

    /// Laid out like the compiler's diagnostics.
    pub fn text(&self) -> String {
        let words = format!("{}: {} [{}]", self.severity(), self.headline(), self.check.name());
        printable(&(Place::remark(self.place.as_ref(), &words) + &self.details))
    }

    /// Shows it, unless it is suppressed or this process has shown one with the same headline and
    /// `circumstances`. Tells whether it did.
    pub(crate) fn publish(&self, circumstances: &str) -> bool {
        static SEEN: PerProcess<Mutex<FxHashSet<String>>> = PerProcess::new();
        static SUPPRESSIONS: LazyLock<Suppressions> = LazyLock::new(|| {
            let read = settings().suppressions.as_deref().map(Suppressions::read);
            let complain = |why: String| say(&format!("ignoring GANTRY_CHECK_SUPPRESSIONS: {why}"));
            read.and_then(|read| read.map_err(complain).ok()).unwrap_or_default()
        });
        let identity = format!("{} {circumstances}", self.headline());
        if !SEEN.get_or_init(Mutex::default).lock().insert(identity) {
            return false;
        }
        if let Some(rule) = SUPPRESSIONS.matching(self) {
            Record::Suppressed(rule.into()).append();
            return false;
        }
        show(&self.text(), self.is_error);
        Record::Report(self.clone()).append();
        true
    }
}

/// Without the control characters that would drive a terminal.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && !"\t\n".contains(c), " ")
}

/// Writes to standard error and, if it `concerns_error`, to the log.
pub(crate) fn show(text: &str, concerns_error: bool) {
    // A closed standard error is no reason to disturb the host.
    _ = std::io::stderr().write_all(text.as_bytes());
    if let Some(path) = settings().check_log.as_ref().filter(|_| concerns_error) {
        append("GANTRY_CHECK_LOG", path, text);
    }
}

fn append(variable: &str, path: &Path, text: &str) {
    let file = File::options().append(true).create(true).open(path);
    if let Err(why) = file.and_then(|mut file| file.write_all(text.as_bytes())) {
        say(&format!("cannot write to {variable}={path:?}: {why}"));
    }
}
