//! Files that belong to the user alone. Below the local folder of application data, all inherit
//! a list of access that makes them so.

use std::fs::{self, File, Metadata, OpenOptions};
use std::path::{Path, PathBuf};
use std::{env, io};

pub fn caches() -> Result<PathBuf, &'static str> {
    let folder = env::var_os("LOCALAPPDATA").map(PathBuf::from);
    folder.filter(|path| path.is_absolute()).ok_or("LOCALAPPDATA is not an absolute path")
}

pub fn create_private_folders(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

pub fn is_private(metadata: &Metadata) -> bool {
    !metadata.is_symlink()
}

pub fn plain() -> OpenOptions {
    File::options()
}

pub fn size_limit() -> u64 {
    u64::MAX
}
