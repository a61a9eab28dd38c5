//! What any stage may ask about a function. An analysis answers "unknown" unless it has a reason.

pub mod alias;
pub mod divergence;
pub mod facts;
pub mod origin;
pub mod ranges;
pub mod waiting;
