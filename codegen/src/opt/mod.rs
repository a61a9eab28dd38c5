//! Passes that keep a function's meaning and make it cheaper.
//!
//! Every pass copes with irreducible flow and with vectors, takes time close to linear in the
//! function's size, and but for `split_sums` changes no floating-point result. Their order is the pipeline's business.

mod addresses;
mod cleanup;
mod clone;
mod demote;
mod eliminate_loads;
mod expand_division;
mod expand_memory;
mod hints;
mod if_convert;
mod inline;
mod join_tests;
mod lookup;
pub mod loops;
mod merge_arms;
mod narrow;
mod pack;
mod park;
pub mod peephole;
mod promote;
mod scalarize;
mod schedule;
mod shortcut_division;
mod simplify;
mod simplify_cfg;
mod sink;
#[cfg(test)]
mod tests;
mod tighten;

pub use addresses::canonicalize_addresses;
pub use cleanup::{promote_all, tidy};
pub use clone::Clones;
pub use demote::demote;
pub use eliminate_loads::eliminate_loads;
pub use expand_division::expand_division;
pub use expand_memory::expand_memory;
use gantry_ir::analysis::facts::Facts;
pub use gantry_ir::edit::dce;
use gantry_ir::{Global, GlobalData, PrimaryMap};
pub use hints::Hints;
pub use if_convert::if_convert;
pub use inline::{inline, inline_selectively};
pub use join_tests::join_tests;
pub use lookup::look_up_in_registers;
pub use loops::{lengthen_loops, licm, rotate_loops, skip_idle_loops, strength_reduce, unroll};
pub use merge_arms::merge_arms;
pub use narrow::narrow;
pub use pack::pack;
pub use park::{Points, park};
pub use promote::{promote, read_originals, select_elements};
pub use scalarize::scalarize;
pub use schedule::schedule;
pub use shortcut_division::shortcut_division;
pub use simplify::simplify;
pub use simplify_cfg::simplify_cfg;
pub use sink::sink;
pub use tighten::tighten;

/// What a pass knows beyond the function in hand.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub facts: &'a Facts,
    pub globals: &'a PrimaryMap<Global, GlobalData>,
}
