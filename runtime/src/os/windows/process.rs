//! The host's process: its threads, output and end, and this library within it.

use std::fs::File;
use std::io::{self, Write};
use std::sync::OnceLock;
use std::{ptr, slice};

use windows_sys::Win32::System::Diagnostics::Debug::*;
use windows_sys::Win32::System::LibraryLoader::*;
use windows_sys::Win32::System::SystemServices::IMAGE_DOS_HEADER;

pub const HAS_GDB: bool = false;

/// Gives the address of this library, and keeps `FreeLibrary` from unloading it: its threads and
/// its last words outlive that call.
fn pin_library() -> *const u8 {
    let flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN;
    let mut module = ptr::null_mut();
    // SAFETY: with this flag, the name is any address within the module.
    unsafe { GetModuleHandleExW(flags, pin_library as *const u16, &mut module) };
    module.cast()
}

/// A library has its own list for `atexit`, which runs after the program's.
pub fn at_exit(last_words: fn()) {
    static LAST_WORDS: OnceLock<fn()> = OnceLock::new();
    extern "C" fn finalise() {
        LAST_WORDS.get().inspect(|last_words| last_words());
    }
    if LAST_WORDS.set(last_words).is_ok() {
        pin_library();
        // SAFETY: the function stays loaded.
        unsafe { libc::atexit(finalise) };
    }
}

/// # Safety
/// There are no forks, so nothing is asked of the caller.
pub unsafe fn at_fork(_: [unsafe extern "C" fn(); 3]) {}

pub fn address_limit() -> u64 {
    u64::MAX
}

pub fn starting_threads<T>(start: impl FnOnce() -> T) -> T {
    pin_library();
    start()
}

/// To the process's handle: the host's C library, of which there are several, need not be ours.
pub fn write_output(text: &[u8]) -> bool {
    let mut output = io::stdout().lock();
    output.write_all(text).and_then(|()| output.flush()).is_ok()
}

pub fn flush_output() {}

/// By one that kernels can be shown to.
pub fn is_debugged() -> bool {
    false
}

pub fn open_perf_map() -> io::Result<File> {
    Err(io::Error::other("perf is only on Linux"))
}

/// The record that the linker leaves for debuggers, which has a hash of the library.
pub fn build_id() -> Option<&'static [u8]> {
    let base = pin_library();
    // SAFETY: the library is a valid image that stays loaded, and its headers give these places.
    unsafe {
        let start = base.cast::<IMAGE_DOS_HEADER>().as_ref()?.e_lfanew as usize;
        let headers = base.add(start).cast::<IMAGE_NT_HEADERS64>().read_unaligned();
        let list = headers.OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_DEBUG as usize];
        let first = base.add(list.VirtualAddress as usize).cast::<IMAGE_DEBUG_DIRECTORY>();
        let count = list.Size as usize / size_of::<IMAGE_DEBUG_DIRECTORY>();
        let mut records = (0..count).map(|index| first.add(index).read_unaligned());
        let record = records.find(|it| it.Type == IMAGE_DEBUG_TYPE_CODEVIEW)?;
        let place = base.add(record.AddressOfRawData as usize);
        Some(slice::from_raw_parts(place, record.SizeOfData as usize))
    }
}
