//! The bytes behind memory objects and shared virtual memory: where they come from, and that they
//! start as zero.

mod allocation;
mod flags;
pub mod ledger;
mod pages;
pub mod svm;

pub use self::allocation::Allocation;
pub use self::flags::MemoryFlags;
pub use self::pages::SparesGuard;
