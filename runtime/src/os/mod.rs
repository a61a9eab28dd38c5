//! The machine and the process that Gantry is a guest in. All calls to the operating system, and all
//! changes to a thread's state, are here.
//!
//! What differs between systems is in a folder for each, which is known as `system`. A further one
//! needs only the functions that these two have in common.

mod cpus;
mod executable;
mod float_mode;
mod fork;
pub mod machine;
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod system;
mod threads;
pub mod topology;

pub use cpus::Cpus;
pub use executable::CodePages;
pub use float_mode::FloatMode;
pub use fork::{PerProcess, forks, without_forks};
pub use system::clock::{clock_resolution, now};
pub use system::cpus::current_cpu;
pub use system::files;
pub use system::memory::{is_mapped, map_pages, read_memory, unmap_pages};
pub use system::process::{
    HAS_GDB, at_exit, build_id, flush_output, is_debugged, open_perf_map, write_output,
};
pub use threads::{affordable_threads, run_together, try_spawn};

/// The size of the large pages that [`map_pages`] can be asked for.
pub const HUGE_PAGE: usize = 2 << 20;
