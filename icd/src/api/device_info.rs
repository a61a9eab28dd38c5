//! The answers of `clGetDeviceInfo`.

use std::ffi::{CStr, c_char};
use std::sync::Arc;

use gantry_cl_headers::*;
use gantry_runtime::device::features::{self, Version};
use gantry_runtime::device::{Partition, identity, limits, profile, spirv};
use gantry_runtime::os::machine;
use gantry_runtime::os::topology::Level;
use gantry_runtime::{Device, MutableCommand, Platform, Queue, Result, bail, os};

use super::platform::{put_names, put_versioned, version_text};
use crate::boundary::{InfoSink, Object, handle_or_null};

const PARTITIONS: [cl_device_partition_property; 3] = [
    CL_DEVICE_PARTITION_EQUALLY,
    CL_DEVICE_PARTITION_BY_COUNTS,
    CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN,
];

pub fn domain_of(level: Option<Level>) -> cl_device_affinity_domain {
    match level {
        Some(Level::Node) => CL_DEVICE_AFFINITY_DOMAIN_NUMA,
        Some(Level::L3) => CL_DEVICE_AFFINITY_DOMAIN_L3_CACHE,
        Some(Level::L2) => CL_DEVICE_AFFINITY_DOMAIN_L2_CACHE,
        Some(Level::Core) => CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE,
        None => CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE,
    }
}

/// Each part answers the queries of one topic and passes the others on to the next.
pub fn device_info(device: &Arc<Device>, name: cl_device_info, out: InfoSink) -> Result<()> {
    let units = || device.compute_units() as cl_uint;
    match name {
        CL_DEVICE_MAX_COMPUTE_UNITS => out.put::<cl_uint>(units()),
        CL_DEVICE_PARENT_DEVICE => out.put::<cl_device_id>(handle_or_null(device.parent())),
        CL_DEVICE_REFERENCE_COUNT => out.put::<cl_uint>(device.reference_count().max(1)),
        CL_DEVICE_PARTITION_MAX_SUB_DEVICES => {
            out.put::<cl_uint>(if units() > 1 { units() } else { 0 })
        }
        CL_DEVICE_PARTITION_PROPERTIES => {
            out.put_slice::<cl_device_partition_property>(match units() {
                1 => &[0],
                _ => &PARTITIONS[..2 + usize::from(device.levels().next().is_some())],
            })
        }
        CL_DEVICE_PARTITION_AFFINITY_DOMAIN => {
            let bits = device.levels().map(|level| domain_of(Some(level)) | domain_of(None));
            out.put::<cl_device_affinity_domain>(bits.fold(0, |all, bits| all | bits))
        }
        CL_DEVICE_PARTITION_TYPE => out.put_slice(&partition_list(device.partition())),
        _ => names(name, out),
    }
}

fn partition_list(partition: Option<&Partition>) -> Vec<cl_device_partition_property> {
    match partition {
        None => vec![0],
        Some(&Partition::Equally(each)) => vec![CL_DEVICE_PARTITION_EQUALLY, each as isize, 0],
        Some(&Partition::ByDomain(level)) => {
            vec![CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, domain_of(level) as isize, 0]
        }
        Some(Partition::ByCounts(counts)) => {
            let counts = counts.iter().map(|&count| count as isize);
            let end = [CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0];
            [CL_DEVICE_PARTITION_BY_COUNTS].into_iter().chain(counts).chain(end).collect()
        }
    }
}

