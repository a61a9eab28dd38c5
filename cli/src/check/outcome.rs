//! What a run in checked mode came to.

use std::collections::BTreeMap;

use gantry_runtime::report::{Record, Report, Suppressions};
use gantry_runtime::settings::Check;
use wildmatch::WildMatch;

use crate::table::count;

const ADVICE: &str = "\
no kernel was launched on Gantry, so none was checked
      = help: many programs skip OpenCL unless they find a GPU: try --device-type gpu
      = help: some need a switch of their own, or a device with other limits: see docs/gpu.md
      = help: the program must use an ICD loader, and pass its environment on to its children";

#[derive(Default)]
pub struct Outcome {
    /// The program's.
    pub status: u8,
    /// The launches of each kernel.
    pub checked: BTreeMap<String, usize>,
    pub skipped: BTreeMap<String, usize>,
    /// The reports that each rule has hidden.
    suppressed: BTreeMap<String, usize>,
    pub reports: Vec<Report>,
}

impl Outcome {
    pub fn new(status: u8, records: impl Iterator<Item = Record>) -> Self {
        let mut outcome = Self { status, ..Self::default() };
        for record in records {
            match record {
                Record::Checked(kernel) => *outcome.checked.entry(kernel).or_default() += 1,
                Record::Skipped(kernel) => *outcome.skipped.entry(kernel).or_default() += 1,
                Record::Suppressed(rule) => *outcome.suppressed.entry(rule).or_default() += 1,
                Record::Report(report) => outcome.reports.push(report),
            }
        }
        outcome
    }

    pub fn exit_status(&self) -> u8 {
        let has_failed = self.checked.is_empty() || self.reports.iter().any(|it| it.is_error);
        self.status.max(has_failed.into())
    }

    /// Why the run proves little, whatever was reported.
    pub fn shortcoming(&self) -> Option<String> {
        match (self.checked.is_empty(), self.skipped.is_empty()) {
            (true, true) => Some(ADVICE.into()),
            (true, false) => {
                let names = Vec::from_iter(self.skipped.keys().map(|name| format!("{name:?}")));
                Some(format!("the filter left no kernel to check, of {}", names.join(", ")))
            }
            _ => None,
        }
    }

    pub fn summary(&self, patterns: &[String], suppressions: &Suppressions) -> Vec<String> {
        let launches = |kernels: &BTreeMap<_, usize>| {
            let launches: usize = kernels.values().sum();
            let ending = if launches == 1 { "" } else { "es" };
            format!("{launches} launch{ending} of {}", count(kernels.len(), "kernel"))
        };
        let mut lines = vec![format!("checked {}", launches(&self.checked))];
        if !self.skipped.is_empty() {
            lines.push(format!("the filter left out {}", launches(&self.skipped)));
        }
        for pattern in patterns {
            if !self.checked.keys().any(|kernel| WildMatch::new(pattern.trim()).matches(kernel)) {
                lines.push(format!("no kernel that was launched matches {pattern:?}"));
            }
        }
        for rule in suppressions.rules() {
            lines.push(match self.suppressed.get(rule) {
                Some(&hidden) => {
                    format!("the suppression {rule:?} hid {}", count(hidden, "report"))
                }
                None => format!("the suppression {rule:?} matched nothing"),
            });
        }
        lines.extend(self.shortcoming());
        let tally = |is_error, check: Option<Check>| {
            let counts =
                |it: &&Report| it.is_error == is_error && check.is_none_or(|c| c == it.check);
            self.reports.iter().filter(counts).count()
        };
        let found = |check| {
            let kinds = [(tally(true, check), "fault"), (tally(false, check), "warning")];
            let kinds = kinds.into_iter().filter(|kind| kind.0 > 0);
            Vec::from_iter(kinds.map(|(number, noun)| count(number, noun))).join(" and ")
        };
        for check in Check::ALL.into_iter().filter(|&check| !found(Some(check)).is_empty()) {
            lines.push(format!("  {}: {}", check.name(), found(Some(check))));
        }
        if !self.checked.is_empty() || tally(true, None) > 0 {
            let faults = match tally(true, None) {
                0 => "no fault".into(),
                faults => count(faults, "fault"),
            };
            lines.push(format!("the check found {faults}"));
        }
        lines
    }
}
