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

// cl_ext_float_atomics
pub const CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4231;
pub const CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4232;
pub const CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4233;
pub const CL_DEVICE_GLOBAL_FP_ATOMIC_LOAD_STORE_EXT: cl_bitfield = 1 << 0;
pub const CL_DEVICE_GLOBAL_FP_ATOMIC_ADD_EXT: cl_bitfield = 1 << 1;
pub const CL_DEVICE_GLOBAL_FP_ATOMIC_MIN_MAX_EXT: cl_bitfield = 1 << 2;
pub const CL_DEVICE_LOCAL_FP_ATOMIC_LOAD_STORE_EXT: cl_bitfield = 1 << 16;
pub const CL_DEVICE_LOCAL_FP_ATOMIC_ADD_EXT: cl_bitfield = 1 << 17;
pub const CL_DEVICE_LOCAL_FP_ATOMIC_MIN_MAX_EXT: cl_bitfield = 1 << 18;

/// `opencl-sys` has another value.
pub const CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR: cl_command_buffer_properties_khr = 0x12B7;
