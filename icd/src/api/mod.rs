//! The entry points, one file for each kind of object.

pub mod buffer;
pub mod context;
pub mod device;
mod device_info;
pub mod event;
pub mod loader;
pub mod memory;
pub mod platform;
pub mod queue;
pub mod rect;
pub mod sharing;
pub mod svm;
