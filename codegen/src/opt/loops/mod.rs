//! The passes that work on loops in [canonical form](gantry_ir::edit::Nest).

mod counted;
mod forecast;
mod idle;
mod lengthen;
mod licm;
mod rotate;
mod strength_reduce;
mod strip_mine;
mod strips;
mod unroll;

pub use counted::{Counted, Move};
pub use idle::skip_idle_loops;
pub use lengthen::lengthen_loops;
pub use licm::licm;
pub use rotate::rotate_loops;
pub use strength_reduce::strength_reduce;
pub use strip_mine::{FEWEST_STRIPS, StripMining, strip_mine};
pub use unroll::unroll;
