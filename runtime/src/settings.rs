//! The `GANTRY_*` environment variables. No other module reads them.
//!
//! They are read once. A value that makes no sense is reported on standard error and ignored.

use std::ffi::OsString;
use std::io::Write;
use std::num::NonZero;
use std::path::PathBuf;
use std::sync::LazyLock;

pub use gantry_codegen::check::Checks;
pub use gantry_codegen::{Style, Tier};

/// Which compiles are kept in the disk cache.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CacheMode {
    Off,
    /// Those that cost more than loading them would.
    #[default]
    Auto,
    Always,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Settings {
    /// `GANTRY_CACHE`.
    pub cache: CacheMode,
    /// `GANTRY_CHECK`.
    pub checks: Checks,
    /// `GANTRY_CHECK_LOG`: the file that each report of checked mode is also appended to.
    pub check_log: Option<PathBuf>,
    /// `GANTRY_DUMP`: the folder that receives each stage of each compile.
    pub dump: Option<PathBuf>,
    /// `GANTRY_FMA=0`: compile as for a CPU without fused multiply-add or AVX2.
    pub without_fma: bool,
    /// `GANTRY_LOG`: whether the reason for each error goes to standard error.
    pub log: bool,
    /// `GANTRY_STYLE`; `None` leaves the choice to the driver.
    pub style: Option<Style>,
    /// `GANTRY_THREADS`: an upper bound on the compute units.
    pub threads: Option<NonZero<usize>>,
    /// `GANTRY_TIER`; `None` leaves the choice to the driver.
    pub tier: Option<Tier>,
}

pub fn settings() -> &'static Settings {
    static SETTINGS: LazyLock<Settings> = LazyLock::new(|| {
        Settings::read(|name| std::env::var_os(name), |complaint| say(&complaint))
    });
    &SETTINGS
}

/// Writes a line to standard error if `GANTRY_LOG` asks for it.
pub fn log(message: &str) {
    if settings().log {
        say(message);
    }
}

fn say(message: &str) {
    // A closed standard error is no reason to disturb the host.
    _ = std::io::stderr().write_all(format!("gantry: {message}\n").as_bytes());
}

impl Settings {
    fn read(lookup: impl Fn(&str) -> Option<OsString>, complain: impl FnMut(String)) -> Self {
        let mut variables = Variables { lookup, complain };
        let caches =
            [("off", CacheMode::Off), ("auto", CacheMode::Auto), ("always", CacheMode::Always)];
        let tiers = [
            ("auto", None),
            ("baseline", Some(Tier::Baseline)),
            ("cranelift", Some(Tier::Cranelift)),
            ("avx2", Some(Tier::Avx2)),
        ];
        let styles = [
            ("auto", None),
            ("estimated", Some(Style::Estimated)),
            ("scalar", Some(Style::Scalar)),
            ("x1", Some(Style::Registers(1))),
            ("x2", Some(Style::Registers(2))),
            ("x4", Some(Style::Registers(4))),
            ("tiled", Some(Style::Tiled)),
        ];
        let checks = "all, or a list with commas of bounds, races, uninit and barriers";
        Self {
            cache: variables.choice("GANTRY_CACHE", &caches),
            checks: variables.parse("GANTRY_CHECK", checks, Checks::parse).unwrap_or_default(),
            check_log: variables.value("GANTRY_CHECK_LOG").map(PathBuf::from),
            dump: variables.value("GANTRY_DUMP").map(PathBuf::from),
            without_fma: variables.choice("GANTRY_FMA", &[("0", true), ("1", false)]),
            log: variables.choice("GANTRY_LOG", &[("0", false), ("1", true)]),
            style: variables.choice("GANTRY_STYLE", &styles),
            threads: variables.parse("GANTRY_THREADS", "a positive number", |v| v.parse().ok()),
            tier: variables.choice("GANTRY_TIER", &tiers),
        }
    }
}

struct Variables<L, C> {
    lookup: L,
    complain: C,
}

impl<L: Fn(&str) -> Option<OsString>, C: FnMut(String)> Variables<L, C> {
    fn value(&self, name: &str) -> Option<OsString> {
        (self.lookup)(name).filter(|value| !value.is_empty())
    }

    fn parse<T>(
        &mut self,
        name: &str,
        expected: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Option<T> {
        let value = self.value(name)?;
        let parsed = value.to_str().and_then(parse);
        if parsed.is_none() {
            (self.complain)(format!("ignoring {name}={value:?}: expected {expected}"));
        }
        parsed
    }

    fn choice<T: Copy + Default>(&mut self, name: &str, choices: &[(&str, T)]) -> T {
        let words: Vec<_> = choices.iter().map(|(word, _)| *word).collect();
        let find = |value: &str| Some(choices.iter().find(|(word, _)| *word == value)?.1);
        self.parse(name, &format!("one of {}", words.join(", ")), find).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(variables: &[(&str, &str)]) -> (Settings, Vec<String>) {
        let mut complaints = Vec::new();
        let lookup = |name: &str| variables.iter().find(|v| v.0 == name).map(|v| v.1.into());
        (Settings::read(lookup, |complaint| complaints.push(complaint)), complaints)
    }

    #[test]
    fn good_values_are_taken_in_silence() {
        let (settings, complaints) =
            read(&[("GANTRY_TIER", "avx2"), ("GANTRY_THREADS", "3"), ("GANTRY_CACHE", "")]);
        let threads = NonZero::new(3);
        assert_eq!(settings, Settings { tier: Some(Tier::Avx2), threads, ..Settings::default() });
        assert!(complaints.is_empty());
    }

    #[test]
    fn checks_are_a_list_that_is_taken_whole_or_not_at_all() {
        let checks = |list| read(&[("GANTRY_CHECK", list)]).0.checks;
        assert_eq!(checks("all"), Checks::ALL);
        assert_eq!(checks("races, uninit,barriers"), Checks { bounds: false, ..Checks::ALL });
        let (settings, complaints) = read(&[("GANTRY_CHECK", "bounds,race")]);
        assert!(!settings.checks.any());
        assert!(complaints[0].starts_with("ignoring GANTRY_CHECK=\"bounds,race\": expected all"));
    }

    #[test]
    fn a_misspelt_value_is_reported_and_ignored() {
        let (settings, complaints) = read(&[("GANTRY_TIER", "avx"), ("GANTRY_THREADS", "0")]);
        assert_eq!(settings, Settings::default());
        assert_eq!(
            complaints,
            [
                "ignoring GANTRY_THREADS=\"0\": expected a positive number",
                "ignoring GANTRY_TIER=\"avx\": expected one of auto, baseline, cranelift, avx2"
            ]
        );
    }
}
