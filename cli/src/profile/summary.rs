//! The table of a profile: a row for each kernel's name, the costliest first.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use gantry_runtime::profile::{Activity, Record, Variant};

use crate::table::{self, count, duration};

const HEADING: [&str; 9] = [
    "kernel",
    "launches",
    "run time",
    "share",
    "mean",
    "compiles",
    "compile time",
    "tier",
    "lanes",
];

#[derive(Default)]
struct Totals {
    launches: u64,
    run_time: u64,
    compiles: u64,
    compile_time: u64,
    /// That of the last launch.
    variant: Option<Variant>,
}

/// `records` are in the order of their starts.
pub fn write(out: &mut impl Write, records: &[Record<'_>]) -> io::Result<()> {
    let mut kernels = BTreeMap::<&str, Totals>::new();
    let (mut builds, mut build_time) = (0, 0);
    for record in records {
        let time = record.end - record.start;
        if record.activity == Activity::Build {
            (builds, build_time) = (builds + 1, build_time + time);
            continue;
        }
        let totals = kernels.entry(record.kernel).or_default();
        if let Activity::Launch { variant, .. } = record.activity {
            totals.launches += 1;
            totals.run_time += time;
            totals.variant = Some(variant);
        } else {
            totals.compiles += u64::from(record.activity != Activity::Read);
            totals.compile_time += time;
        }
    }

    let mut kernels = Vec::from_iter(kernels);
    kernels.sort_by_key(|(_, totals)| Reverse(totals.run_time));
    let whole = kernels.iter().map(|(_, totals)| totals.run_time).sum();
    if whole == 0 {
        writeln!(out, "\nThe program launched no kernel on Gantry.")?;
    } else {
        let mut rows = vec![HEADING.map(String::from)];
        rows.extend(kernels.iter().map(|(name, totals)| totals.row(name, whole)));
        writeln!(out)?;
        table::write(out, &rows, &[1, 2, 3, 4, 5, 6, 8])?;
    }
    writeln!(out, "\n{} took {}.", count(builds, "program build"), duration(build_time))
}

impl Totals {
    fn row(&self, name: &str, whole: u64) -> [String; 9] {
        [
            name.escape_debug().to_string(),
            self.launches.to_string(),
            duration(self.run_time),
            format!("{:.1}%", 100.0 * self.run_time as f64 / whole as f64),
            duration(self.run_time / self.launches.max(1)),
            self.compiles.to_string(),
            duration(self.compile_time),
            self.variant.map_or("-", |variant| variant.tier.name()).into(),
            self.variant.map_or("-".into(), |variant| variant.lanes.to_string()),
        ]
    }
}
