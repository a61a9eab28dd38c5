//! How loaders (`cl_khr_icd`) and applications find entry points by name.

use std::ffi::{CStr, c_char, c_void};
use std::ptr;

use gantry_cl_headers::*;
use gantry_runtime::Platform;

use super::platform::clGetPlatformIDs;
use crate::boundary::{NO_HANDLE, Object, entry, set_dispatch_data};
use crate::dispatch;

/// Null if `name` is, or if `find` does not know it.
unsafe fn look_up(name: *const c_char, find: fn(&[u8]) -> Option<*mut c_void>) -> *mut c_void {
    // SAFETY: by the API's contract, a name that is not null ends with a NUL.
    let name = (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) });
    name.and_then(|name| find(name.to_bytes())).unwrap_or(ptr::null_mut())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetExtensionFunctionAddress(name: *const c_char) -> *mut c_void {
    // SAFETY: the API's contract.
    unsafe { look_up(name, dispatch::extension_function) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetExtensionFunctionAddressForPlatform(
    platform: cl_platform_id,
    name: *const c_char,
) -> *mut c_void {
    // SAFETY: the API's contract.
    unsafe {
        Platform::recognise(platform)
            .map_or(ptr::null_mut(), |_| clGetExtensionFunctionAddress(name))
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clIcdGetPlatformIDsKHR(
    num_entries: cl_uint,
    platforms: *mut cl_platform_id,
    num_platforms: *mut cl_uint,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe { clGetPlatformIDs(num_entries, platforms, num_platforms) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clIcdGetFunctionAddressForPlatformKHR(
    platform: cl_platform_id,
    name: *const c_char,
) -> *mut c_void {
    // SAFETY: the API's contract.
    unsafe {
        Platform::recognise(platform)
            .map_or(ptr::null_mut(), |_| look_up(name, dispatch::table_function))
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clIcdSetPlatformDispatchDataKHR(
    platform: cl_platform_id,
    dispatch_data: *mut c_void,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clIcdSetPlatformDispatchDataKHR", NO_HANDLE, || {
            let platform = Platform::from_handle(platform)?;
            set_dispatch_data(dispatch_data);
            // These two may have been handed out already; taking a handle stamps the object again.
            platform.handle();
            platform.device().handle();
            Ok(())
        })
    }
}
