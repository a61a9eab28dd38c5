//! The decisions of a compile: what it assumes, and how items and loops go into the lanes.

mod region;
mod specialize;
mod strategy;
mod traversal;
mod walks;

pub use self::region::{Extent, Fast, Plan, Request};
pub use self::specialize::{LaunchView, Specialization, Style};
pub use self::strategy::{choose_style, only_carries_vectors, prefers_inner_loops, pure_functions};
pub use self::traversal::{Axes, Situation, Traversal};
pub use self::walks::{Columns, reshape_walks};
