//! Turns optimised IR into position-independent machine code.
//!
//! [`legalize`] rewrites the IR as [`lir`], and one of two emitters takes that: [`x86`] or
//! [`cranelift`]. [`debug`] describes the result to a debugger.
//!
//! Invariant: this crate knows nothing of work-items, and every emitter gives the results that
//! [`gantry_ir::fold`] does.

mod cranelift;
pub mod debug;
pub mod emit;
mod legalize;
mod lir;
mod machine;
mod object;
mod recycle;
pub mod team;
mod tier;
mod x86;

pub use emit::Observer;
pub use machine::{Caches, Costs, Demand, Isa, Machine, Pressure, Processor};
pub use tier::Tier;
