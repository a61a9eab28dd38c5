//! Executable memory.
//!
//! Invariant: no page is ever writable and executable at once.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::os::fd::FromRawFd;
use std::sync::Arc;

use gantry_ir::{Error, Result};
use memmap2::{Mmap, MmapMut, MmapOptions};

/// Machine code in pages of its own, which are freed with it.
pub struct CodePages {
    pages: Arc<Mmap>,
}

impl CodePages {
    pub fn new(code: &[u8]) -> Result<Self> {
        // Either way, Linux brings the instruction cache up to date as a page becomes executable.
        let pages = match in_anonymous_pages(code) {
            Err(why) if why.kind() == ErrorKind::PermissionDenied => in_memory_file(code),
            outcome => outcome,
        };
        let refused = |why| Error::Resources(format!("cannot map executable memory: {why}"));
        Ok(Self { pages: pages.map_err(refused)?.into() })
    }

    /// The address to call. Another core may have written the code, and on AArch64 this one may
    /// still hold instructions that it fetched from there before, so it first drops those.
    pub fn entry(&self) -> *const u8 {
        #[cfg(target_arch = "aarch64")]
        // SAFETY: the barrier changes no register and no memory.
        unsafe {
            std::arch::asm!("isb", options(nostack, preserves_flags));
        }
        self.address()
    }

    /// The address of the first byte.
    pub fn address(&self) -> *const u8 {
        self.pages.as_ptr()
    }

    pub fn keep_mapped(&self) {
        std::mem::forget(self.pages.clone());
    }

    pub fn bytes(&self) -> &[u8] {
        &self.pages
    }
}

/// The usual way: such pages merge into few mappings, and `perf` looks up their symbols.
fn in_anonymous_pages(code: &[u8]) -> io::Result<Mmap> {
    let mut pages = MmapMut::map_anon(code.len())?;
    pages.copy_from_slice(code);
    pages.make_exec()
}

/// For a process whose pages may not become executable, as under `MemoryDenyWriteExecute`. It may
/// still map a file, as it does a shared library.
fn in_memory_file(code: &[u8]) -> io::Result<Mmap> {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: `limit` is writable.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
    if code.len() as u64 > limit.rlim_cur {
        // The write would end the process with `SIGXFSZ`.
        return Err(ErrorKind::FileTooLarge.into());
    }
    // SAFETY: the name ends with a NUL, and nothing else owns a descriptor that the call gives.
    let mut file = match unsafe { libc::memfd_create(c"gantry-code".as_ptr(), libc::MFD_CLOEXEC) } {
        -1 => return Err(io::Error::last_os_error()),
        // SAFETY: see above.
        descriptor => unsafe { File::from_raw_fd(descriptor) },
    };
    file.write_all(code)?;
    // SAFETY: the file has no name and is closed on return, so nothing can change it.
    unsafe { MmapOptions::new().len(code.len()).map_exec(&file) }
}
