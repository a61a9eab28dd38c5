//! From a linked program to the machine code that a launch runs: its variants, the choice among
//! them, the disk cache, and what debuggers and profilers are told of it.

mod background;
pub mod cache;
mod code;
mod debugger;
mod dump;
mod executable;
mod guest;
mod history;
mod perf;
mod tuner;
mod variant;
mod variants;

pub use self::code::Code;
pub(crate) use self::dump::Dump;
pub use self::executable::Executable;
pub(crate) use self::guest::run_compiler;
pub(crate) use self::tuner::Lap;
pub(crate) use self::variant::{Run, Variant};
pub(crate) use self::variants::{Compiler, Variants};
