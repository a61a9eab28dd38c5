//! The entry points, one file for each kind of object.

pub mod buffer;
pub mod build;
pub mod command_buffer;
pub mod context;
pub mod device;
mod device_info;
pub mod event;
pub mod image;
pub mod kernel;
pub mod kernel_info;
pub mod launch;
mod layer;
pub mod loader;
pub mod memory;
pub mod mutable_dispatch;
pub mod pipe;
pub mod pixels;
pub mod platform;
pub mod program;
pub mod queue;
pub mod rect;
pub mod sampler;
pub mod semaphore;
pub mod sharing;
pub mod svm;
pub mod usm;