fn names(name: cl_device_info, out: InfoSink) -> Result<()> {
    match name {
        CL_DEVICE_TYPE => out.put::<cl_device_type>(profile().device_type),
        CL_DEVICE_PLATFORM => out.put::<cl_platform_id>(Platform::get().handle()),
        CL_DEVICE_NAME => out.put_str(identity::name()),
        CL_DEVICE_VENDOR => out.put_str(identity::vendor()),
        CL_DEVICE_VENDOR_ID => out.put::<cl_uint>(identity::vendor_id()),
        CL_DEVICE_MAX_CLOCK_FREQUENCY => out.put::<cl_uint>(machine::processor().megahertz),
        CL_DEVICE_PROFILE => out.put_str("FULL_PROFILE"),
        CL_DEVICE_VERSION => out.put_str(version_text()),
        CL_DEVICE_NUMERIC_VERSION => out.put::<cl_version>(features::opencl().packed()),
        CL_DRIVER_VERSION => out.put_str(identity::driver_version()),
        CL_DEVICE_UUID => out.put(identity::uuid(identity::name())),
        CL_DRIVER_UUID => out.put(identity::uuid(&version_text())),
        CL_DEVICE_LUID_VALID => out.put_bool(false),
        CL_DEVICE_LUID => out.put([0u8; CL_LUID_SIZE as usize]),
        CL_DEVICE_NODE_MASK => out.put::<cl_uint>(0),
        // Only Khronos can call a driver conformant; this is the date that stands for "never".
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => out.put_str("v0000-01-01-00"),
        CL_DEVICE_AVAILABLE | CL_DEVICE_ENDIAN_LITTLE => out.put_bool(true),
        CL_DEVICE_ADDRESS_BITS => out.put::<cl_uint>(usize::BITS),
        CL_DEVICE_EXTENSIONS => put_names(out, features::extensions()),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => put_versioned(out, features::extensions()),
        _ => languages(name, out),
    }
}

fn languages(name: cl_device_info, out: InfoSink) -> Result<()> {
    let versions = features::spirv();
    match name {
        CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_LINKER_AVAILABLE => out.put_bool(true),
        CL_DEVICE_OPENCL_C_VERSION => {
            out.put_str(format!("OpenCL C {} Gantry", features::compatible_opencl_c()))
        }
        CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR => {
            out.put::<cl_version>(features::compatible_opencl_c().packed())
        }
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => {
            put_versioned(out, features::opencl_c().map(|version| ("OpenCL C", version.packed())))
        }
        CL_DEVICE_OPENCL_C_FEATURES => put_versioned(
            out,
            features::opencl_c_features().map(|name| (name, Version(3, 0).packed())),
        ),
        // The device lacks `cl_khr_spir`, but programs ask without looking.
        CL_DEVICE_SPIR_VERSIONS => out.put_str(""),
        CL_DEVICE_IL_VERSION => out.put_str(
            versions.map(|version| format!("SPIR-V_{version}")).collect::<Vec<_>>().join(" "),
        ),
        CL_DEVICE_ILS_WITH_VERSION => {
            put_versioned(out, versions.map(|version| ("SPIR-V", version.packed())))
        }
        CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS => {
            put_c_strings(out, spirv::INSTRUCTION_SETS.iter().copied())
        }
        CL_DEVICE_SPIRV_EXTENSIONS => put_c_strings(out, spirv::extensions()),
        CL_DEVICE_SPIRV_CAPABILITIES => out.put_slice::<cl_uint>(&spirv::capabilities()),
        CL_DEVICE_BUILT_IN_KERNELS => out.put_str(""),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION => out.put_slice::<cl_name_version>(&[]),
        CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT => {
            out.put_bool(features::has("__opencl_c_generic_address_space"))
        }
        CL_DEVICE_PRINTF_BUFFER_SIZE => out.put::<usize>(limits::PRINTF_BUFFER_SIZE),
        _ => arithmetic(name, out),
    }
}

fn put_c_strings(out: InfoSink, names: impl Iterator<Item = &'static CStr>) -> Result<()> {
    out.put_slice::<*const c_char>(&names.map(CStr::as_ptr).collect::<Vec<_>>())
}

