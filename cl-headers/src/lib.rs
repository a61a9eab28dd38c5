//! The OpenCL C ABI: the types and constants of `opencl-sys`, plus what that crate lacks
//! or has wrong.

#![no_std]

pub use opencl_sys::cl_icd::cl_icd_dispatch;
pub use opencl_sys::*;

/// `opencl-sys` has this as 32 bits wide.
#[allow(non_camel_case_types)]
pub type cl_kernel_arg_type_qualifier = cl_bitfield;

/// Stands in two slots of the dispatch table to announce `cl_khr_icd` 2.0 to a loader.
pub const CL_ICD2_TAG_KHR: isize = isize::from_be_bytes(*b"OPENCL31");
