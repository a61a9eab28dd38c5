//! OpenCL's objects, scheduler and executor.
//!
//! Objects are plain `Arc`s that hold what they depend on, so each stays valid while anything uses
//! it. This crate decides what is allowed and does the work. It knows OpenCL's constants, but not
//! C handles or out-pointers.

pub mod cache;
mod check;
pub mod command_buffer;
pub mod context;
pub mod device;
pub mod error;
pub mod host;
pub mod image;
pub mod kernel;
pub mod memory;
pub mod object;
pub mod printf;
pub mod profile;
pub mod program;
mod sampler;
pub mod schedule;
pub mod semaphore;
pub mod settings;
pub mod tiering;

pub use command_buffer::{CommandBuffer, MutableCommand};
pub use context::Context;
pub use device::{Device, Platform};
pub use error::{Error, Result};
pub use kernel::Kernel;
pub use memory::Memory;
pub use program::Program;
pub use sampler::{Sampler, SamplerSpec};
pub use schedule::{Event, Queue};
pub use semaphore::Semaphore;
