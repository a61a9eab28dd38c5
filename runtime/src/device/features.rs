//! What the device claims to support. Queries and checks of API calls follow these tables, and
//! the front end's for all that the language sees, so a capability is switched by its row alone.

use std::fmt;

use gantry_cl_headers::{CL_INVALID_OPERATION, cl_version, make_version};
use gantry_frontend::features as language;

use crate::{Result, ensure};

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

/// What OpenCL 3.1 makes compulsory, besides its version of OpenCL C.
const REQUIRED_BY_3_1: &[&str] = &[
    SUB_GROUPS,
    "cl_khr_device_uuid",
    "cl_khr_extended_bit_ops",
    "cl_khr_integer_dot_product",
    "cl_khr_spirv_queries",
    "cl_khr_subgroup_extended_types",
    "cl_khr_subgroup_rotate",
    "cl_khr_subgroup_shuffle",
    "cl_khr_subgroup_shuffle_relative",
    "cl_khr_suggested_local_work_size",
];

pub const SPIRV: &[Version] = &[
    Version(1, 0),
    Version(1, 1),
    Version(1, 2),
    Version(1, 3),
    Version(1, 4),
    Version(1, 5),
    Version(1, 6),
];

pub const NON_UNIFORM_WORK_GROUPS: bool = true;

pub const PIPES: &str = "__opencl_c_pipes";
pub const DEVICE_ENQUEUE: &str = "__opencl_c_device_enqueue";
pub const SUB_GROUPS: &str = "__opencl_c_subgroups";

const FIRST: cl_version = make_version(1, 0, 0);

/// Extensions that OpenCL C does not see.
const API_EXTENSIONS: &[(&str, cl_version)] = &[
    ("cl_khr_icd", make_version(2, 0, 0)),
    ("cl_khr_create_command_queue", FIRST),
    ("cl_khr_extended_versioning", FIRST),
    ("cl_khr_semaphore", FIRST),
    ("cl_ext_buffer_device_address", make_version(1, 0, 2)),
    ("cl_ext_immutable_memory_objects", FIRST),
    ("cl_intel_spirv_subgroups", FIRST),
    ("cl_intel_unified_shared_memory", make_version(1, 1, 0)),
    ("cl_khr_command_buffer", make_version(0, 9, 8)),
    ("cl_khr_command_buffer_mutable_dispatch", make_version(0, 9, 5)),
    ("cl_khr_device_uuid", FIRST),
    ("cl_khr_expect_assume", FIRST),
    ("cl_khr_il_program", FIRST),
    ("cl_khr_spirv_linkonce_odr", FIRST),
    ("cl_khr_image2d_from_buffer", FIRST),
    ("cl_khr_spirv_no_integer_wrap_decoration", FIRST),
    ("cl_khr_spirv_queries", FIRST),
    ("cl_khr_suggested_local_work_size", FIRST),
];

/// The optional features of OpenCL C 3.0 and later.
pub const OPENCL_C_FEATURES: &[&str] = language::FEATURES;

/// The latest version of OpenCL for which the device has all that is compulsory.
pub fn opencl() -> Version {
    let latest = Version(3, 1);
    let complete = opencl_c().any(|c| c == latest) && REQUIRED_BY_3_1.iter().all(|name| has(name));
    if complete { latest } else { Version(3, 0) }
}

/// The platform lists them too, because all of its devices have them.
pub fn extensions() -> impl Iterator<Item = (&'static str, cl_version)> {
    let of_the_language = language::EXTENSIONS.iter().map(|&name| match name {
        "cl_khr_integer_dot_product" => (name, make_version(2, 0, 0)),
        _ => (name, FIRST),
    });
    API_EXTENSIONS.iter().copied().chain(of_the_language)
}

/// Whether the device has the extension or the OpenCL C feature of this name.
pub fn has(name: &str) -> bool {
    OPENCL_C_FEATURES.contains(&name) || extensions().any(|(extension, _)| extension == name)
}

/// Refuses a call that belongs to a feature which the device lacks.
pub fn require(name: &str) -> Result<()> {
    ensure!(has(name), CL_INVALID_OPERATION, "the device lacks the feature {name}");
    Ok(())
}

/// The versions of OpenCL C that programs may ask for.
pub fn opencl_c() -> impl Iterator<Item = Version> {
    language::VERSIONS.iter().map(|version| Version(version.major(), version.minor()))
}

/// The latest version of OpenCL C that includes all of the earlier ones, which 3.0 does not.
pub fn compatible_opencl_c() -> Version {
    opencl_c().filter(|&version| version < Version(3, 0)).fold(Version(1, 0), Version::max)
}
