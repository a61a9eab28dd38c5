//! Tests of the SPIR-V reader: the IR that it makes, what that computes, and what it refuses.

mod conversions;
mod files;
mod groups;
mod harness;
mod integers;
mod irregular;
mod linking;
mod mutation;
mod operations;
mod producers;
