//! Reads SPIR-V: links modules, describes their kernels and translates them to IR.
//!
//! [`parse`] indexes one module, [`link`] joins several into a [`Program`], and [`translate`]
//! decodes the functions that one kernel reaches.
//!
//! Invariant: no module is trusted. Whatever its words, reading it takes linear time and gives an
//! error or IR that passes the verifier.

/// An [`Error::Invalid`](crate::Error::Invalid) with a formatted reason.
macro_rules! invalid {
    ($($reason:tt)*) => { $crate::Error::Invalid(format!($($reason)*)) };
}

mod il;
mod info;
mod link;
mod parse;
mod translate;

pub use il::Il;
pub use info::{AccessQualifier, ArgumentInfo, ArgumentKind, ImageShape, KernelInfo};
pub use link::{Library, LinkSettings, Program};
