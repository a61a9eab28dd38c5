//! `gantry check`: runs a program in checked mode, and presents what the driver has recorded.

mod junit;
mod outcome;
mod sarif;

use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{self, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Error, Result};
use clap::builder::{PossibleValue, PossibleValuesParser};
use clap::{Args, ValueHint};
use gantry_runtime::report::{Record, Suppressions};
use gantry_runtime::settings::{self, Checks, settings};

use self::outcome::Outcome;
use crate::host_program::{HostProgram, mailbox};
use crate::library;

#[derive(Args)]
pub struct Check {
    /// What to look for
    #[arg(long, value_delimiter = ',', value_name = "LIST", default_value = "all")]
    #[arg(value_parser = check_names())]
    checks: Vec<String>,
    /// Checks only the kernels whose names match, as in: --kernel 'blur_*'
    #[arg(short, long, value_delimiter = ',', value_name = "PATTERN")]
    kernel: Vec<String>,
    /// Hides the reports that this file lists, each line as CHECK:PATTERN
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    suppressions: Option<PathBuf>,
    /// Also writes the reports as SARIF
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    sarif: Option<PathBuf>,
    /// Also writes them as JUnit's XML, with a test for each kernel
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    junit: Option<PathBuf>,
    #[command(flatten)]
    program: HostProgram,
}

fn check_names() -> PossibleValuesParser {
    let groups = Checks::GROUPS.map(|(name, members)| {
        let members = Vec::from_iter(members.iter().map(|check| check.name()));
        PossibleValue::new(name).help(members.join(", "))
    });
    let checks = settings::Check::ALL.map(|it| PossibleValue::new(it.name()).help(it.finds()));
    PossibleValuesParser::new(groups.into_iter().chain(checks))
}

type Format = fn(&mut dyn Write, &Outcome) -> io::Result<()>;

impl Check {
    pub fn execute(self) -> Result<ExitCode> {
        let (list, records) = (self.checks.join(","), mailbox()?);
        let mut variables: Vec<(&str, OsString)> =
            vec![("GANTRY_CHECK", (&list).into()), ("GANTRY_CHECK_RECORDS", records.path().into())];
        if !self.kernel.is_empty() {
            variables.push(("GANTRY_CHECK_KERNELS", self.kernel.join(",").into()));
        }
        let mut suppressions = Suppressions::default();
        if let Some(path) = self.suppressions.as_ref().or(settings().suppressions.as_ref()) {
            suppressions = Suppressions::read(path).map_err(Error::msg)?;
            variables.push(("GANTRY_CHECK_SUPPRESSIONS", path::absolute(path)?.into()));
        }
        if Checks::parse(&list).is_some_and(|checks| checks.has(settings::Check::Calls)) {
            // The first layer is the last to be called, so the user's own still are.
            let theirs = env::var_os("OPENCL_LAYERS").unwrap_or_default();
            let theirs = env::split_paths(&theirs).filter(|layer| *layer != PathBuf::new());
            let layers = env::join_paths([library::find()?].into_iter().chain(theirs));
            variables.extend(layers.ok().map(|layers| ("OPENCL_LAYERS", layers)));
        }
        let cannot_write = |path: &PathBuf| format!("cannot write {}", path.display());
        // Better to fail now than after a long run.
        let mut outputs = Vec::new();
        for (path, format) in [(&self.sarif, sarif::write as Format), (&self.junit, junit::write)] {
            if let Some(path) = path {
                outputs.push((
                    path,
                    File::create(path).with_context(|| cannot_write(path))?,
                    format,
                ));
            }
        }

        let status = self.program.run(variables.iter().map(|(name, value)| (*name, &**value)))?;

        let records = fs::read(records.path())?;
        let outcome = Outcome::new(status, Record::read_all(&String::from_utf8_lossy(&records)));
        // Standard output is the program's.
        for line in outcome.summary(&self.kernel, &suppressions) {
            eprintln!("gantry: {line}");
        }
        for (path, file, format) in outputs {
            let mut out = BufWriter::new(file);
            format(&mut out, &outcome)
                .and_then(|()| out.flush())
                .with_context(|| cannot_write(path))?;
        }
        Ok(outcome.exit_status().into())
    }
}
