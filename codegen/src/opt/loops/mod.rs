//! Loops: their canonical form, and the passes that work on it.

mod clone;
mod counted;
mod forecast;
mod form;
mod idle;
mod lengthen;
mod licm;
mod rotate;
mod strength_reduce;
mod strips;
mod unroll;

pub use clone::Clones;
pub use counted::{Counted, Move};
pub use form::{Carried, Nest, canonicalize_loops, edge_to_mut, has_cycles};
pub use idle::skip_idle_loops;
pub use lengthen::lengthen_loops;
pub use licm::licm;
pub use rotate::rotate_loops;
pub use strength_reduce::strength_reduce;
pub use strips::Strips;
pub use unroll::unroll;
