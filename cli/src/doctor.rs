//! `gantry doctor`: what Gantry sees of the machine, what the loader sees of Gantry, and the fix.

use std::env;
use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use gantry_backend::Tier;
use gantry_runtime::Platform;
use gantry_runtime::os::topology::Level;
use gantry_runtime::os::{Cpus, machine};
use gantry_runtime::settings::{self, CacheMode, settings};

use crate::cache::Usage;
use crate::loader::Loader;
use crate::system::{self, LOADER_VARIABLES, Vendors};
use crate::{library, table};

const PLATFORM: &str = "Gantry";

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
            "Programs need an ICD loader, {}, to find any driver. {}",
            system::LOADER,
            system::WITHOUT_LOADER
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
