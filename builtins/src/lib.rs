//! The built-in library, written in OpenCL C and embedded as SPIR-V.

mod mangled;

pub use mangled::define_mangled;

/// The library's modules and the directory of what they export.
pub static ARCHIVE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/library.bin"));
