//! `GANTRY_PROFILE`: a record of each build, compile and launch, for `gantry profile` to read.
//!
//! A record is appended in one write as soon as it is known, so processes can share the file and a
//! crash loses nothing. It is numbers and words with a space after each, then the kernel's name and
//! a NUL, which no name contains.

use std::fs::File;
use std::io::Write;
use std::process;
use std::sync::LazyLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use gantry_backend::Tier;

use crate::os;
use crate::settings::{say, settings};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    /// From source to a linked program. It concerns no one kernel.
    Build,
    /// From SPIR-V to IR, once for each kernel.
    Read,
    /// From IR to machine code, or from the disk cache.
    Compile(Variant),
    /// With the code that was in use at its end.
    Launch { variant: Variant, global: [u64; 3], local: [u64; 3] },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variant {
    pub tier: Tier,
    pub lanes: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record<'a> {
    pub process: u32,
    /// Nanoseconds, on a clock that all processes share.
    pub start: u64,
    pub end: u64,
    pub activity: Activity,
    pub kernel: &'a str,
}

impl<'a> Record<'a> {
    /// The records in a file. One that a full disk cut short is left out.
    pub fn read_all(text: &'a str) -> impl Iterator<Item = Self> {
        text.split_inclusive('\0').filter_map(|record| Self::parse(record.strip_suffix('\0')?))
    }

    fn parse(text: &'a str) -> Option<Self> {
        let mut fields = Fields(text);
        let (process, start, end) = (fields.number()?, fields.number()?, fields.number()?);
        let activity = match fields.word()? {
            "build" => Activity::Build,
            "read" => Activity::Read,
            "compile" => Activity::Compile(fields.variant()?),
            "launch" => Activity::Launch {
                variant: fields.variant()?,
                global: fields.sizes()?,
                local: fields.sizes()?,
            },
            _ => return None,
        };
        Some(Self { process, start, end, activity, kernel: fields.0 })
    }

    fn to_text(self) -> String {
        let Self { process, start, end, activity, kernel } = self;
        let variant = |Variant { tier, lanes }| format!("{} {lanes}", tier.name());
        let sizes = |[x, y, z]: [u64; 3]| format!("{x} {y} {z}");
        let activity = match activity {
            Activity::Build => "build".into(),
            Activity::Read => "read".into(),
            Activity::Compile(code) => format!("compile {}", variant(code)),
            Activity::Launch { variant: code, global, local } => {
                format!("launch {} {} {}", variant(code), sizes(global), sizes(local))
            }
        };
        format!("{process} {start} {end} {activity} {kernel}\0")
    }
}

/// What is left of a record.
struct Fields<'a>(&'a str);

impl<'a> Fields<'a> {
    fn word(&mut self) -> Option<&'a str> {
        let word;
        (word, self.0) = self.0.split_once(' ')?;
        Some(word)
    }

    fn number<T: std::str::FromStr>(&mut self) -> Option<T> {
        self.word()?.parse().ok()
    }

    fn sizes(&mut self) -> Option<[u64; 3]> {
        Some([self.number()?, self.number()?, self.number()?])
    }

    fn variant(&mut self) -> Option<Variant> {
        Some(Variant { tier: Tier::from_name(self.word()?)?, lanes: self.number()? })
    }
}

/// Times one activity, if the user asks for a profile. Zero stands for not running.
#[derive(Default)]
pub(crate) struct Stopwatch(AtomicU64);

impl Stopwatch {
    pub fn started() -> Self {
        let stopwatch = Self::default();
        stopwatch.start();
        stopwatch
    }

    /// Of several threads that call this, the first counts.
    #[inline]
    pub fn start(&self) {
        if settings().profile.is_some() && self.0.load(Relaxed) == 0 {
            _ = self.0.compare_exchange(0, os::now(), Relaxed, Relaxed);
        }
    }

    /// Records the activity and the name of its kernel, if the stopwatch is running.
    #[inline]
    pub fn stop<'a>(&self, describe: impl FnOnce() -> (Activity, &'a str)) {
        if self.0.load(Relaxed) != 0 {
            let (start, end, (activity, kernel)) = (self.0.swap(0, Relaxed), os::now(), describe());
            append(Record { process: process::id(), start, end, activity, kernel });
        }
    }
}

fn append(record: Record<'_>) {
    static FILE: LazyLock<Option<File>> = LazyLock::new(|| {
        let path = settings().profile.as_ref()?;
        let file = File::options().create(true).append(true).open(path);
        file.map_err(|why| say(&format!("cannot write the profile {path:?}: {why}"))).ok()
    });
    if let Some(mut file) = FILE.as_ref() {
        // A full disk is no reason to disturb the host.
        _ = file.write_all(record.to_text().as_bytes());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_are_read_as_written_but_for_one_cut_short() {
        let variant = Variant { tier: Tier::Avx2, lanes: 16 };
        let launch = Activity::Launch { variant, global: [640, 480, 1], local: [16, 8, 1] };
        let records =
            [Activity::Build, Activity::Read, Activity::Compile(variant), launch].map(|activity| {
                Record { process: 7, start: 1, end: 2, activity, kernel: " a \"name\"\n" }
            });
        let text = records.map(Record::to_text).concat() + "7 1 2 read half_a_na";
        assert_eq!(Record::read_all(&text).collect::<Vec<_>>(), records);
    }
}
