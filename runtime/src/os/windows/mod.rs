//! Windows. The functions are described where Linux has them.

pub mod clock;
pub mod cpus;
pub mod files;
pub mod machine;
pub mod memory;
pub mod process;
mod relations;
