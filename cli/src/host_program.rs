//! Starts the user's program with Gantry as its only OpenCL driver: `gantry run`, and
//! the start of `check` and `profile`.

use std::ffi::{OsStr, OsString};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueHint};
use tempfile::{NamedTempFile, TempDir};

use crate::device::DeviceOptions;
use crate::{library, system};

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
        let (name, mut command) = (self.words[0].display(), Command::new(&self.words[0]));
        command.args(&self.words[1..]).envs(variables).envs(self.device.variables()?);
        let folder = TempDir::with_prefix("gantry-").context("cannot make a temporary folder")?;
        system::select_driver(&mut command, &library::find()?, folder.path())?;
        let mut child = command.spawn().with_context(|| format!("cannot run {name}"))?;
        // The terminal interrupts the program too, and what it has done so far is worth reporting.
        system::ignore_interrupts();
        let status = child.wait()?;
        let (code, is_remarkable) = system::exit_code(status);
        if is_remarkable {
            eprintln!("gantry: {name} ended with {status}");
        }
        Ok(code)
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
        let has_tools = cfg!(target_os = "linux");
        ensure!(has_tools || !(self.perf || self.debug), "perf and gdb see kernels only on Linux");
        let perf = self.perf.then_some("GANTRY_PERF");
        let switches = perf.into_iter().chain(self.debug.then_some("GANTRY_DEBUG"));
        Ok(self.program.run(switches.map(|name| (name, "1".as_ref())))?.into())
    }
}
