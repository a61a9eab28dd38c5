//! All that Gantry can offer, and what depends on what. The front end has the tables for all that
//! the language sees. A device profile takes its pick.

use std::fmt;

use gantry_cl_headers::{cl_version, make_version};
use gantry_frontend::features as language;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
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
    "__opencl_c_subgroups",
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

/// What OpenCL C 2.0 has, and 3.0 made optional.
const PARTS_OF_2_0: &[&str] = &[
    "__opencl_c_atomic_",
    "__opencl_c_device_enqueue",
    "__opencl_c_generic_address_space",
    "__opencl_c_pipes",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_read_write_images",
    "__opencl_c_work_group_collective_functions",
];

pub const INDISPENSABLE: [&str; 2] = ["cl_khr_icd", "__opencl_c_int64"];

const SYNONYMS: [[&str; 2]; 2] =
    [["cl_khr_fp64", "__opencl_c_fp64"], ["cl_khr_3d_image_writes", "__opencl_c_3d_image_writes"]];

/// A name, and parts of the names that need it. A row's dependents have no earlier row.
#[rustfmt::skip]
const DEPENDENTS: &[(&str, &[&str])] = &[
    ("__opencl_c_images", &["image"]),
    ("__opencl_c_subgroups", &["subgroup"]),
    ("__opencl_c_generic_address_space", &["pipes", "device_enqueue"]),
    ("__opencl_c_program_scope_global_variables", &["device_enqueue"]),
    ("__opencl_c_work_group_collective_functions", &["work_group_uniform"]),
    ("__opencl_c_fp64", &["fp64"]),
    ("__opencl_c_3d_image_writes", &["3d_image_writes"]),
    ("cl_khr_fp64", &["fp64"]),
    ("cl_khr_fp16", &["fp16"]),
    ("cl_khr_3d_image_writes", &["3d_image_writes"]),
    ("cl_ext_float_atomics", &["__opencl_c_ext_fp"]),
    ("cl_khr_command_buffer", &["command_buffer"]),
    ("cl_khr_il_program", &["spirv"]),
    ("cl_khr_integer_dot_product", &["dot_product"]),
    ("cl_khr_kernel_clock", &["kernel_clock"]),
];

/// The alignment of buffers and sub-buffers, in bytes: that of `long16`, the largest type.
pub const BUFFER_ALIGNMENT: usize = 128;
/// Pixels along each side of a 1D or 2D image.
pub const IMAGE_2D_SIZE: usize = 16384;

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

pub fn extensions() -> impl Iterator<Item = (&'static str, cl_version)> {
    let of_the_language = language::EXTENSIONS.iter().map(|&name| match name {
        "cl_khr_integer_dot_product" => (name, make_version(2, 0, 0)),
        _ => (name, FIRST),
    });
    API_EXTENSIONS.iter().copied().chain(of_the_language)
}

/// Of all extensions and features.
pub fn names() -> impl Iterator<Item = &'static str> {
    extensions().map(|(name, _)| name).chain(language::FEATURES.iter().copied())
}

/// `name`, and the feature or extension that means the same.
pub fn synonyms(name: &'static str) -> [&'static str; 2] {
    SYNONYMS.into_iter().find(|pair| pair.contains(&name)).unwrap_or([name; 2])
}

/// The latest version of OpenCL for a device that lacks these.
pub fn latest_version(withheld: &[&str]) -> Version {
    Version(3, REQUIRED_BY_3_1.iter().all(|name| !withheld.contains(name)).into())
}

pub fn has_opencl_c_2_0(withheld: &[&str]) -> bool {
    !withheld.iter().any(|name| has_part(name, PARTS_OF_2_0))
}

pub fn withhold_dependents(withheld: &mut Vec<&'static str>) {
    for (needed, dependents) in DEPENDENTS {
        if withheld.contains(needed) {
            withhold(withheld, dependents);
        }
    }
}

pub fn withhold_features_of_2_0(withheld: &mut Vec<&'static str>) {
    withhold(withheld, PARTS_OF_2_0);
    withhold(withheld, &["__opencl_c_subgroups"]);
}

fn withhold(withheld: &mut Vec<&'static str>, parts: &[&str]) {
    withheld.extend(names().filter(|name| has_part(name, parts)));
    withheld.sort_unstable();
    withheld.dedup();
}

fn has_part(name: &str, parts: &[&str]) -> bool {
    parts.iter().any(|part| name.contains(part))
}
