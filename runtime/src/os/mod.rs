//! The machine and the process that Gantry is a guest in. All calls to the operating system for
//! facts about either, and all changes to a thread's state, are here.

mod cgroup;
mod cpus;
mod executable;
mod float_mode;
mod fork;
pub mod machine;
mod process;
mod threads;
pub mod topology;

pub use cpus::{Cpus, current_cpu};
pub use executable::CodePages;
pub use float_mode::FloatMode;
pub use fork::{PerProcess, forks, without_forks};
pub use process::{at_exit, read_memory};
pub use threads::{affordable_threads, run_together, try_spawn};

/// Nanoseconds on the clock of profiling and of the host and device timers.
pub fn now() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is writable, and every Linux has this clock.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// Whether the process has a page at `address`.
pub fn is_mapped(address: usize) -> bool {
    let mut resident = 0;
    // SAFETY: `mincore` touches none of the memory that it asks about, and reports on one page.
    unsafe {
        let page = address & !(libc::sysconf(libc::_SC_PAGESIZE) as usize - 1);
        libc::mincore(std::ptr::without_provenance_mut(page), 1, &mut resident) == 0
    }
}

/// The resolution of [`now`], in nanoseconds.
pub fn clock_resolution() -> u64 {
    let mut step = libc::timespec { tv_sec: 0, tv_nsec: 1 };
    // SAFETY: `step` is writable, and every Linux has this clock.
    unsafe { libc::clock_getres(libc::CLOCK_MONOTONIC, &mut step) };
    step.tv_nsec as u64
}

/// The most bytes that a file may have. A write past them would end the process with `SIGXFSZ`.
pub fn file_size_limit() -> u64 {
    limit(libc::RLIMIT_FSIZE as _)
}

fn limit(resource: u32) -> u64 {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: `limit` is writable.
    unsafe { libc::getrlimit(resource as _, &mut limit) };
    limit.rlim_cur
}

/// Asks that the pages of a mapping, once they are touched, come from `node` while it has any.
pub fn prefer_node(start: usize, length: usize, node: usize) {
    let mask = cpus::mask_of(&[node]);
    let bits = 8 * size_of_val(&mask[..]) + 1;
    // SAFETY: the call reads one bit less of the mask than it is told, and changes no contents.
    unsafe {
        libc::syscall(libc::SYS_mbind, start, length, libc::MPOL_PREFERRED, mask.as_ptr(), bits, 0)
    };
}
