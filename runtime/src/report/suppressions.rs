//! A user's list of the reports not to show. Each line is `check:pattern`.

use std::path::{Path, is_separator};

use wildmatch::WildMatch;

use super::Report;
use crate::settings::{Check, file};

#[derive(Default)]
pub struct Suppressions(Vec<Rule>);

struct Rule {
    text: String,
    /// `None` for any.
    check: Option<Check>,
    pattern: WildMatch,
}

impl Suppressions {
    pub fn read(path: &Path) -> Result<Self, String> {
        let text = file::read(path).map_err(|why| format!("cannot read {path:?}: {why}"))?;
        let rule = |(number, line)| {
            Rule::parse(line).map_err(|why| format!("{}:{number}: {why}", path.display()))
        };
        file::lines(&text).map(rule).collect::<Result<_, _>>().map(Self)
    }

    pub fn rules(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|rule| rule.text.as_str())
    }

    /// The first rule that hides `report`.
    pub(super) fn matching(&self, report: &Report) -> Option<&str> {
        let places = report.place.iter().map(|it| (with_slashes(&it.file), it.line));
        let places = places.flat_map(|(file, line)| [format!("{file}:{line}"), file]);
        let names: Vec<_> =
            report.kernel.iter().chain(&report.call).cloned().chain(places).collect();
        let hides = |rule: &&Rule| {
            rule.check.is_none_or(|check| check == report.check)
                && names.iter().any(|name| rule.pattern.matches(name))
        };
        self.0.iter().find(hides).map(|rule| rule.text.as_str())
    }
}

impl Rule {
    fn parse(line: &str) -> Result<Self, String> {
        let parts = line.split_once(':').map(|(name, pattern)| (name.trim(), pattern.trim()));
        let Some((name, pattern)) = parts.filter(|(_, pattern)| !pattern.is_empty()) else {
            return Err(format!("expected CHECK:PATTERN, not {line:.80?}"));
        };
        let check = Check::named(name);
        if check.is_none() && name != "*" {
            return Err(file::unknown("check", name, Check::ALL.map(Check::name)));
        }
        Ok(Self { text: line.into(), check, pattern: WildMatch::new(&with_slashes(pattern)) })
    }
}

/// Windows takes either slash, and one list should serve on every system.
fn with_slashes(path: &str) -> String {
    path.replace(is_separator, "/")
}