fn arithmetic(name: cl_device_info, out: InfoSink) -> Result<()> {
    const IEEE: cl_device_fp_config = CL_FP_DENORM
        | CL_FP_INF_NAN
        | CL_FP_ROUND_TO_NEAREST
        | CL_FP_ROUND_TO_ZERO
        | CL_FP_ROUND_TO_INF
        | CL_FP_FMA;
    let native = |bytes: u32| (machine::vector_size() / bytes).min(16);
    match name {
        CL_DEVICE_SINGLE_FP_CONFIG => {
            out.put::<cl_device_fp_config>(IEEE | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)
        }
        CL_DEVICE_DOUBLE_FP_CONFIG => out.put::<cl_device_fp_config>(given("cl_khr_fp64", IEEE)),
        CL_DEVICE_HALF_FP_CONFIG => out.put::<cl_device_fp_config>(given("cl_khr_fp16", IEEE)),
        // Lanes are filled with work-items, so a kernel gains nothing by using vectors itself.
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT => out.put::<cl_uint>(1),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE => out.put::<cl_uint>(given("cl_khr_fp64", 1)),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF => out.put::<cl_uint>(given("cl_khr_fp16", 1)),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR => out.put::<cl_uint>(native(1)),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT => out.put::<cl_uint>(native(2)),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_INT | CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT => {
            out.put::<cl_uint>(native(4))
        }
        CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG => out.put::<cl_uint>(native(8)),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => out.put::<cl_uint>(given("cl_khr_fp64", native(8))),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => out.put::<cl_uint>(given("cl_khr_fp16", native(4))),
        CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES => out
            .put::<cl_device_integer_dot_product_capabilities>(
                given(
                    "__opencl_c_integer_dot_product_input_4x8bit",
                    CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT,
                ) | given(
                    "__opencl_c_integer_dot_product_input_4x8bit_packed",
                    CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED,
                ),
            ),
        // One flag for each of six forms, none of which has an instruction of its own.
        CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT
        | CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED => {
            out.put::<[cl_bool; 6]>([CL_FALSE; 6])
        }
        _ => memory(name, out),
    }
}

fn memory(name: cl_device_info, out: InfoSink) -> Result<()> {
    let profile = profile();
    let allocation = || limits::allocation_size() as cl_ulong;
    match name {
        CL_DEVICE_GLOBAL_MEM_SIZE => out.put::<cl_ulong>(limits::global_memory()),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE => out.put::<cl_ulong>(allocation()),
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => out.put::<cl_device_mem_cache_type>(CL_READ_WRITE_CACHE),
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => out.put::<cl_ulong>(machine::cache_size()),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => out.put::<cl_uint>(machine::cache_line_size() as _),
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => out.put::<cl_ulong>(profile.constant_buffer_size),
        CL_DEVICE_MAX_CONSTANT_ARGS => out.put::<cl_uint>(profile.constant_arguments as _),
        CL_DEVICE_LOCAL_MEM_TYPE => {
            let is_cpu = profile.device_type == CL_DEVICE_TYPE_CPU;
            out.put::<cl_device_local_mem_type>(if is_cpu { CL_GLOBAL } else { CL_LOCAL })
        }
        CL_DEVICE_LOCAL_MEM_SIZE => out.put::<cl_ulong>(profile.local_memory),
        CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => {
            out.put::<usize>(given(
                "__opencl_c_program_scope_global_variables",
                limits::GLOBAL_VARIABLE_SIZE,
            ))
        }
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => out.put::<cl_uint>(profile.buffer_alignment as u32 * 8),
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => out.put::<cl_uint>(limits::BUFFER_ALIGNMENT as _),
        CL_DEVICE_ERROR_CORRECTION_SUPPORT => out.put_bool(false),
        CL_DEVICE_HOST_UNIFIED_MEMORY => out.put_bool(profile.has_unified_memory),
        CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => out.put_bool(true),
        CL_DEVICE_SVM_CAPABILITIES => out.put::<cl_device_svm_capabilities>(profile.svm),
        CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => out.put::<cl_uint>(0),
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => {
            out.put::<cl_device_atomic_capabilities>(atomic_capabilities())
        }
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => out.put::<cl_device_atomic_capabilities>(
            atomic_capabilities()
                | CL_DEVICE_ATOMIC_ORDER_ACQ_REL
                | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM,
        ),
        _ => images(name, out),
    }
}

