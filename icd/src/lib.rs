//! Gantry's OpenCL entry points and ICD dispatch table.
//!
//! An entry point turns pointers into types, calls the runtime, and turns its error into a code.
//!
//! # Safety
//! All entry points have one contract, the OpenCL specification's, called "the API's contract" in
//! the comments. A handle is null or that of a live object, though maybe of the wrong type. Any
//! other pointer is null or valid for the access, the length and the time that the specification
//! states.

#![allow(non_snake_case, non_upper_case_globals, clippy::too_many_arguments)]

mod api;
mod boundary;
mod dispatch;
