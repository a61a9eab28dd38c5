//! What the device claims to support. Queries, checks of API calls and the compiler's predefined
//! macros all follow these tables, so a capability is switched by its rows alone.

use std::fmt;

use gantry_cl_headers::{cl_version, make_version};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u32, pub u32);

impl Version {
    pub const fn packed(self) -> cl_version {
        make_version(self.0, self.1, 0)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

/// The version of OpenCL that the platform and the device implement.
pub const OPENCL: Version = Version(3, 0);

pub const OPENCL_C: &[Version] = &[Version(1, 0), Version(1, 1), Version(1, 2), Version(3, 0)];

pub const SPIRV: &[Version] =
    &[Version(1, 0), Version(1, 1), Version(1, 2), Version(1, 3), Version(1, 4)];

const FIRST: Version = Version(1, 0);

/// Extensions of the platform, which the device lists too.
pub const PLATFORM_EXTENSIONS: &[(&str, Version)] = &[
    ("cl_khr_icd", Version(2, 0)),
    ("cl_khr_create_command_queue", FIRST),
    ("cl_khr_extended_versioning", FIRST),
];

pub const DEVICE_EXTENSIONS: &[(&str, Version)] = &[
    ("cl_khr_3d_image_writes", FIRST),
    ("cl_khr_byte_addressable_store", FIRST),
    ("cl_khr_depth_images", FIRST),
    ("cl_khr_device_uuid", FIRST),
    ("cl_khr_fp16", FIRST),
    ("cl_khr_fp64", FIRST),
    ("cl_khr_global_int32_base_atomics", FIRST),
    ("cl_khr_global_int32_extended_atomics", FIRST),
    ("cl_khr_il_program", FIRST),
    ("cl_khr_image2d_from_buffer", FIRST),
    ("cl_khr_int64_base_atomics", FIRST),
    ("cl_khr_int64_extended_atomics", FIRST),
    ("cl_khr_local_int32_base_atomics", FIRST),
    ("cl_khr_local_int32_extended_atomics", FIRST),
    ("cl_khr_spirv_no_integer_wrap_decoration", FIRST),
    ("cl_khr_suggested_local_work_size", FIRST),
];

/// The optional features of OpenCL C 3.0 and later.
pub const OPENCL_C_FEATURES: &[&str] = &[
    "__opencl_c_3d_image_writes",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_fp64",
    "__opencl_c_generic_address_space",
    "__opencl_c_images",
    "__opencl_c_int64",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_read_write_images",
];

pub const NON_UNIFORM_WORK_GROUPS: bool = true;

pub fn extensions() -> impl Iterator<Item = (&'static str, Version)> {
    PLATFORM_EXTENSIONS.iter().chain(DEVICE_EXTENSIONS).copied()
}

/// Whether the device has the extension or the OpenCL C feature of this name.
pub fn has(name: &str) -> bool {
    OPENCL_C_FEATURES.contains(&name) || extensions().any(|(extension, _)| extension == name)
}