fn atomic_capabilities() -> cl_device_atomic_capabilities {
    CL_DEVICE_ATOMIC_ORDER_RELAXED
        | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP
        | given("__opencl_c_atomic_order_acq_rel", CL_DEVICE_ATOMIC_ORDER_ACQ_REL)
        | given("__opencl_c_atomic_order_seq_cst", CL_DEVICE_ATOMIC_ORDER_SEQ_CST)
        | given("__opencl_c_atomic_scope_device", CL_DEVICE_ATOMIC_SCOPE_DEVICE)
        | given("__opencl_c_atomic_scope_all_devices", CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES)
}

fn images(name: cl_device_info, out: InfoSink) -> Result<()> {
    use features::IMAGES;
    match name {
        CL_DEVICE_IMAGE_SUPPORT => out.put_bool(features::has(IMAGES)),
        CL_DEVICE_MAX_READ_IMAGE_ARGS | CL_DEVICE_MAX_WRITE_IMAGE_ARGS => {
            out.put::<cl_uint>(given(IMAGES, limits::IMAGE_ARGUMENTS))
        }
        CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS => {
            out.put::<cl_uint>(given("__opencl_c_read_write_images", limits::IMAGE_ARGUMENTS))
        }
        CL_DEVICE_IMAGE2D_MAX_WIDTH | CL_DEVICE_IMAGE2D_MAX_HEIGHT => {
            out.put::<usize>(given(IMAGES, profile().image_2d_size as _))
        }
        CL_DEVICE_IMAGE3D_MAX_WIDTH
        | CL_DEVICE_IMAGE3D_MAX_HEIGHT
        | CL_DEVICE_IMAGE3D_MAX_DEPTH => {
            out.put::<usize>(given(IMAGES, profile().image_3d_size as _))
        }
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => {
            out.put::<usize>(given(IMAGES, limits::IMAGE_BUFFER_SIZE))
        }
        CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => out.put::<usize>(given(IMAGES, limits::IMAGE_ARRAY_SIZE)),
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => {
            out.put::<cl_uint>(given("cl_khr_image2d_from_buffer", limits::IMAGE_ALIGNMENT))
        }
        CL_DEVICE_MAX_SAMPLERS => out.put::<cl_uint>(given(IMAGES, limits::SAMPLERS)),
        _ => execution(name, out),
    }
}

fn execution(name: cl_device_info, out: InfoSink) -> Result<()> {
    use features::{DEVICE_ENQUEUE as ENQUEUE, PIPES};
    let groups = profile().groups;
    match name {
        CL_DEVICE_EXECUTION_CAPABILITIES => {
            out.put::<cl_device_exec_capabilities>(CL_EXEC_KERNEL | CL_EXEC_NATIVE_KERNEL)
        }
        CL_DEVICE_MAX_PARAMETER_SIZE => out.put::<usize>(profile().parameter_size as _),
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => out.put::<cl_uint>(3),
        CL_DEVICE_MAX_WORK_GROUP_SIZES => out.put::<[usize; 3]>(groups.sides.map(|it| it as _)),
        CL_DEVICE_MAX_WORK_GROUP_SIZE => out.put::<usize>(groups.items as _),
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => {
            out.put::<usize>(limits::work_group_multiple())
        }
        CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT => out.put_bool(profile().has_non_uniform_groups),
        CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT => {
            out.put_bool(features::has("__opencl_c_work_group_collective_functions"))
        }
        CL_DEVICE_MAX_NUM_SUB_GROUPS => {
            let count = (groups.items as u32).div_ceil(groups.sub_group_size);
            out.put::<cl_uint>(if features::has_sub_groups() { count } else { 0 })
        }
        // A work-group is a loop on one thread, so one sub-group cannot wait for another.
        CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => out.put_bool(false),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => out.put::<usize>(os::clock_resolution() as _),
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => {
            out.put::<cl_command_queue_properties>(Queue::HOST_FLAGS)
        }

        CL_DEVICE_PIPE_SUPPORT => out.put_bool(features::has(PIPES)),
        CL_DEVICE_MAX_PIPE_ARGS => out.put::<cl_uint>(given(PIPES, limits::PIPE_ARGUMENTS)),
        CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS => {
            out.put::<cl_uint>(given(PIPES, limits::PIPE_RESERVATIONS))
        }
        CL_DEVICE_PIPE_MAX_PACKET_SIZE => {
            out.put::<cl_uint>(given(PIPES, limits::PIPE_PACKET_SIZE))
        }

        CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES => out.put::<cl_device_device_enqueue_capabilities>(
            given(ENQUEUE, CL_DEVICE_QUEUE_SUPPORTED | CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT),
        ),
        CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES => {
            out.put::<cl_command_queue_properties>(given(ENQUEUE, Queue::HOST_FLAGS))
        }
        CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE => {
            out.put::<cl_uint>(given(ENQUEUE, limits::DEVICE_QUEUE_PREFERRED_SIZE))
        }
        CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE => {
            out.put::<cl_uint>(given(ENQUEUE, limits::DEVICE_QUEUE_SIZE))
        }
        CL_DEVICE_MAX_ON_DEVICE_QUEUES => out.put::<cl_uint>(given(ENQUEUE, limits::DEVICE_QUEUES)),
        CL_DEVICE_MAX_ON_DEVICE_EVENTS => out.put::<cl_uint>(given(ENQUEUE, limits::DEVICE_EVENTS)),
        _ => extensions(name, out),
    }
}

