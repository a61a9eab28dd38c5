use super::*;

fn parse(text: &str) -> DeviceProfile {
    DeviceProfile::parse(text).unwrap()
}

fn lacks(profile: &DeviceProfile, name: &str) -> bool {
    profile.withheld.contains(&name)
}

#[test]
fn a_profile_builds_on_a_shipped_one_and_never_passes_our_limits() {
    let profile = parse(
        "BASE minimum # a comment\r\n\nCL_DEVICE_MAX_WORK_GROUP_SIZE = 64\nWITH cl_khr_fp64\n\
         CL_DEVICE_LOCAL_MEM_SIZE 1GiB\nSUB_GROUP_SIZE 64",
    );
    assert_eq!(profile.groups, GroupLimits { items: 64, sides: [64; 3], sub_group_size: 32 });
    assert_eq!((profile.local_memory, profile.constant_buffer_size), (256 << 10, 64 << 10));
    assert!(!lacks(&profile, "__opencl_c_fp64") && !lacks(&profile, "cl_khr_icd"));
    assert!(lacks(&profile, "cl_khr_fp16") && lacks(&profile, "__opencl_c_images"));
}

#[test]
fn what_depends_on_a_missing_capability_goes_with_it() {
    let profile = parse("WITHOUT __opencl_c_generic_address_space __opencl_c_subgroups");
    assert!(lacks(&profile, "__opencl_c_pipes") && lacks(&profile, "cl_intel_subgroups"));
    assert_eq!(profile.version, Version(3, 0));
    assert_eq!(parse("WITHOUT cl_khr_fp16").version, Version(3, 1));
    let old = parse("CL_DEVICE_VERSION 1.2");
    assert!(old.svm == 0 && lacks(&old, "__opencl_c_pipes") && !lacks(&old, "__opencl_c_images"));
}

#[test]
fn a_mistake_is_named_with_its_line() {
    for (text, complaint) in [
        ("\nCL_DEVICE_LOCAL_MEM_SIZ 1", "2: there is no key \"CL_DEVICE_LOCAL_MEM_SIZ\"; did you"),
        ("WITHOUT cl_khr_fp46", "1: WITHOUT: there is no extension or feature \"cl_khr_fp46\""),
        ("CL_DEVICE_LOCAL_MEM_SIZE 48 kB", "1: CL_DEVICE_LOCAL_MEM_SIZE: expected a positive"),
        ("CL_DEVICE_MAX_WORK_GROUP_SIZE 0", "1: CL_DEVICE_MAX_WORK_GROUP_SIZE: expected"),
        ("BASE minimun", "1: BASE: there is no device profile \"minimun\"; did you mean minimum?"),
        ("= 1", "1: there is no key \"\""),
        ("  Platform Name:\t\t Some\n  Name:\t\t Card", "1: no device is described"),
    ] {
        let found = DeviceProfile::parse(text).unwrap_err();
        assert!(found.starts_with(complaint), "{found}");
    }
}

/// Both describe a made-up machine with a CPU and a card.
#[test]
fn both_forms_of_clinfo_give_the_first_gpu() {
    let plain = parse(
        "  Platform Name                  Some
  Device Name                             Processor
  Device Type                             CPU
  Max work group size                     2048
  Device Name                             Card
  Device Version                          OpenCL 3.0 Some
  Device OpenCL C features                __opencl_c_fp64          0xc00000 (3.0.0)
                                          __opencl_c_images        0xc00000 (3.0.0)
  Device Type                             GPU
  Max work item sizes                     1024x1024x64
  Max work group size                     1024
  Warp size (NV)                          32
  Global memory size                      8589934592 (8GiB)
  Alignment of base address               4096 bits (512 bytes)
  Shared Virtual Memory (SVM) capabilities  (core)
    Coarse-grained buffer sharing         Yes
    Fine-grained buffer sharing           No
    Fine-grained system sharing           No
    Atomics                               No
    Max 2D image size                     8192x8192 pixels
  Device Extensions                       cl_khr_fp64 cl_some_thing",
    );
    let raw = parse(
        "[S/0]    CL_DEVICE_NAME           Processor
[S/0]    CL_DEVICE_TYPE                   CL_DEVICE_TYPE_CPU
[S/1]    CL_DEVICE_NAME                   Card
[S/1]    CL_DEVICE_VERSION                OpenCL 3.0 Some
[S/1]    CL_DEVICE_OPENCL_C_FEATURES      __opencl_c_fp64:0xc00000 __opencl_c_images:0xc00000
[S/1]    CL_DEVICE_TYPE                   CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_DEFAULT
[S/1]    CL_DEVICE_MAX_WORK_ITEM_SIZES    1024 1024 64
[S/1]    CL_DEVICE_MAX_WORK_GROUP_SIZE    1024
[S/1]    CL_DEVICE_WARP_SIZE_NV           32
[S/1]    CL_DEVICE_WAVEFRONT_WIDTH_AMD    <get CL_DEVICE_WAVEFRONT_WIDTH_AMD : error -30>
[S/1]    CL_DEVICE_GLOBAL_MEM_SIZE        8589934592
[S/1]    CL_DEVICE_MEM_BASE_ADDR_ALIGN    4096
[S/1]    CL_DEVICE_SVM_CAPABILITIES       CL_DEVICE_SVM_COARSE_GRAIN_BUFFER
[S/1]    CL_DEVICE_IMAGE2D_MAX_WIDTH      8192
[S/1]    CL_DEVICE_EXTENSIONS             cl_khr_fp64 cl_some_thing",
    );
    assert_eq!(plain, raw);
    assert_eq!(
        raw.groups,
        GroupLimits { items: 1024, sides: [1024, 1024, 64], sub_group_size: 32 }
    );
    assert_eq!((raw.device_type, raw.buffer_alignment), (CL_DEVICE_TYPE_GPU, 512));
    assert!(!lacks(&raw, "__opencl_c_images") && !lacks(&raw, "cl_khr_fp64"));
    assert!(lacks(&raw, "cl_khr_fp16") && raw.svm == CL_DEVICE_SVM_COARSE_GRAIN_BUFFER);
}

#[test]
fn the_manual_names_every_key() {
    for key in keys::names() {
        assert!(include_str!("../../../../docs/gpu.md").contains(&format!("`{key}`")), "{key}");
    }
}
