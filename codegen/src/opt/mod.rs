//! Passes that keep a function's meaning and make it cheaper.
//!
//! Every pass copes with irreducible flow and with vectors, takes time close to linear in the
//! function's size, and changes no floating-point result. Their order is the pipeline's business.

pub mod alias;
mod dce;
mod expand_division;
mod expand_memory;
pub mod flow;
mod if_convert;
mod inline;
pub mod loops;
mod make_reducible;
mod peephole;
mod promote;
pub mod repair;
mod scalarize;
mod simplify;
mod simplify_cfg;

pub use dce::dce;
pub use expand_division::expand_division;
pub use expand_memory::expand_memory;
use gantry_ir::{Global, GlobalData, PrimaryMap};
pub use if_convert::if_convert;
pub use inline::inline;
pub use loops::{canonicalize_loops, rotate_loops};
pub use make_reducible::make_reducible;
pub use promote::promote;
pub use scalarize::scalarize;
pub use simplify::simplify;
pub use simplify_cfg::simplify_cfg;

use crate::facts::Facts;

/// What a pass knows beyond the function in hand.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub facts: &'a Facts,
    pub globals: &'a PrimaryMap<Global, GlobalData>,
}
