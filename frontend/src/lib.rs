//! Compiles OpenCL C to Kernel SPIR-V.

#![forbid(unsafe_code)]

pub mod builder;
pub mod builtins;
pub mod diagnostics;
pub mod features;
pub mod literal;
pub mod options;
pub mod preprocess;
pub mod source;
pub mod symbol;
pub mod token;
pub mod types;

pub use options::{LinkOptions, MathOptions, Options, OptionsError, Version};
pub use preprocess::Header;

/// What a compilation makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// A whole program: only what its kernels reach is emitted, and all of that must be defined.
    Program,
    /// A part to be linked: it exports its external definitions and imports what it lacks.
    Object,
}

/// The outcome of [`compile`].
#[derive(Clone, Debug)]
pub struct Compilation {
    /// The SPIR-V module, unless there were errors.
    pub module: Option<Vec<u32>>,
    /// Errors and warnings; empty if there were none.
    pub log: String,
}

/// Compiles one translation unit. `#include` looks among `headers` before it searches any folder.
pub fn compile(source: &[u8], options: &Options, headers: &[Header<'_>], _: Unit) -> Compilation {
    let mut diagnostics = diagnostics::Diagnostics::new(options.warnings);
    let input = preprocess::preprocess(source, options, headers, &mut diagnostics);
    Compilation { module: None, log: diagnostics.render(&input.sources, &input.symbols) }
}

/// Runs one level of a recursion whose depth the source decides, on a new stack if need be.
fn with_stack<R>(level: impl FnOnce() -> R) -> R {
    stacker::maybe_grow(96 << 10, 2 << 20, level)
}
