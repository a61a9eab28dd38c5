//! What the checks find, and how repeats are folded.
//!
//! A fault is reported once in a process for each place in the source. The launch that reported it
//! then says how often it happened.

use std::mem::{Discriminant, discriminant};

use rustc_hash::FxHashMap;

use super::Scene;
use super::narrator::narrate;
use super::objects::Region;
use crate::report::{Place, printable, show};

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
        let rival = if let Fault::Race { site, .. } = finding.fault { site } else { 0 };
        let key = (discriminant(&finding.fault), [finding.site, rival], finding.object);
        let tally = self.0.entry(key).or_insert_with(|| {
            let (report, places) = narrate(finding, scene, &regions[finding.object]);
            let note =
                || format!("{}note: the {}", Place::prefix(report.place.as_ref()), report.title);
            let reported_at = report.publish(&places).then(note);
            Tally { identity: report.title + &places, reported_at, count: 0 }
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
        show(&printable(&lines.concat()), true);
    }
}
