//! Compiles SPIR-V kernels to machine code.
//!
//! A [`Program`] is linked SPIR-V. A [`Kernel`] is one of its kernels as IR. Compiling that for a
//! [`Specialization`] gives [`Code`], which runs any range of a launch's work-groups.
//!
//! Invariant: this crate knows neither OpenCL C, nor the API's objects, nor threads.

pub mod abi;
pub mod audit;
mod avx2;
pub mod check;
mod code;
mod cranelift;
pub mod debug;
mod divergence;
mod emit;
mod error;
mod executable;
pub mod explain;
mod facts;
#[cfg(test)]
mod filetest;
pub mod image;
mod kernel;
mod legalize;
mod lir;
mod object;
mod opt;
mod partition;
mod pipeline;
mod recycle;
mod specialize;
mod spirv;
mod strategy;
mod target;
mod traversal;
mod vectorize;
mod waiting;
mod walks;
mod workgroup;

pub use code::{Code, Scratch};
pub use error::{Error, Result};
pub use gantry_ir::{Home, Space};
pub use kernel::{Kernel, Observer};
pub use specialize::{LaunchView, Specialization, Style};
pub use spirv::*;
pub use target::{Target, Tier};
pub use walks::Columns;
