//! Starts the user's program with Gantry as its only OpenCL driver: `gantry run`, and
//! the start of `check` and `profile`.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use clap::{Args, ValueHint};
use tempfile::{NamedTempFile, TempDir};

use crate::device::DeviceOptions;
use crate::library;

#[derive(Args)]
pub struct HostProgram {
    #[command(flatten)]
    device: DeviceOptions,
    /// The program and its arguments
    #[arg(value_name = "PROGRAM", required = true, trailing_var_arg = true)]
    #[arg(value_hint = ValueHint::CommandWithArguments)]
    words: Vec<OsString>,
}

impl HostProgram {
    /// Runs it to its end with these `variables` set. Gives its status as a shell would.
    pub fn run<'a>(&self, variables: impl IntoIterator<Item = (&'a str, &'a OsStr)>) -> Result<u8> {
        // A folder is the one way to name a driver that all loaders take, and take once.
        let vendors = TempDir::with_prefix("gantry-").context("cannot make a temporary folder")?;
        fs::write(vendors.path().join("gantry.icd"), library::find()?.as_os_str().as_bytes())?;

        let (name, mut command) = (self.words[0].display(), Command::new(&self.words[0]));
        command.args(&self.words[1..]).envs(variables).envs(self.device.variables()?);
        command.env("OCL_ICD_VENDORS", vendors.path()).env_remove("OCL_ICD_FILENAMES");
        // SAFETY: the hook makes one system call, which is allowed between `fork` and `exec`.
        unsafe {
            // Whoever ends this command means to end the program.
            command.pre_exec(|| {
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGTERM as libc::c_ulong);
                Ok(())
            });
        }
        let mut child = command.spawn().with_context(|| format!("cannot run {name}"))?;
        // The terminal interrupts the program too, and what it has done so far is worth reporting.
        // SAFETY: ignoring a signal installs no handler.
        unsafe { libc::signal(libc::SIGINT, libc::SIG_IGN) };
        let status = child.wait()?;
        if status.signal().is_some_and(|signal| signal != libc::SIGPIPE) {
            eprintln!("gantry: {name} ended with {status}");
        }
        Ok(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8)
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
        let perf = self.perf.then_some("GANTRY_PERF");
        let switches = perf.into_iter().chain(self.debug.then_some("GANTRY_DEBUG"));
        Ok(self.program.run(switches.map(|name| (name, "1".as_ref())))?.into())
    }
}
