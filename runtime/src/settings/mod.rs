//! The `GANTRY_*` environment variables. No other module reads them.
//!
//! They are read once. A value that makes no sense, or a name that is nearly one of ours, is
//! reported on standard error and ignored.

mod checks;
pub mod file;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::Write;
use std::num::NonZero;
use std::path::PathBuf;
use std::sync::LazyLock;

pub use gantry_backend::Tier;
use gantry_cl_headers::*;
pub use gantry_codegen::Schedule;

pub use self::checks::{Check, Checks, KernelFilter};

pub const PREFIX: &str = "GANTRY_";

pub const DEVICE_TYPES: [(&str, cl_device_type); 4] = [
    ("cpu", CL_DEVICE_TYPE_CPU),
    ("gpu", CL_DEVICE_TYPE_GPU),
    ("accelerator", CL_DEVICE_TYPE_ACCELERATOR),
    ("all", CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR),
];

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
    /// `GANTRY_AUDIT`: whether the compiler's claims are tested on each launch.
    pub audit: bool,
    /// `GANTRY_BUILD_OPTIONS`: what follows the options of every build.
    pub build_options: String,
    /// `GANTRY_CACHE`.
    pub cache: CacheMode,
    /// `GANTRY_CHECK`.
    pub checks: Checks,
    /// `GANTRY_CHECK_KERNELS`.
    pub checked_kernels: KernelFilter,
    /// `GANTRY_CHECK_LOG`: the file that each error of checked mode is also appended to.
    pub check_log: Option<PathBuf>,
    /// `GANTRY_CHECK_RECORDS`: the file that tells `gantry check` what was checked and found.
    pub check_records: Option<PathBuf>,
    /// `GANTRY_CHECK_SUPPRESSIONS`.
    pub suppressions: Option<PathBuf>,
    /// `GANTRY_DEBUG`: whether every program is built as with `-g`.
    pub debug: bool,
    /// `GANTRY_DEVICE_NAME`.
    pub device_name: Option<String>,
    /// `GANTRY_DEVICE_PROFILE`: the name of one that is shipped, or a file.
    pub device_profile: Option<PathBuf>,
    /// `GANTRY_DEVICE_TYPE`.
    pub device_type: Option<cl_device_type>,
    /// `GANTRY_DEVICE_VENDOR`.
    pub device_vendor: Option<String>,
    /// `GANTRY_DUMP`: the folder that receives each stage of each compile.
    pub dump: Option<PathBuf>,
    /// `GANTRY_FMA=0`: compile as for a CPU without fused multiply-add or AVX2.
    pub without_fma: bool,
    /// `GANTRY_LOG`: whether the reason for each error goes to standard error.
    pub log: bool,
    /// `GANTRY_PERF`: whether machine code is named for `perf`.
    pub perf: bool,
    /// `GANTRY_PROFILE`: the file that receives the times of builds, compiles and launches.
    pub profile: Option<PathBuf>,
    /// `GANTRY_STYLE`; `None` leaves the choice to the driver.
    pub schedule: Option<Schedule>,
    /// `GANTRY_THREADS`: an upper bound on the compute units.
    pub threads: Option<NonZero<usize>>,
    /// `GANTRY_TIER`; `None` leaves the choice to the driver.
    pub tier: Option<Tier>,
    /// `GANTRY_TUNING=eager`: all code that could ever be picked takes over as soon as it can.
    pub tunes_eagerly: bool,
}

pub fn settings() -> &'static Settings {
    static SETTINGS: LazyLock<Settings> =
        LazyLock::new(|| Settings::read(&mut Variables::new(std::env::vars_os(), say)));
    &SETTINGS
}

/// Writes a line to standard error if `GANTRY_LOG` asks for it.
pub fn log(message: &str) {
    if settings().log {
        say(message);
    }
}

pub(crate) fn say(message: &str) {
    // A closed standard error is no reason to disturb the host.
    _ = std::io::stderr().write_all(format!("gantry: {message}\n").as_bytes());
}

impl Settings {
    /// What the kernel of this name is compiled to look for.
    pub fn checks_in(&self, kernel: &str) -> gantry_abi::monitor::Checks {
        let is_chosen = self.checked_kernels.admits(kernel);
        if is_chosen { self.checks.of_kernels() } else { Default::default() }
    }

