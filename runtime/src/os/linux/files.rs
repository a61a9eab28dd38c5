//! Files that belong to the user alone.

use std::fs::{DirBuilder, File, Metadata, OpenOptions};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::{env, io};

/// The folder of the user's caches, by the XDG Base Directory Specification, which ignores a
/// relative path.
pub fn caches() -> Result<PathBuf, &'static str> {
    let absolute = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let folder = absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")));
    folder.ok_or("neither XDG_CACHE_HOME nor HOME is an absolute path")
}

pub fn create_private_folders(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Whether no other user can have written it.
pub fn is_private(metadata: &Metadata) -> bool {
    const WRITABLE_BY_OTHERS: u32 = 0o022;
    // SAFETY: `geteuid` takes nothing and cannot fail.
    metadata.uid() == unsafe { libc::geteuid() } && metadata.mode() & WRITABLE_BY_OTHERS == 0
}

/// With these, neither a link nor a pipe in a file's place leads elsewhere or blocks.
pub fn plain() -> OpenOptions {
    File::options().custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).clone()
}

/// The most bytes that a file may have. A write past them would end the process with `SIGXFSZ`.
pub fn size_limit() -> u64 {
    super::limit(libc::RLIMIT_FSIZE as _)
}
