//! OpenCL's objects, scheduler and executor.
//!
//! Objects are plain `Arc`s that hold what they depend on, so each stays valid while anything uses
//! it. This crate decides what is allowed and does the work. It knows OpenCL's constants, but not
//! C handles or out-pointers.
//!
//! Imports point one way: each module may use only those after it in `command_buffer`, `kernel`,
//! `program`, `launch`, `jit`, `check`, `memory`, `image`, `schedule`, `storage`, `device`,
//! `report`, `pool`, `os`.

pub mod binary;
mod callbacks;
pub mod check;
pub mod command_buffer;
pub mod device;
pub mod error;
pub mod image;
pub mod jit;
pub mod kernel;
pub mod launch;
pub mod memory;
pub mod object;
pub mod os;
mod pool;
pub mod printf;
pub mod profile;
pub mod program;
pub mod rect;
pub mod report;
mod sampler;
pub mod schedule;
pub mod semaphore;
pub mod settings;
pub mod storage;

pub use command_buffer::{CommandBuffer, MutableCommand};
pub use device::{Device, Platform};
pub use error::{Error, Result};
pub use kernel::Kernel;
pub use memory::Memory;
pub use program::Program;
pub use sampler::{Sampler, SamplerSpec};
pub use schedule::{Context, Event, Queue};
pub use semaphore::Semaphore;
