//! `gantry cache`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use anyhow::{Context, Result};
use clap::{Args, Subcommand};
use gantry_runtime::jit::cache;

use crate::table::{count, size};

#[derive(Args)]
pub struct Cache {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Shows where the cache is and how much it holds (the default)
    Show,
    /// Deletes all that it holds, which is safe while programs run
    Clear,
}

impl Cache {
    pub fn execute(self, out: &mut impl Write) -> Result<()> {
        let usage = Usage::measure()?;
        match self.action {
            None | Some(Action::Show) => writeln!(out, "{usage}")?,
            Some(Action::Clear) => {
                let Usage { folder, files, bytes } = usage;
                // The folder itself may be a link to another disk, and stays.
                for entry in entries(&folder)? {
                    let path = entry.path();
                    if path.is_dir() { fs::remove_dir_all(&path) } else { fs::remove_file(&path) }
                        .with_context(|| format!("cannot remove {}", path.display()))?;
                }
                let (files, bytes) = (count(files, "file"), size(bytes));
                writeln!(out, "Removed {files}, {bytes}, from {}", folder.display())?;
            }
        }
        Ok(())
    }
}

pub struct Usage {
    folder: PathBuf,
    files: usize,
    bytes: u64,
}

impl Usage {
    pub fn measure() -> Result<Self> {
        let folder = cache::folder().map_err(anyhow::Error::msg).context("there is no cache")?;
        let mut pending = entries(&folder)?;
        let mut usage = Self { folder, files: 0, bytes: 0 };
        while let Some(entry) = pending.pop() {
            // A running program may have dropped the file meanwhile.
            let Ok(metadata) = entry.metadata() else { continue };
            if metadata.is_dir() {
                pending.extend(entries(&entry.path())?);
            } else {
                usage.files += 1;
                usage.bytes += metadata.len();
            }
        }
        Ok(usage)
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (files, bytes) = (count(self.files, "file"), size(self.bytes));
        write!(f, "{}: {files}, {bytes} of {}", self.folder.display(), size(cache::CAPACITY))
    }
}

/// The driver makes folders when it first writes to them.
fn entries(folder: &Path) -> Result<Vec<fs::DirEntry>> {
    match fs::read_dir(folder).and_then(Iterator::collect) {
        Err(why) if why.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        listed => listed.with_context(|| format!("cannot read {}", folder.display())),
    }
}
