//! The timeline of a profile, in the JSON form of the Trace Event format.
//!
//! A launch belongs to no one thread, so the format's threads serve as tracks: each process has as
//! many for launches, and for the compiler, as it takes for no two spans to overlap on one.

use std::collections::BTreeMap;
use std::io::{self, Write};

use gantry_runtime::profile::{Activity, Record};
use serde_json::{Value, json};

struct Track {
    id: usize,
    busy_until: u64,
}

/// `records` are in the order of their starts.
pub fn write(mut out: impl Write, records: &[Record<'_>]) -> io::Result<()> {
    let origin = records.first().map_or(0, |first| first.start);
    let micros = |nanos: u64| nanos as f64 / 1e3;
    let (mut groups, mut track_count) = (BTreeMap::<_, Vec<Track>>::new(), 0);
    write!(out, "{{\"traceEvents\":[")?;
    let mut separator = "";
    let mut put = |event: Value| write!(out, "{}\n{event}", std::mem::replace(&mut separator, ","));
    for record in records {
        let (group, name, args) = describe(record);
        let tracks = groups.entry((record.process, group)).or_default();
        let free = tracks.iter().position(|track| track.busy_until <= record.start);
        let index = free.unwrap_or(tracks.len());
        if free.is_none() {
            track_count += 1;
            tracks.push(Track { id: track_count, busy_until: 0 });
            put(json!({
                "ph": "M", "pid": record.process, "tid": track_count,
                "name": "thread_name", "args": { "name": group },
            }))?;
        }
        tracks[index].busy_until = record.end;
        put(json!({
            "ph": "X", "pid": record.process, "tid": tracks[index].id,
            "ts": micros(record.start - origin), "dur": micros(record.end - record.start),
            "cat": group, "name": name, "args": args,
        }))?;
    }
    writeln!(out, "\n]}}")?;
    out.flush()
}

/// The group of tracks, the name and the details.
fn describe(record: &Record<'_>) -> (&'static str, String, Value) {
    let kernel = record.kernel;
    match record.activity {
        Activity::Build => ("compiler", "build program".into(), json!({})),
        Activity::Read => ("compiler", format!("read {kernel}"), json!({})),
        Activity::Compile(variant) => {
            let args = json!({ "tier": variant.tier.name(), "lanes": variant.lanes });
            ("compiler", format!("compile {kernel}"), args)
        }
        Activity::Launch { variant, global, local } => {
            let args = json!({
                "tier": variant.tier.name(), "lanes": variant.lanes,
                "global": global, "local": local,
            });
            ("kernels", kernel.into(), args)
        }
    }
}
