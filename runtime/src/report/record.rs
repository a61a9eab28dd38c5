//! `GANTRY_CHECK_RECORDS`: what was checked and found, for `gantry check` to read.
//!
//! A record is a word for its kind and then its fields. Each ends with a NUL, which none contains.

use super::{Place, Report};
use crate::settings::{Check, settings};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Record {
    /// A launch of this kernel has ended.
    Checked(String),
    /// The same, of a kernel that the filter leaves out.
    Skipped(String),
    /// This rule has hidden a report.
    Suppressed(String),
    Report(Report),
}

impl Record {
    /// The records in a file, up to one that a full disk cut short.
    pub fn read_all(text: &str) -> impl Iterator<Item = Self> {
        let mut fields = text.split_inclusive('\0').filter_map(|it| it.strip_suffix('\0'));
        std::iter::from_fn(move || Self::parse(&mut || fields.next().map(str::to_owned)))
    }

    fn parse(next: &mut impl FnMut() -> Option<String>) -> Option<Self> {
        let given = |field: String| Some(field).filter(|it| !it.is_empty());
        Some(match next()?.as_str() {
            "checked" => Self::Checked(next()?),
            "skipped" => Self::Skipped(next()?),
            "suppressed" => Self::Suppressed(next()?),
            severity => Self::Report(Report {
                is_error: severity == "error",
                check: Check::named(&next()?)?,
                title: next()?,
                kernel: given(next()?),
                call: given(next()?),
                details: next()?,
                place: match next()?.parse().ok()? {
                    0 => None,
                    line => {
                        let column = next()?.parse().ok()?;
                        Some(Place { line, column, file: next()?, text: next()? })
                    }
                },
            }),
        })
    }

    fn to_text(&self) -> String {
        let join = |fields: &[&str]| {
            fields.iter().map(|field| field.replace('\0', " ") + "\0").collect::<String>()
        };
        match self {
            Self::Checked(kernel) => join(&["checked", kernel]),
            Self::Skipped(kernel) => join(&["skipped", kernel]),
            Self::Suppressed(rule) => join(&["suppressed", rule]),
            Self::Report(report @ Report { check, title, details, .. }) => {
                let [kernel, call] =
                    [&report.kernel, &report.call].map(|it| it.as_deref().unwrap_or_default());
                let place = match &report.place {
                    Some(Place { file, line: line @ 1.., column, text }) => {
                        join(&[&line.to_string(), &column.to_string(), file, text])
                    }
                    _ => join(&["0"]),
                };
                join(&[report.severity(), check.name(), title, kernel, call, details]) + &place
            }
        }
    }

    pub(crate) fn append(&self) {
        if let Some(path) = &settings().check_records {
            super::append("GANTRY_CHECK_RECORDS", path, &self.to_text());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_are_read_as_written_but_for_one_cut_short() {
        let place = Place { file: "a b.cl".into(), line: 3, column: 9, text: "x = \"\";".into() };
        let bare = Report::error(Check::Calls, "failure").saying("two\nlines");
        let full = Report { is_error: false, kernel: Some("\n".into()), ..bare.clone() };
        let records = [
            Record::Checked("error".into()),
            Record::Report(bare),
            Record::Report(Report { place: Some(place), call: Some("clFinish".into()), ..full }),
            Record::Skipped(String::new()),
            Record::Suppressed("leaks:*".into()),
        ];
        let text = records.each_ref().map(Record::to_text).concat() + "checked\0half_a_na";
        assert_eq!(Vec::from_iter(Record::read_all(&text)), records);
    }
}
