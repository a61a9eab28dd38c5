//! Linux.

mod build_id;
mod cgroup;
pub mod clock;
pub mod cpus;
pub mod files;
pub mod machine;
pub mod memory;
pub mod process;
pub mod sysfs;

fn limit(resource: u32) -> u64 {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: `limit` is writable.
    unsafe { libc::getrlimit(resource as _, &mut limit) };
    limit.rlim_cur
}

/// Zero if the system does not know.
fn system_value(name: libc::c_int) -> u64 {
    // SAFETY: `sysconf` takes any name.
    unsafe { libc::sysconf(name) }.try_into().unwrap_or(0)
}
