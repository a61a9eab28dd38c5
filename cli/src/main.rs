//! The `gantry` command.
//!
//! `run`, `check` and `profile` start a program on the driver's library, and speak to that only
//! through environment variables and files. `build` and `explain` have the compiler linked in.

mod assembly;
mod build;
mod cache;
mod check;
mod device;
mod doctor;
mod explain;
mod host_program;
mod launch;
mod library;
mod listing;
mod loader;
mod profile;
mod source;
#[cfg_attr(target_os = "linux", path = "system/linux.rs")]
#[cfg_attr(windows, path = "system/windows.rs")]
mod system;
mod table;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{CommandFactory, Parser};

/// The compiler recurses. Only the pages that are touched cost anything.
const STACK: usize = 64 << 20;

/// Runs, checks, profiles and explains OpenCL programs on Gantry, a driver for CPUs.
#[derive(Parser)]
#[command(name = "gantry", version)]
enum Command {
    /// Runs a program on Gantry, whether or not that is registered
    Run(host_program::Run),
    /// Runs a program in checked mode, and fails if it or a kernel does something wrong
    Check(check::Check),
    /// Runs a program, then shows the time of each kernel and writes a timeline
    Profile(profile::Profile),
    /// Compiles OpenCL C to a program binary, or shows a stage on the way to machine code
    Build(build::Build),
    /// Shows how each line of a kernel is vectorised, and what to change
    Explain(explain::Explain),
    /// Shows what Gantry sees of this machine, and whether programs can find it
    Doctor,
    /// Registers the library with the system's loader, so that all programs find it
    Install,
    /// Undoes that
    Uninstall,
    /// Shows or clears the disk cache of machine code
    Cache(cache::Cache),
    /// Prints a script that completes this command in a shell
    Completions { shell: clap_complete::Shell },
    /// Writes the manual pages into a folder
    Manual { folder: PathBuf },
}

impl Command {
    fn execute(self, out: &mut impl Write) -> Result<ExitCode> {
        match self {
            Self::Run(run) => return run.execute(),
            Self::Check(check) => return check.execute(),
            Self::Profile(profile) => return profile.execute(),
            Self::Doctor => return doctor::examine(out),
            Self::Build(build) => build.execute(out)?,
            Self::Explain(explain) => explain.execute(out)?,
            Self::Install => {
                let library = library::find()?;
                let place = system::Vendors::read().register(&library)?;
                writeln!(out, "Registered {} in {place}", library.display())?;
            }
            Self::Uninstall => match system::Vendors::read().unregister()?.first() {
                Some(place) => writeln!(out, "Removed the registration in {place}")?,
                None => writeln!(out, "Gantry was not registered")?,
            },
            Self::Cache(cache) => cache.execute(out)?,
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "gantry", &mut script);
                out.write_all(&script)?;
            }
            Self::Manual { folder } => std::fs::create_dir_all(&folder)
                .and_then(|()| clap_mangen::generate_to(Self::command(), &folder))
                .with_context(|| format!("cannot write to {}", folder.display()))?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn main() -> ExitCode {
    let command = Command::parse();
    match stacker::grow(STACK, || command.execute(&mut io::stdout().lock())) {
        Ok(code) => code,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("gantry: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// Whether the reader has seen enough, as `head` does.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|why| why.kind() == io::ErrorKind::BrokenPipe)
}
