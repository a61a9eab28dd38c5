//! Finds the driver's library that belongs with this command.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};

const NAME: &str = "libgantry.so";

/// Looks where `make`, `make install`, the wheel and the Debian package put it, in that order.
pub fn find() -> Result<PathBuf> {
    let command = env::current_exe().context("cannot tell where this command is")?;
    let folder = command.parent().unwrap_or(&command);
    let prefix = folder.parent().unwrap_or(folder);
    let registered = |root: &Path| named_by(&root.join("etc/OpenCL/vendors/gantry.icd")).ok();
    let pythons = fs::read_dir(prefix.join("lib")).into_iter().flatten().flatten();
    let wheels =
        pythons.map(|python| python.path().join("site-packages/pyopencl/.libs").join(NAME));
    [Some(folder.join(NAME)), registered(prefix), Some(prefix.join("lib").join(NAME))]
        .into_iter()
        .flatten()
        .chain(wheels)
        .chain(registered(Path::new("/")))
        .find(|path| path.is_absolute() && path.is_file())
        .with_context(|| {
            format!("cannot find {NAME} beside {}, nor where it is installed", command.display())
        })
}

/// The library that a vendors file names.
pub fn named_by(icd: &Path) -> std::io::Result<PathBuf> {
    Ok(OsStr::from_bytes(fs::read(icd)?.trim_ascii()).into())
}