    fn read(variables: &mut Variables<impl FnMut(&str)>) -> Self {
        let switch = [("0", false), ("1", true)];
        let caches =
            [("off", CacheMode::Off), ("auto", CacheMode::Auto), ("always", CacheMode::Always)];
        let tiers = [
            ("auto", None),
            ("baseline", Some(Tier::Baseline)),
            ("cranelift", Some(Tier::Cranelift)),
            ("avx2", Some(Tier::Avx2)),
            ("avx512", Some(Tier::Avx512)),
        ];
        let schedule =
            |text: &str| if text == "auto" { Some(None) } else { text.parse().ok().map(Some) };
        let schedules = format!("one of auto, {}", Schedule::syntax());
        let checks = format!("all, or a list with commas of {}", Checks::syntax());
        let types = DEVICE_TYPES.map(|(name, bits)| (name, Some(bits)));
        let settings = Self {
            audit: variables.choice("GANTRY_AUDIT", &switch),
            build_options: variables.text("GANTRY_BUILD_OPTIONS").unwrap_or_default(),
            cache: variables.choice("GANTRY_CACHE", &caches),
            checks: variables.parse("GANTRY_CHECK", &checks, Checks::parse).unwrap_or_default(),
            checked_kernels: KernelFilter::new(variables.text("GANTRY_CHECK_KERNELS")),
            check_log: variables.value("GANTRY_CHECK_LOG").map(PathBuf::from),
            check_records: variables.value("GANTRY_CHECK_RECORDS").map(PathBuf::from),
            suppressions: variables.value("GANTRY_CHECK_SUPPRESSIONS").map(PathBuf::from),
            debug: variables.choice("GANTRY_DEBUG", &switch),
            device_name: variables.text("GANTRY_DEVICE_NAME"),
            device_profile: variables.value("GANTRY_DEVICE_PROFILE").map(PathBuf::from),
            device_type: variables.choice("GANTRY_DEVICE_TYPE", &types),
            device_vendor: variables.text("GANTRY_DEVICE_VENDOR"),
            dump: variables.value("GANTRY_DUMP").map(PathBuf::from),
            without_fma: variables.choice("GANTRY_FMA", &[("0", true), ("1", false)]),
            log: variables.choice("GANTRY_LOG", &switch),
            perf: variables.choice("GANTRY_PERF", &switch),
            profile: variables.value("GANTRY_PROFILE").map(PathBuf::from),
            schedule: variables.parse("GANTRY_STYLE", &schedules, schedule).flatten(),
            threads: variables.parse("GANTRY_THREADS", "a positive number", |v| v.parse().ok()),
            tier: variables.choice("GANTRY_TIER", &tiers),
            tunes_eagerly: variables.choice("GANTRY_TUNING", &[("auto", false), ("eager", true)]),
        };
        variables.report_misspelt_names();
        settings
    }
}

struct Variables<C> {
    /// Those that have the prefix and have not been asked for.
    unread: BTreeMap<String, OsString>,
    /// The names that have been.
    known: Vec<&'static str>,
    complain: C,
}

impl<C: FnMut(&str)> Variables<C> {
    fn new(environment: impl Iterator<Item = (OsString, OsString)>, complain: C) -> Self {
        let named = environment.filter_map(|(name, value)| Some((name.into_string().ok()?, value)));
        let unread = named.filter(|(name, value)| name.starts_with(PREFIX) && !value.is_empty());
        Self { unread: unread.collect(), known: Vec::new(), complain }
    }

    fn value(&mut self, name: &'static str) -> Option<OsString> {
        self.known.push(name);
        self.unread.remove(name)
    }

    fn text(&mut self, name: &'static str) -> Option<String> {
        Some(self.value(name)?.to_string_lossy().into())
    }

    /// Other programs are called Gantry too, so a name unlike any of ours is left alone.
    fn report_misspelt_names(&mut self) {
        for name in self.unread.keys() {
            let given = name[PREFIX.len()..].to_ascii_uppercase();
            let likeness = |known: &str| {
                let to =
                    |part| strsim::normalized_damerau_levenshtein(part, &known[PREFIX.len()..]);
                given.split('_').map(|word| 0.8 * to(word)).fold(to(&given), f64::max)
            };
            let nearest = self.known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
            if let Some(meant) = nearest.filter(|known| likeness(known) > 0.6) {
                let name = name.escape_debug();
                (self.complain)(&format!("ignoring {name}: did you mean {meant}?"));
            }
        }
    }

    fn parse<T>(
        &mut self,
        name: &'static str,
        expected: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Option<T> {
        let value = self.value(name)?;
        let parsed = value.to_str().and_then(parse);
        if parsed.is_none() {
            (self.complain)(&format!("ignoring {name}={value:?}: expected {expected}"));
        }
        parsed
    }

    fn choice<T: Copy + Default>(&mut self, name: &'static str, choices: &[(&str, T)]) -> T {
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
        let environment = variables.iter().map(|&(name, value)| (name.into(), value.into()));
        let complain = |complaint: &str| complaints.push(complaint.to_owned());
        let settings = Settings::read(&mut Variables::new(environment, complain));
        (settings, complaints)
    }

    #[test]
    fn a_misspelt_name_is_reported_and_a_stranger_is_not() {
        for (given, meant) in
            [("TEIR", "TIER"), ("THREAD", "THREADS"), ("NUM_THREADS", "THREADS"), ("log", "LOG")]
        {
            let (settings, complaints) = read(&[(&format!("GANTRY_{given}"), "1")]);
            assert_eq!(settings, Settings::default());
            assert_eq!(
                complaints,
                [format!("ignoring GANTRY_{given}: did you mean GANTRY_{meant}?")]
            );
        }
        let strangers = ["GANTRY_API_KEY", "GANTRY_LIB", "GANTRY_", "TIER"].map(|name| (name, "1"));
        assert_eq!(read(&strangers), (Settings::default(), vec![]));
    }

    #[test]
    fn the_manual_has_a_row_for_every_variable() {
        let mut variables = Variables::new(std::iter::empty(), |_: &str| {});
        Settings::read(&mut variables);
        for name in variables.known {
            let row = format!("\n| `{name}` |");
            assert!(include_str!("../../../docs/environment.md").contains(&row), "{name}");
        }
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
        let listed =
            |list| Vec::from_iter(Check::ALL.into_iter().filter(|&it| checks(list).has(it)));
        assert_eq!(listed("all"), Check::ALL);
        assert_eq!(listed("races, uninit,order"), [Check::Races, Check::Uninit, Check::Order]);
        assert_eq!(listed("kernels,host"), Check::ALL);
        assert!(!checks("all").forbids_leaks && checks("all,leaks").forbids_leaks);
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
                "ignoring GANTRY_TIER=\"avx\": expected one of auto, baseline, cranelift, avx2, avx512"
            ]
        );
    }
}
