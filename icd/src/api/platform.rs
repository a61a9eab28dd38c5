//! The platform.

use std::ffi::c_void;
use std::sync::Arc;

use gantry_cl_headers::*;
use gantry_runtime::device::{features, identity};
use gantry_runtime::{Platform, Result, bail, ensure, os};

use crate::boundary::{Handle, InfoSink, NO_HANDLE, Object, Out, entry};

/// A null platform means ours.
///
/// # Safety
/// `handle` follows the API's contract.
pub unsafe fn platform_or_default(handle: cl_platform_id) -> Result<&'static Arc<Platform>> {
    if !handle.is_null() {
        // SAFETY: passed on from the caller.
        unsafe { Platform::from_handle(handle) }?;
    }
    Ok(Platform::get())
}

/// Answers a request for a list of platforms or devices, which has one at most.
pub fn list_one(
    capacity: cl_uint,
    list: Out<Handle>,
    count: Out<cl_uint>,
    find: impl FnOnce() -> Result<Handle>,
) -> Result<()> {
    ensure!(list.is_wanted() || count.is_wanted(), CL_INVALID_VALUE, "both results are null");
    ensure!(capacity > 0 || !list.is_wanted(), CL_INVALID_VALUE, "the list has room for none");
    count.set(0);
    list.set(find()?);
    count.set(1);
    Ok(())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetPlatformIDs(
    num_entries: cl_uint,
    platforms: *mut cl_platform_id,
    num_platforms: *mut cl_uint,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clGetPlatformIDs", NO_HANDLE, || {
            let find = || Ok(Platform::get().handle());
            list_one(num_entries, Out::new(platforms), Out::new(num_platforms), find)
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetPlatformInfo(
    platform: cl_platform_id,
    param_name: cl_platform_info,
    param_value_size: usize,
    param_value: *mut c_void,
    param_value_size_ret: *mut usize,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clGetPlatformInfo", NO_HANDLE, || {
            platform_or_default(platform)?;
            platform_info(
                param_name,
                InfoSink::new(param_value_size, param_value, param_value_size_ret),
            )
        })
    }
}

fn platform_info(name: cl_platform_info, out: InfoSink) -> Result<()> {
    let extensions = features::extensions();
    match name {
        CL_PLATFORM_PROFILE => out.put_str("FULL_PROFILE"),
        CL_PLATFORM_VERSION => out.put_str(version_text()),
        CL_PLATFORM_NUMERIC_VERSION => out.put::<cl_version>(features::opencl().packed()),
        CL_PLATFORM_NAME => out.put_str("Gantry"),
        CL_PLATFORM_VENDOR => out.put_str(identity::VENDOR),
        CL_PLATFORM_EXTENSIONS => put_names(out, extensions),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => put_versioned(out, extensions),
        CL_PLATFORM_HOST_TIMER_RESOLUTION => out.put::<cl_ulong>(os::clock_resolution()),
        CL_PLATFORM_SEMAPHORE_TYPES_KHR => {
            out.put::<cl_semaphore_type_khr>(CL_SEMAPHORE_TYPE_BINARY_KHR)
        }
        CL_PLATFORM_ICD_SUFFIX_KHR => out.put_str("GANTRY"),
        _ => bail!(CL_INVALID_VALUE, "{name:#x} is not a platform query"),
    }
}

pub fn version_text() -> String {
    format!("OpenCL {} Gantry {}", features::opencl(), identity::RELEASE)
}

pub fn put_names<'a>(
    out: InfoSink,
    items: impl Iterator<Item = (&'a str, cl_version)>,
) -> Result<()> {
    out.put_str(items.map(|(name, _)| name).collect::<Vec<_>>().join(" "))
}

pub fn put_versioned<'a>(
    out: InfoSink,
    items: impl Iterator<Item = (&'a str, cl_version)>,
) -> Result<()> {
    let record = |(text, version): (&str, cl_version)| {
        let mut name = [0; CL_NAME_VERSION_MAX_NAME_SIZE];
        name[..text.len()].copy_from_slice(text.as_bytes());
        cl_name_version { version, name }
    };
    out.put_slice::<cl_name_version>(&items.map(record).collect::<Vec<_>>())
}

/// A hint, and the compiler holds nothing between builds that would be worth giving back.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clUnloadPlatformCompiler(platform: cl_platform_id) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clUnloadPlatformCompiler", NO_HANDLE, || Platform::from_handle(platform).map(drop))
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clUnloadCompiler() -> cl_int {
    CL_SUCCESS
}