fn extensions(name: cl_device_info, out: InfoSink) -> Result<()> {
    const FLOAT_ATOMICS: cl_bitfield = CL_DEVICE_GLOBAL_FP_ATOMIC_LOAD_STORE_EXT
        | CL_DEVICE_GLOBAL_FP_ATOMIC_ADD_EXT
        | CL_DEVICE_GLOBAL_FP_ATOMIC_MIN_MAX_EXT
        | CL_DEVICE_LOCAL_FP_ATOMIC_LOAD_STORE_EXT
        | CL_DEVICE_LOCAL_FP_ATOMIC_ADD_EXT
        | CL_DEVICE_LOCAL_FP_ATOMIC_MIN_MAX_EXT;
    const UNIFIED_MEMORY: cl_bitfield = CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL
        | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL
        | CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL
        | CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL;
    const COMMAND_BUFFERS: cl_bitfield = CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR
        | CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR;
    const CLOCKS: cl_bitfield = CL_DEVICE_KERNEL_CLOCK_SCOPE_DEVICE_KHR
        | CL_DEVICE_KERNEL_CLOCK_SCOPE_WORK_GROUP_KHR
        | CL_DEVICE_KERNEL_CLOCK_SCOPE_SUB_GROUP_KHR;
    match name {
        CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT
        | CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT
        | CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT => {
            out.put::<cl_bitfield>(given("cl_ext_float_atomics", FLOAT_ATOMICS))
        }
        CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR => {
            out.put::<cl_bitfield>(given("cl_khr_kernel_clock", CLOCKS))
        }
        CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL
        | CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL
        | CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL
        | CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL
        | CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL => {
            out.put::<cl_bitfield>(given("cl_intel_unified_shared_memory", UNIFIED_MEMORY))
        }
        CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR => {
            out.put::<cl_bitfield>(given("cl_khr_command_buffer", COMMAND_BUFFERS))
        }
        CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR => {
            out.put::<cl_command_queue_properties>(Queue::HOST_FLAGS)
        }
        CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR => {
            out.put::<cl_command_queue_properties>(0)
        }
        CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR => {
            out.put::<cl_mutable_dispatch_fields_khr>(MutableCommand::FIELDS)
        }
        CL_DEVICE_SEMAPHORE_TYPES_KHR => {
            out.put::<cl_semaphore_type_khr>(CL_SEMAPHORE_TYPE_BINARY_KHR)
        }
        CL_DEVICE_SUB_GROUP_SIZES_INTEL => {
            out.put_slice::<usize>(&limits::SUB_GROUP_SIZES.map(|size| size as usize))
        }
        _ => bail!(CL_INVALID_VALUE, "{name:#x} is not a device query"),
    }
}

/// `value` if the device has the feature or extension, and zero if not.
fn given<T: Default>(feature: &str, value: T) -> T {
    if features::has(feature) { value } else { T::default() }
}
