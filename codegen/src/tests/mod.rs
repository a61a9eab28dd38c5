//! The tests that go through several rooms at once.

mod audit;
mod files;
