//! The parts of SPIR-V that the device accepts, as they follow from its features and extensions.

use std::ffi::CStr;

use spirv::Capability::{self, *};

use super::features::{self, Version};

const ALWAYS: &[Capability] =
    &[Addresses, Float16Buffer, Int8, Int16, Int64, Kernel, Linkage, Vector16];

/// An OpenCL feature or extension, and the SPIR-V extension and capabilities that come with it.
#[rustfmt::skip]
const OPTIONAL: &[(&str, Option<&CStr>, &[Capability])] = &[
    ("__opencl_c_device_enqueue", None, &[DeviceEnqueue]),
    ("__opencl_c_generic_address_space", None, &[GenericPointer]),
    ("__opencl_c_images", None, &[ImageBasic, Image1D, ImageBuffer]),
    ("__opencl_c_images", None, &[LiteralSampler, Sampled1D, SampledBuffer]),
    ("__opencl_c_integer_dot_product_input_4x8bit", None, &[DotProductInput4x8Bit]),
    ("__opencl_c_pipes", None, &[Pipes]),
    ("__opencl_c_read_write_images", None, &[ImageReadWrite]),
    ("__opencl_c_subgroups", None, &[Groups, SubgroupDispatch]),
    ("__opencl_c_work_group_collective_functions", None, &[Groups]),
    ("cl_ext_float_atomics", Some(c"SPV_EXT_shader_atomic_float_add"), &[AtomicFloat32AddEXT]),
    ("cl_ext_float_atomics", None, &[AtomicFloat64AddEXT]),
    ("cl_ext_float_atomics", Some(c"SPV_EXT_shader_atomic_float16_add"), &[AtomicFloat16AddEXT]),
    ("cl_ext_float_atomics", Some(c"SPV_EXT_shader_atomic_float_min_max"), &[AtomicFloat16MinMaxEXT]),
    ("cl_ext_float_atomics", None, &[AtomicFloat32MinMaxEXT, AtomicFloat64MinMaxEXT]),
    ("cl_intel_spirv_subgroups", Some(c"SPV_INTEL_subgroups"), &[SubgroupShuffleINTEL]),
    ("cl_intel_spirv_subgroups", None, &[SubgroupBufferBlockIOINTEL, SubgroupImageBlockIOINTEL]),
    ("cl_intel_subgroups", None, &[Groups, SubgroupDispatch]),
    ("cl_khr_expect_assume", Some(c"SPV_KHR_expect_assume"), &[ExpectAssumeKHR]),
    ("cl_khr_extended_bit_ops", Some(c"SPV_KHR_bit_instructions"), &[BitInstructions]),
    ("cl_khr_fp16", None, &[Float16]),
    ("cl_khr_fp64", None, &[Float64]),
    ("cl_khr_int64_base_atomics", None, &[Int64Atomics]),
    ("cl_khr_integer_dot_product", Some(c"SPV_KHR_integer_dot_product"), &[DotProduct]),
    ("cl_khr_integer_dot_product", None, &[DotProductInput4x8BitPacked]),
    ("cl_khr_kernel_clock", Some(c"SPV_KHR_shader_clock"), &[ShaderClockKHR]),
    ("cl_khr_mipmap_image_writes", None, &[ImageMipmap]),
    ("cl_khr_spirv_linkonce_odr", Some(c"SPV_KHR_linkonce_odr"), &[]),
    ("cl_khr_spirv_no_integer_wrap_decoration", Some(c"SPV_KHR_no_integer_wrap_decoration"), &[]),
    ("cl_khr_subgroup_ballot", None, &[GroupNonUniformBallot]),
    ("cl_khr_subgroup_clustered_reduce", None, &[GroupNonUniformClustered]),
    ("cl_khr_subgroup_non_uniform_arithmetic", None, &[GroupNonUniformArithmetic]),
    ("cl_khr_subgroup_non_uniform_vote", None, &[GroupNonUniform, GroupNonUniformVote]),
    ("cl_khr_subgroup_rotate", Some(c"SPV_KHR_subgroup_rotate"), &[GroupNonUniformRotateKHR]),
    ("cl_khr_subgroup_shuffle", None, &[GroupNonUniformShuffle]),
    ("cl_khr_subgroup_shuffle_relative", None, &[GroupNonUniformShuffleRelative]),
    ("cl_khr_work_group_uniform_arithmetic", Some(c"SPV_KHR_uniform_group_instructions"), &[]),
    ("cl_khr_work_group_uniform_arithmetic", None, &[GroupUniformArithmeticKHR]),
];

pub const INSTRUCTION_SETS: &[&CStr] = &[c"OpenCL.std"];

pub fn extensions() -> impl Iterator<Item = &'static CStr> {
    OPTIONAL.iter().filter(|row| features::has(row.0)).filter_map(|row| row.1)
}

pub fn capabilities() -> Vec<u32> {
    let optional = OPTIONAL.iter().filter(|row| features::has(row.0)).flat_map(|row| row.2);
    let of_version = features::spirv().any(|it| it == Version(1, 6)).then_some(&UniformDecoration);
    let mut all: Vec<_> =
        ALWAYS.iter().chain(optional).chain(of_version).map(|&c| c as u32).collect();
    all.sort_unstable();
    all.dedup();
    all
}

/// The extensions whose functions the front end offers whatever the device.
const UNGATED: [&str; 3] =
    ["cl_ext_float_atomics", "cl_khr_int64_base_atomics", "cl_khr_mipmap_image_writes"];

/// The feature or extension that a module with these capabilities needs, and the device lacks.
pub fn missing(capabilities: &[Capability], is_foreign: bool) -> Option<&'static str> {
    let missing = |capability| {
        let rows = OPTIONAL.iter().filter(move |row| row.2.contains(capability));
        let mut bringers = rows.map(|row| row.0);
        bringers.clone().next().filter(|_| !bringers.any(features::has))
    };
    capabilities.iter().filter_map(missing).find(|name| is_foreign || UNGATED.contains(name))
}
