//! `gantry profile`: runs a program while the driver records what it does, and presents that.

mod summary;
mod timeline;

use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Args;
use gantry_runtime::profile::Record;

use crate::host_program::{HostProgram, mailbox};

#[derive(Args)]
pub struct Profile {
    /// Where the timeline goes, in the Trace Event format that Perfetto opens
    #[arg(short, long, value_name = "FILE", default_value = "gantry-trace.json")]
    output: PathBuf,
    #[command(flatten)]
    program: HostProgram,
}

impl Profile {
    pub fn execute(self) -> Result<ExitCode> {
        let log = mailbox()?;
        let cannot_write = || format!("cannot write {}", self.output.display());
        // Better to fail now than after a long run.
        let file = File::create(&self.output).with_context(cannot_write)?;
        let status = self.program.run([("GANTRY_PROFILE", log.path().as_os_str())])?;

        let bytes = fs::read(log.path())?;
        let text = String::from_utf8_lossy(&bytes);
        let mut records: Vec<_> = Record::read_all(&text).collect();
        records.sort_by_key(|record| record.start);
        // Standard output is the program's.
        summary::write(&mut io::stderr().lock(), &records)?;
        timeline::write(BufWriter::new(file), &records).with_context(cannot_write)?;
        eprintln!("The timeline is in {}, for Perfetto to open.", self.output.display());
        Ok(status.into())
    }
}
