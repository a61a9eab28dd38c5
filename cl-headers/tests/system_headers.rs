//! Has the C compiler check the Rust layouts against the system's OpenCL headers.

use std::mem::offset_of;
use std::process::Command;

use gantry_cl_headers::*;

/// Pairs of a C expression and the value that Rust has for it.
macro_rules! facts {
    (sizes: $($type:ident)*; offsets: $($record:ident.$field:ident)*; values: $($name:ident)*;) => {
        [
            $((format!("sizeof({})", stringify!($type)), size_of::<$type>() as i128),)*
            $((
                format!("offsetof({}, {})", stringify!($record), stringify!($field)),
                offset_of!($record, $field) as i128,
            ),)*
            $((stringify!($name).to_owned(), $name as i128),)*
        ]
    };
}

#[test]
fn layouts_agree_with_c() {
    let facts = facts! {
        sizes: cl_addressing_mode cl_bool cl_buffer_create_type cl_build_status
            cl_command_queue_info cl_command_queue_properties cl_command_type cl_context_info
            cl_context_properties cl_device_affinity_domain cl_device_atomic_capabilities
            cl_device_device_enqueue_capabilities cl_device_exec_capabilities cl_device_fp_config
            cl_device_info cl_device_local_mem_type cl_device_mem_cache_type
            cl_device_partition_property cl_device_svm_capabilities cl_device_type cl_event_info
            cl_filter_mode cl_image_info cl_kernel_arg_access_qualifier
            cl_kernel_arg_address_qualifier cl_kernel_arg_info cl_kernel_arg_type_qualifier
            cl_kernel_exec_info cl_kernel_info cl_kernel_sub_group_info cl_kernel_work_group_info
            cl_map_flags cl_mem_flags cl_mem_info cl_mem_migration_flags cl_mem_object_type
            cl_mem_properties cl_pipe_info cl_pipe_properties cl_platform_info cl_profiling_info
            cl_program_binary_type cl_program_build_info cl_program_info cl_queue_properties
            cl_sampler_info cl_sampler_properties cl_svm_mem_flags cl_version cl_image_format
            cl_image_desc cl_buffer_region cl_name_version;
        offsets: cl_image_desc.image_slice_pitch cl_image_desc.num_samples cl_image_desc.buffer
            cl_name_version.name cl_icd_dispatch.clUnloadCompiler
            cl_icd_dispatch.clGetGLContextInfoKHR cl_icd_dispatch.clSetEventCallback
            cl_icd_dispatch.clCreateSubDevices cl_icd_dispatch.clCreateCommandQueueWithProperties
            cl_icd_dispatch.clCloneKernel cl_icd_dispatch.clSetContextDestructorCallback;
        values: CL_DEVICE_TYPE_ALL CL_PLATFORM_ICD_SUFFIX_KHR CL_DEVICE_HALF_FP_CONFIG
            CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR CL_NAME_VERSION_MAX_NAME_SIZE;
    };
    let assertions = facts.map(|(c, rust)| format!("_Static_assert({c} == {rust}, \"{c}\");\n"));
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("facts.c");
    let prelude = "#define CL_TARGET_OPENCL_VERSION 300\n#include <CL/cl_icd.h>\n";
    std::fs::write(&file, prelude.to_owned() + &assertions.concat()).unwrap();
    let output = Command::new("cc").arg("-fsyntax-only").arg(&file).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
