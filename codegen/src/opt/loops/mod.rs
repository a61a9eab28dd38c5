//! Loops: their canonical form, and the passes that work on it.

mod clone;
mod form;
mod rotate;

pub use clone::Clones;
pub use form::{Carried, Nest, canonicalize_loops, edge_to_mut, has_cycles};
pub use rotate::rotate_loops;
