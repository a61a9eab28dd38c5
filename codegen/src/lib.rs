//! Turns the IR of one work-item into the code of a launch.
//!
//! A [`Kernel`] is one kernel of a linked program, as IR. Compiling it for a [`Specialization`]
//! gives machine code that runs any range of a launch's parts.
//!
//! Imports point one way: each module may use only those after it in
//! `explain`, `pipeline`, `compiled`, `audit`, `workgroup`, `plan`, `vectorize`, `kernel`, `check`, `opt`.
//!
//! Invariant: this crate knows neither OpenCL C, nor the API's objects, nor threads, and runs no code.
#![forbid(unsafe_code)]

pub mod audit;
mod check;
mod compiled;
pub mod explain;
mod kernel;
mod opt;
mod pipeline;
mod plan;
mod stepping;
#[cfg(test)]
mod tests;
mod traits;
mod vectorize;
mod workgroup;

pub use compiled::Compiled;
pub use kernel::Kernel;
pub use plan::{Across, Candidate, LaunchView, Reason, Schedule, Specialization};
