//! The reports as SARIF 2.1.0, which code-scanning services read.

use std::io::{self, Write};
use std::path::{Path, is_separator};

use gantry_runtime::device::identity::RELEASE;
use gantry_runtime::report::{Place, Report};
use gantry_runtime::settings::Check;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::Outcome;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const ESCAPED_IN_PATHS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn write(out: &mut dyn Write, outcome: &Outcome) -> io::Result<()> {
    let rules =
        Check::ALL.map(|it| json!({"id": it.name(), "shortDescription": {"text": it.finds()}}));
    let notice = outcome.shortcoming().map(|it| json!({"level": "error", "message": message(&it)}));
    let run = json!({
        "tool": {"driver": {"name": "Gantry", "version": RELEASE, "rules": rules}},
        "invocations": [{
            "executionSuccessful": outcome.status == 0 && notice.is_none(),
            "exitCode": outcome.exit_status(),
            "toolExecutionNotifications": Vec::from_iter(notice),
        }],
        "columnKind": "unicodeCodePoints",
        "results": Vec::from_iter(outcome.reports.iter().map(result)),
    });
    serde_json::to_writer_pretty(
        &mut *out,
        &json!({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}),
    )?;
    writeln!(out)
}

fn result(report: &Report) -> Value {
    let functions = report.kernel.iter().chain(&report.call);
    let functions = functions.map(|name| json!({"name": name, "kind": "function"}));
    let mut location = json!({"logicalLocations": Vec::from_iter(functions)});
    if let Some(place) = &report.place {
        location["physicalLocation"] = physical_location(place);
    }
    json!({
        "ruleId": report.check.name(),
        "ruleIndex": report.check as usize,
        "level": report.severity(),
        "message": message(&format!("{}\n{}", report.headline(), report.details.trim_end())),
        "locations": [location],
    })
}

fn uri(file: &str) -> String {
    let path = file.replace(is_separator, "/");
    if !Path::new(file).has_root() {
        return utf8_percent_encode(&path, ESCAPED_IN_PATHS).to_string();
    }
    // After a scheme, a drive's colon cannot be taken for the end of one.
    let escaped = utf8_percent_encode(&path, const { &ESCAPED_IN_PATHS.remove(b':') }).to_string();
    format!("file:///{}", escaped.strip_prefix('/').unwrap_or(&escaped))
}

fn physical_location(Place { file, line, column, text }: &Place) -> Value {
    let before = (*column as usize).saturating_sub(1);
    let column = 1 + text.get(..before).map_or(before, |before| before.chars().count());
    let mut location = json!({"artifactLocation": {"uri": uri(file)}, "region": {"startLine": line, "startColumn": column}});
    if !text.is_empty() {
        location["contextRegion"] = json!({"startLine": line, "snippet": {"text": text}});
    }
    location
}

/// In a message, braces would make a placeholder, and `[text](target)` a link.
fn message(text: &str) -> Value {
    json!({"text": text.replace('{', "{{").replace('}', "}}").replace("](", r"\](")})
}
