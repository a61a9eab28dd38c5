//! Reads SPIR-V: links modules, describes their kernels and translates them to IR.
//!
//! [`parse`] indexes one module, [`link`] joins several into a [`Program`], and [`translate`]
//! decodes the functions that one kernel reaches.
//!
//! Invariant: no module is trusted. Whatever its words, reading it takes linear time and gives an
//! error or IR that passes the verifier.

/// An [`Error::Invalid`](gantry_ir::Error::Invalid) with a formatted reason.
macro_rules! invalid {
    ($($reason:tt)*) => { gantry_ir::Error::Invalid(format!($($reason)*)) };
}

mod il;
mod link;
mod notes;
mod parse;
mod translate;

pub use il::Il;
pub use link::{Library, LinkSettings, Program};
pub use notes::{FunctionNotes, Note, Notes};
