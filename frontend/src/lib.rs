//! Compiles OpenCL C to Kernel SPIR-V.

pub mod diagnostics;
pub mod features;
pub mod literal;
pub mod options;
pub mod preprocess;
pub mod source;
pub mod symbol;
pub mod token;

pub use options::{LinkOptions, MathOptions, Options, OptionsError, Version};
pub use preprocess::Header;
