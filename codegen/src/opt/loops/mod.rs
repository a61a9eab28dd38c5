//! The passes that work on loops in [canonical form](gantry_ir::edit::Nest).

mod counted;
mod folding;
mod forecast;
mod idle;
mod lengthen;
mod licm;
mod rotate;
mod split_sums;
mod strength_reduce;
mod strip_mine;
mod strips;
mod unroll;

pub use counted::{Counted, Move};
pub use folding::folding;
pub use idle::skip_idle_loops;
pub use lengthen::lengthen_loops;
pub use licm::licm;
pub use rotate::rotate_loops;
pub use split_sums::split_sums;
pub use strength_reduce::strength_reduce;
pub use strip_mine::{FEWEST_STRIPS, StripMining, strip_mine};
pub use unroll::unroll;
