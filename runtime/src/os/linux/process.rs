//! The host's process: its threads, forks, output and end, and the tools that watch it.

use std::fs::{self, File};
use std::sync::OnceLock;
use std::{io, mem, process, ptr};

pub use super::build_id::build_id;
use super::files;

/// Whether generated code can be shown to gdb.
pub const HAS_GDB: bool = true;

static LAST_WORDS: OnceLock<fn()> = OnceLock::new();

/// Has `last_words` called when the process exits. One function can be set.
///
/// A library's finaliser runs after the program's `atexit` handlers and static destructors, which
/// may still use the API.
pub fn at_exit(last_words: fn()) {
    extern "C" fn finalise() {
        LAST_WORDS.get().inspect(|last_words| last_words());
    }
    #[used]
    // SAFETY: the section holds functions of this type.
    #[unsafe(link_section = ".fini_array")]
    static FINALISER: extern "C" fn() = finalise;
    LAST_WORDS.get_or_init(|| last_words);
}

/// Has these called before each fork, after it in the parent, and after it in the child.
///
/// # Safety
/// They do only what is allowed in the child of a process with threads.
pub unsafe fn at_fork([before, in_parent, in_child]: [unsafe extern "C" fn(); 3]) {
    // SAFETY: passed on from the caller, and the library is never unloaded.
    unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
}

/// The most bytes of addresses that the process may have.
pub fn address_limit() -> u64 {
    super::limit(libc::RLIMIT_AS as _)
}

/// Threads that `start` makes inherit a mask that blocks signals from their first instruction on.
/// Faults stay open for the host's crash handler, and `SIGPROF` for its profiler.
pub fn starting_threads<T>(start: impl FnOnce() -> T) -> T {
    use libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGPROF, SIGSEGV, SIGSYS, SIGTRAP};
    // SAFETY: zeros are a valid set, and each call gets pointers to live ones.
    let callers = unsafe {
        let [mut blocked, mut callers]: [libc::sigset_t; 2] = mem::zeroed();
        libc::sigfillset(&mut blocked);
        for signal in [SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGPROF, SIGSEGV, SIGSYS, SIGTRAP] {
            libc::sigdelset(&mut blocked, signal);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, &blocked, &mut callers);
        callers
    };
    let started = start();
    // SAFETY: the first call filled `callers`.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &callers, ptr::null_mut()) };
    started
}

unsafe extern "C" {
    static mut stdout: *mut libc::FILE;
}

/// Through C's stream, so that it keeps its order with what the application prints.
pub fn write_output(text: &[u8]) -> bool {
    // SAFETY: `stdout` is the C library's own stream, and `text` has this many bytes.
    unsafe { libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout) == text.len() }
}

pub fn flush_output() {
    // SAFETY: `stdout` is the C library's own stream.
    unsafe { libc::fflush(stdout) };
}

pub fn is_debugged() -> bool {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let tracer = status.lines().find_map(|line| line.strip_prefix("TracerPid:"));
    tracer.is_some_and(|id| id.trim() != "0")
}

/// The file where `perf report` looks for the names of generated code, to append to.
pub fn open_perf_map() -> io::Result<File> {
    let path = format!("/tmp/perf-{}.map", process::id());
    let file = files::plain().create(true).append(true).open(&path);
    file.map_err(|why| io::Error::other(format!("{path}: {why}")))
}
