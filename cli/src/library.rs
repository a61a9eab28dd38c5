//! Finds the driver's library that belongs with this command.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::system::{LIBRARY, installed_libraries};

/// Looks beside the command, and then where packages put it.
pub fn find() -> Result<PathBuf> {
    let command = env::current_exe().context("cannot tell where this command is")?;
    let folder = command.parent().unwrap_or(&command);
    let prefix = folder.parent().unwrap_or(folder);
    [folder.join(LIBRARY)]
        .into_iter()
        .chain(installed_libraries(prefix))
        .find(|path| path.is_absolute() && path.is_file())
        .with_context(|| {
            format!("cannot find {LIBRARY} beside {}, nor where it is installed", command.display())
        })
}
