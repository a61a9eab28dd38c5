//! What generated code and the runtime agree on: the records of a launch, the argument block, the
//! division into parts, the layout of images, and the protocol of checked mode.
//!
//! Invariant: it is only layouts and numbers. It neither compiles nor runs anything.

mod convention;
pub mod image;
mod kernel;
mod launch;
pub mod monitor;
pub mod partition;

pub use kernel::*;
pub use launch::*;
