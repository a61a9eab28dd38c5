//! The edits that analyses and passes share, to bring a function into the form that they need.

mod dce;
mod make_reducible;
mod nest;
pub mod repair;

pub use dce::{dce, drop_unused_slots};
pub use make_reducible::make_reducible;
pub use nest::{Carried, Nest, canonicalize_loops, edge_to_mut, has_cycles};
