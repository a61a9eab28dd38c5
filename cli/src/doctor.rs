//! `gantry doctor`: what Gantry sees of the machine, what the loader sees of Gantry, and the fix.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use anyhow::Result;
use gantry_backend::Tier;
use gantry_runtime::Platform;
use gantry_runtime::os::topology::Level;
use gantry_runtime::os::{Cpus, machine};
use gantry_runtime::settings::{self, CacheMode, settings};

use crate::cache::Usage;
use crate::loader::{self, Loader};
use crate::{library, table};

const PLATFORM: &str = "Gantry";
const SYSTEM_VENDORS: &str = "/etc/OpenCL/vendors";

/// The loaders' variables that say where drivers are, the one that wins first.
const LOADER_VARIABLES: [&str; 3] = ["OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH", "OCL_ICD_FILENAMES"];

#[derive(Default)]
struct Findings(Vec<[String; 2]>);

impl Findings {
    fn add(&mut self, topic: &str, text: impl ToString) {
        self.list(topic, [text.to_string()]);
    }

    fn list(&mut self, mut topic: &str, lines: impl IntoIterator<Item = String>) {
        let mut lines = lines.into_iter();
        for line in [lines.next().unwrap_or("none".into())].into_iter().chain(lines) {
            self.0.push([std::mem::take(&mut topic).into(), line]);
        }
    }
}

/// Fails unless a program started from here would find Gantry and its device.
pub fn examine(out: &mut impl Write) -> Result<ExitCode> {
    let mut findings = Findings::default();
    findings.add("Version", env!("CARGO_PKG_VERSION"));
    describe_machine(&mut findings);
    let (library, loader, vendors) = (library::find(), Loader::ask(), Vendors::read());
    findings.add("Library", or_why(library.as_ref().map(|path| path.display())));
    findings.add("Loader", or_why(loader.as_ref().map(|loader| &loader.path)));
    findings.list("Vendors", vendors.describe());
    findings.list("Platforms", loader.iter().flat_map(|loader| loader.platforms.clone()));
    table::write(out, &findings.0, &[])?;

    if let Err(error) = machine::check_processor() {
        writeln!(
            out,
            "\nPrograms find no device: {}.\n\
             In a virtual machine, choose a newer model of processor, such as QEMU's `-cpu host`.",
            error.reason
        )?;
        return Ok(ExitCode::FAILURE);
    }
    let position = loader.iter().flat_map(|it| &it.platforms).position(|name| name == PLATFORM);
    let verdict = match (position, &library, &loader) {
        (Some(0), ..) => "Programs find Gantry.".into(),
        (Some(index), ..) => format!(
            "Programs find Gantry, as platform {index}. For one that takes the first platform:\n\
             \x20   gantry run -- PROGRAM"
        ),
        (None, Err(_), _) => {
            "Gantry's library is missing. Build it with `make`, or install it.".into()
        }
        (None, _, Err(_)) => format!(
            "Programs need an ICD loader, {}, to find any driver. On Debian or Ubuntu:\n\
             \x20   sudo apt install ocl-icd-libopencl1",
            loader::NAME
        ),
        (None, Ok(library), Ok(_)) => vendors.remedy(library),
    };
    writeln!(out, "\n{verdict}")?;
    Ok(if position.is_some() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn or_why(outcome: Result<impl ToString, &anyhow::Error>) -> String {
    outcome.map_or_else(|why| format!("{why:#}"), |found| found.to_string())
}

fn describe_machine(findings: &mut Findings) {
    findings.add("Processor", &machine::processor().name);
    let (target, bits) = (machine::target(), 8 * machine::vector_size());
    let best = machine::best_tier();
    let has = |feature| if feature { "yes" } else { "no" };
    findings.add(
        "Features",
        format!(
            "AVX2 {}, FMA {}, AVX-512 {}",
            has(best >= Tier::Avx2),
            has(target.has_fma()),
            has(best >= Tier::Avx512)
        ),
    );
    findings.add("Best tier", format!("{}, with {bits}-bit vectors", best.name()));
    let cpus = Platform::get().device().cpus();
    findings.add("Threads", cpus.threads());
    findings.add("Topology", describe_topology(cpus));
    let is_off = settings().cache == CacheMode::Off;
    findings.add("Cache", if is_off { "off".into() } else { or_why(Usage::measure().as_ref()) });

    let variables = env::vars_os().filter_map(|(name, value)| {
        let name = name.into_string().ok()?;
        let matters = name.starts_with(settings::PREFIX) || LOADER_VARIABLES.contains(&&*name);
        matters.then(|| format!("{name}={}", value.display()))
    });
    findings.list("Variables", variables);
}

fn describe_topology(cpus: &Cpus) -> String {
    let [nodes, l3, l2, cores] = Level::ALL.map(|level| cpus.domains(level).count());
    let all = cpus.located().len();
    format!("nodes {nodes}, L3 caches {l3}, L2 caches {l2}, cores {cores}, hardware threads {all}")
}

/// Where the loader looks for drivers.
struct Vendors {
    /// The variable that moved it from the system's folder.
    variable: Option<&'static str>,
    place: PathBuf,
}

impl Vendors {
    fn read() -> Self {
        let is_set = |name: &&str| env::var_os(name).is_some_and(|value| !value.is_empty());
        let variable = LOADER_VARIABLES[..2].iter().copied().find(is_set);
        Self {
            variable,
            place: variable.and_then(env::var_os).unwrap_or(SYSTEM_VENDORS.into()).into(),
        }
    }

    fn describe(&self) -> Vec<String> {
        let is_icd = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "icd");
        let listed = fs::read_dir(&self.place).into_iter().flatten().flatten();
        let paths = listed.map(|entry| entry.path()).chain([self.place.clone()]);
        let mut files: Vec<_> = paths.filter(is_icd).collect();
        files.sort();
        if files.is_empty() {
            let state = match &self.place {
                place if place.is_dir() => "has no .icd file",
                place if place.exists() => "is the library itself",
                _ => "does not exist",
            };
            return vec![format!("{} {state}", self.place.display())];
        }
        let describe = |file: PathBuf| match library::named_by(&file) {
            Ok(library) => {
                let is_missing = library.is_absolute() && !library.exists();
                let fault = if is_missing { ", which does not exist" } else { "" };
                format!("{} names {}{fault}", file.display(), library.display())
            }
            Err(why) => format!("{} cannot be read: {why}", file.display()),
        };
        files.into_iter().map(describe).collect()
    }

    fn remedy(&self, library: &Path) -> String {
        let library = library.to_string_lossy();
        let quoted = shlex::try_quote(&library).expect("a path has no NUL");
        let register = format!(
            "    sudo mkdir -p {SYSTEM_VENDORS}\n    \
             echo {quoted} | sudo tee {SYSTEM_VENDORS}/gantry.icd"
        );
        let unset = self.variable.map(|name| format!("    unset {name}\n")).unwrap_or_default();
        format!(
            "Programs do not find Gantry. To run one on it:\n    gantry run -- PROGRAM\n\
             To register it for all:\n{unset}{register}"
        )
    }
}
