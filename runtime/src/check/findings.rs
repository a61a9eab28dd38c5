//! What the checks find, and how repeats are folded.
//!
//! A fault is reported once in a process for each place in the source. The launch that reported it
//! then says how often it happened.

use std::fs::OpenOptions;
use std::io::Write;
use std::mem::{Discriminant, discriminant};

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Scene;
use super::objects::Region;
use super::report::Report;
use crate::os::PerProcess;
use crate::settings::settings;

/// Bytes of an object. The offset wraps for those before it.
#[derive(Clone, Copy)]
pub struct Span {
    pub offset: u64,
    pub bytes: u64,
}

#[derive(Clone, Copy)]
pub struct Finding {
    pub fault: Fault,
    pub site: u32,
    pub item: u64,
    /// The index of the object, or 0.
    pub object: usize,
}

/// A `site` or an `item` here is that of the other party.
#[derive(Clone, Copy)]
pub enum Fault {
    Outside(Span),
    OutsideImage([i32; 3]),
    Subscript {
        index: i64,
        length: u64,
    },
    Null {
        address: u64,
    },
    Wild {
        address: u64,
    },
    Misaligned(Span),
    /// The memory's flags forbid the access.
    Denied(Span),
    Race {
        offset: u64,
        site: u32,
        item: u64,
    },
    Unwritten {
        span: Span,
        used_at: u32,
    },
    /// A variable is used before anything is assigned to it.
    Unset,
    /// Part of the group or sub-group never gets to the barrier.
    Absent {
        item: u64,
        arrived: usize,
        expected: usize,
        of: &'static str,
    },
    OtherBarrier {
        site: u32,
        item: u64,
    },
}

/// One thread's findings in one run.
#[derive(Default)]
pub struct Findings(FxHashMap<Key, Tally>);

/// The kind of fault, its sites and its object.
type Key = (Discriminant<Fault>, [u32; 2], usize);

struct Tally {
    identity: String,
    /// The place that the report named, if it was this thread that wrote it.
    reported_at: Option<String>,
    count: u64,
}

impl Findings {
    pub fn add(&mut self, finding: Finding, scene: &Scene, regions: &[Region]) {
        static REPORTED: PerProcess<Mutex<FxHashSet<String>>> = PerProcess::new();
        let rival = if let Fault::Race { site, .. } = finding.fault { site } else { 0 };
        let key = (discriminant(&finding.fault), [finding.site, rival], finding.object);
        let tally = self.0.entry(key).or_insert_with(|| {
            let Report { identity, place, text } =
                Report::new(finding, scene, &regions[finding.object]);
            let is_new = REPORTED.get_or_init(Mutex::default).lock().insert(identity.clone());
            if is_new {
                publish(&text);
            }
            Tally { identity, reported_at: is_new.then_some(place), count: 0 }
        });
        tally.count += 1;
    }
}

/// Says how often each fault happened that these threads reported.
pub fn count_repeats(threads: impl Iterator<Item = Findings>) {
    let tallies: Vec<Tally> = threads.flat_map(|findings| findings.0.into_values()).collect();
    let mut totals = FxHashMap::<&str, u64>::default();
    for tally in &tallies {
        *totals.entry(&tally.identity).or_default() += tally.count;
    }
    let line = |tally: &Tally| {
        let (place, total) = (tally.reported_at.as_ref()?, totals[&*tally.identity]);
        (total > 1).then(|| format!("gantry: {place} happened {total} times in the launch\n"))
    };
    let mut lines: Vec<String> = tallies.iter().filter_map(line).collect();
    lines.sort();
    if !lines.is_empty() {
        publish(&lines.concat());
    }
}

/// Writes `text` in one piece, so that threads and processes do not mix theirs.
fn publish(text: &str) {
    let mut errors = std::io::stderr();
    // A closed standard error is no reason to disturb the host.
    _ = errors.write_all(text.as_bytes());
    let Some(path) = &settings().check_log else { return };
    let file = OpenOptions::new().append(true).create(true).open(path);
    if let Err(why) = file.and_then(|mut file| file.write_all(text.as_bytes())) {
        _ = writeln!(errors, "gantry: cannot write to GANTRY_CHECK_LOG={path:?}: {why}");
    }
}
