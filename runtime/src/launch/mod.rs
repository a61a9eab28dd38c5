//! One launch of a kernel: its range and arguments, its parts as work for the scheduler, and the
//! memory and stack that generated code is entered with.

mod arguments;
mod audit;
mod binding;
mod enqueue_helper;
mod enter;
mod family;
mod initializers;
mod range;
mod resources;
mod scratch;
mod stack;
mod work;

pub use self::arguments::Argument;
pub(crate) use self::arguments::{Arguments, describe};
pub(crate) use self::binding::Binding;
pub use self::enter::enter;
pub(crate) use self::family::Family;
pub(crate) use self::initializers::run_initializers;
pub use self::range::RangeRequest;
pub use self::scratch::Scratch;
pub use self::work::Launch;
