//! Pages for data and for code.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::os::fd::FromRawFd;
use std::os::unix::fs::FileExt;
use std::ptr;

use memmap2::{Mmap, MmapMut, MmapOptions};

use super::{cpus, files, system_value};
use crate::os::HUGE_PAGE;

/// Gives the address of so many bytes of zeros. If they `are_huge`, it is a multiple of
/// [`HUGE_PAGE`]. Once they are touched, they come from `node` while it has any.
pub fn map_pages(length: usize, are_huge: bool, node: Option<usize>) -> Option<usize> {
    let start = if are_huge { map_huge(length)? } else { map(length)? };
    if let Some(node) = node {
        let mask = cpus::mask_of(&[node]);
        let (policy, bits) = (libc::MPOL_PREFERRED, 8 * size_of_val(&mask[..]) + 1);
        // SAFETY: the call reads one bit less of the mask than it is told, and changes no contents.
        unsafe { libc::syscall(libc::SYS_mbind, start, length, policy, mask.as_ptr(), bits, 0) };
    }
    Some(start)
}

fn map(length: usize) -> Option<usize> {
    let (access, kind) =
        (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: the system picks a place that nothing else has.
    let start = unsafe { libc::mmap(ptr::null_mut(), length, access, kind, -1, 0) };
    (start != libc::MAP_FAILED).then(|| start.expose_provenance())
}

/// Maps a huge page too much, and keeps the part that starts on one.
fn map_huge(length: usize) -> Option<usize> {
    let first = map(length.checked_add(HUGE_PAGE)?)?;
    let start = first.next_multiple_of(HUGE_PAGE);
    // SAFETY: all three ranges lie in the mapping that was just made.
    unsafe {
        unmap_pages(first, start - first);
        unmap_pages(start + length, first + HUGE_PAGE - start);
        // Only advice: a system without transparent huge pages refuses it, and all still works.
        libc::madvise(ptr::with_exposed_provenance_mut(start), length, libc::MADV_HUGEPAGE);
    }
    Some(start)
}

/// # Safety
/// Nothing uses the pages again.
pub unsafe fn unmap_pages(start: usize, length: usize) {
    if length > 0 {
        // SAFETY: passed on from the caller.
        unsafe { libc::munmap(ptr::with_exposed_provenance_mut(start), length) };
    }
}

/// Whether the process has a page at `address`.
pub fn is_mapped(address: usize) -> bool {
    let (page, mut resident) = (address & !(system_value(libc::_SC_PAGESIZE) as usize - 1), 0);
    // SAFETY: `mincore` touches none of the memory that it asks about, and reports on one page.
    unsafe { libc::mincore(ptr::without_provenance_mut(page), 1, &mut resident) == 0 }
}

/// Gives a function that copies from an address which may no longer be valid, and tells whether
/// it could.
pub fn read_memory() -> impl Fn(usize, &mut [u8]) -> bool {
    let memory = File::open("/proc/self/mem");
    move |address, copy| {
        memory.as_ref().is_ok_and(|it| it.read_exact_at(copy, address as u64).is_ok())
    }
}

pub type MappedCode = Mmap;

/// Either way, Linux brings the instruction cache up to date as a page becomes executable.
pub fn map_code(code: &[u8]) -> io::Result<MappedCode> {
    match in_anonymous_pages(code) {
        Err(why) if why.kind() == ErrorKind::PermissionDenied => in_memory_file(code),
        outcome => outcome,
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
    if code.len() as u64 > files::size_limit() {
        // The write would end the process with `SIGXFSZ`.
        return Err(ErrorKind::FileTooLarge.into());
    }
    // Older C libraries have no function for this call.
    let (call, name) = (libc::SYS_memfd_create, c"gantry-code");
    // SAFETY: the name ends with a NUL, and nothing else owns a descriptor that the call gives.
    let mut file = match unsafe { libc::syscall(call, name.as_ptr(), libc::MFD_CLOEXEC) } {
        -1 => return Err(io::Error::last_os_error()),
        // SAFETY: see above.
        descriptor => unsafe { File::from_raw_fd(descriptor as _) },
    };
    file.write_all(code)?;
    // SAFETY: the file has no name and is closed on return, so nothing can change it.
    unsafe { MmapOptions::new().len(code.len()).map_exec(&file) }
}
