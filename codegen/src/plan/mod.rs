//! All decisions of a compile: what it assumes, and how items and loops go into the lanes.
//!
//! The [`Planner`] completes a [`Schedule`] as the pipeline asks, and ranks others to time against it.
//! Invariant: nothing here changes the module that is being compiled.

mod blocking;
mod lanes;
mod planner;
mod region;
mod schedule;
mod specialize;
mod strips;
mod tiles;
mod traversal;

pub use self::lanes::{along, pure_functions};
pub use self::planner::Planner;
pub use self::region::{Fast, RegionPlan, Request};
pub use self::schedule::{Across, Candidate, Reason, Schedule};
pub use self::specialize::{Extent, LaunchView, Specialization};
pub use self::traversal::{Axes, Traversal};
