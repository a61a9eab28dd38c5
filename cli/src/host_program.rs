//! Starts the user's program with Gantry as its only OpenCL driver: `gantry run` and `gantry check`.

use std::ffi::OsString;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitCode};
use std::{fs, io};

use anyhow::{Context, Result};
use clap::{Args, ValueEnum, ValueHint};
use tempfile::NamedTempFile;

use crate::library;
use crate::table::count;

#[derive(Args)]
pub struct HostProgram {
    /// The program and its arguments
    #[arg(value_name = "PROGRAM", required = true, trailing_var_arg = true)]
    #[arg(value_hint = ValueHint::CommandWithArguments)]
    words: Vec<OsString>,
}

impl HostProgram {
    pub fn command(&self) -> Result<Command> {
        let (library, mut command) = (library::find()?, Command::new(&self.words[0]));
        // ocl-icd takes a library for its vendors. Khronos's loader finds no folder there, and
        // takes the library from the second variable.
        command.args(&self.words[1..]);
        command.env("OCL_ICD_VENDORS", &library).env("OCL_ICD_FILENAMES", &library);
        Ok(command)
    }

    /// Runs `command` to its end. Gives its status as a shell would.
    pub fn wait_for(&self, command: &mut Command) -> Result<u8> {
        let mut child = command.spawn().map_err(|why| self.cannot_start(why))?;
        // The terminal interrupts the program too, and what it has done so far is worth reporting.
        // SAFETY: ignoring a signal installs no handler.
        unsafe { libc::signal(libc::SIGINT, libc::SIG_IGN) };
        let status = child.wait()?;
        if status.signal().is_some() {
            eprintln!("gantry: {} ended with {status}", self.words[0].display());
        }
        Ok(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8)
    }

    fn cannot_start(&self, why: io::Error) -> anyhow::Error {
        anyhow::Error::new(why).context(format!("cannot run {}", self.words[0].display()))
    }
}

/// A file for the driver to append to, which is removed with this value.
pub fn mailbox() -> Result<NamedTempFile> {
    NamedTempFile::with_prefix("gantry-").context("cannot make a temporary file")
}

#[derive(Args)]
pub struct Run {
    /// Names kernels for perf, as in: perf record gantry run --perf -- PROGRAM
    #[arg(long)]
    perf: bool,
    /// Builds every kernel as with -g, as in: gantry run -g -- gdb --args PROGRAM
    #[arg(short = 'g', long)]
    debug: bool,
    #[command(flatten)]
    program: HostProgram,
}

impl Run {
    pub fn execute(self) -> Result<ExitCode> {
        let mut command = self.program.command()?;
        command.envs(self.perf.then_some(("GANTRY_PERF", "1")));
        command.envs(self.debug.then_some(("GANTRY_DEBUG", "1")));
        Err(self.program.cannot_start(command.exec()))
    }
}

#[derive(Args)]
pub struct Check {
    /// What to look for [default: all]
    #[arg(long, value_delimiter = ',', value_name = "LIST")]
    checks: Vec<Checks>,
    #[command(flatten)]
    program: HostProgram,
}

#[derive(Clone, Copy, ValueEnum)]
enum Checks {
    All,
    /// Accesses outside an object, null and misaligned ones, and writes to read-only buffers
    Bounds,
    /// Data races on local and global memory
    Races,
    /// Reads of memory that nothing wrote
    Uninit,
    /// Barriers that only part of a work-group reaches
    Barriers,
}

impl Check {
    pub fn execute(self) -> Result<ExitCode> {
        let names = self.checks.iter().filter_map(ValueEnum::to_possible_value);
        let list = names.map(|name| name.get_name().to_owned()).collect::<Vec<_>>().join(",");
        let (log, mut command) = (mailbox()?, self.program.command()?);
        command.env("GANTRY_CHECK", if list.is_empty() { "all" } else { &list });
        let status = self.program.wait_for(command.env("GANTRY_CHECK_LOG", log.path()))?;
        let reports = fs::read(log.path())?;
        if reports.is_empty() {
            return Ok(status.into());
        }
        let starts_report = |line: &&str| !line.starts_with(' ') && line.contains(": error: ");
        let faults = String::from_utf8_lossy(&reports).lines().filter(starts_report).count();
        eprintln!("gantry: the check found {}", count(faults, "fault"));
        Ok(status.max(1).into())
    }
}
