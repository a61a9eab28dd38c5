//! What the compiler supports: the one list behind both its macros and the device's queries.

use crate::options::{Options, Version};

/// The extensions of the language, all at version 1.0.0. Each is also a macro.
pub const EXTENSIONS: &[&str] = &[
    "cl_ext_float_atomics",
    "cl_intel_required_subgroup_size",
    "cl_intel_subgroup_local_block_io",
    "cl_intel_subgroups",
    "cl_intel_subgroups_char",
    "cl_intel_subgroups_long",
    "cl_intel_subgroups_short",
    "cl_khr_3d_image_writes",
    "cl_khr_byte_addressable_store",
    "cl_khr_depth_images",
    "cl_khr_extended_async_copies",
    "cl_khr_extended_bit_ops",
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_integer_dot_product",
    "cl_khr_kernel_clock",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_mipmap_image",
    "cl_khr_mipmap_image_writes",
    "cl_khr_srgb_image_writes",
    "cl_khr_subgroup_ballot",
    "cl_khr_subgroup_clustered_reduce",
    "cl_khr_subgroup_extended_types",
    "cl_khr_subgroup_non_uniform_arithmetic",
    "cl_khr_subgroup_non_uniform_vote",
    "cl_khr_subgroup_rotate",
    "cl_khr_subgroup_shuffle",
    "cl_khr_subgroup_shuffle_relative",
    "cl_khr_work_group_uniform_arithmetic",
];

/// The optional features of OpenCL C 3.0. Each is also a macro, from version 2.0 on.
pub const FEATURES: &[&str] = &[
    "__opencl_c_3d_image_writes",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_device_enqueue",
    "__opencl_c_ext_fp16_global_atomic_add",
    "__opencl_c_ext_fp16_global_atomic_load_store",
    "__opencl_c_ext_fp16_global_atomic_min_max",
    "__opencl_c_ext_fp16_local_atomic_add",
    "__opencl_c_ext_fp16_local_atomic_load_store",
    "__opencl_c_ext_fp16_local_atomic_min_max",
    "__opencl_c_ext_fp32_global_atomic_add",
    "__opencl_c_ext_fp32_global_atomic_min_max",
    "__opencl_c_ext_fp32_local_atomic_add",
    "__opencl_c_ext_fp32_local_atomic_min_max",
    "__opencl_c_ext_fp64_global_atomic_add",
    "__opencl_c_ext_fp64_global_atomic_min_max",
    "__opencl_c_ext_fp64_local_atomic_add",
    "__opencl_c_ext_fp64_local_atomic_min_max",
    "__opencl_c_fp64",
    "__opencl_c_generic_address_space",
    "__opencl_c_images",
    "__opencl_c_int64",
    "__opencl_c_integer_dot_product_input_4x8bit",
    "__opencl_c_integer_dot_product_input_4x8bit_packed",
    "__opencl_c_kernel_clock_scope_device",
    "__opencl_c_kernel_clock_scope_sub_group",
    "__opencl_c_kernel_clock_scope_work_group",
    "__opencl_c_pipes",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_read_write_images",
    "__opencl_c_subgroups",
    "__opencl_c_work_group_collective_functions",
];

/// The most bytes in a program-scope variable, which is also a macro.
pub const GLOBAL_VARIABLE_SIZE: usize = 64 << 20;

/// The device that a program is built for. By default it has all that the compiler supports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Device {
    /// Its versions of OpenCL C, in order. The last is its version of OpenCL too.
    pub versions: &'static [Version],
    /// The extensions and features that it lacks.
    pub withheld: &'static [&'static str],
}

impl Default for Device {
    fn default() -> Self {
        Self { versions: &Version::ALL, withheld: &[] }
    }
}

impl Device {
    pub fn version(self) -> Version {
        self.versions[self.versions.len() - 1]
    }

    pub fn lacks(self, name: &str) -> bool {
        self.withheld.contains(&name)
    }

    /// Whether it has the extension or feature of this name.
    pub fn has(self, name: &str) -> bool {
        (EXTENSIONS.contains(&name) || FEATURES.contains(&name)) && !self.lacks(name)
    }
}

impl Options {
    /// Whether unqualified pointers point to the generic address space.
    pub fn has_generic_address_space(&self) -> bool {
        self.has_feature("__opencl_c_generic_address_space")
    }

    /// Whether programs may use what OpenCL C 2.0 requires and 3.0 names `feature`.
    pub fn has_feature(&self, feature: &str) -> bool {
        self.version >= Version::Cl20 && self.device.has(feature)
    }
}
