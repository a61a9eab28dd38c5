//! OpenCL's objects, scheduler and executor in safe Rust.
