//! Asks the system's ICD loader for its platforms, as any OpenCL program would.

use std::ffi::{CStr, c_void};
use std::{mem, ptr};

use anyhow::Result;
use gantry_cl_headers::*;
use libloading::Library;

use crate::system::{LOADER, file_of};

type GetPlatformIds = unsafe extern "C" fn(cl_uint, *mut cl_platform_id, *mut cl_uint) -> cl_int;
type GetPlatformInfo =
    unsafe extern "C" fn(cl_platform_id, cl_platform_info, usize, *mut u8, *mut usize) -> cl_int;

pub struct Loader {
    pub path: String,
    /// Their names, in the loader's order.
    pub platforms: Vec<String>,
}

impl Loader {
    pub fn ask() -> Result<Self> {
        // SAFETY: this runs the start-up code of the loader and its drivers, as programs do. It is
        // never unloaded, for a driver may have started threads.
        let library = mem::ManuallyDrop::new(unsafe { Library::new(LOADER) }?);
        // SAFETY: these are the types that the specification gives the two functions.
        let (get_ids, get_info) = unsafe {
            let get_ids = *library.get::<GetPlatformIds>(b"clGetPlatformIDs")?;
            (get_ids, *library.get::<GetPlatformInfo>(b"clGetPlatformInfo")?)
        };
        let mut count = 0;
        // SAFETY: `count` is writable. With no platforms the call fails, and leaves it zero.
        unsafe { get_ids(0, ptr::null_mut(), &mut count) };
        let mut ids = vec![ptr::null_mut(); count as usize];
        // SAFETY: there is room for `count` handles.
        unsafe { get_ids(count, ids.as_mut_ptr(), ptr::null_mut()) };
        let name = |id| {
            let mut name = [0; 1024];
            // SAFETY: the handle is the loader's, and the size is the buffer's.
            unsafe {
                get_info(id, CL_PLATFORM_NAME, name.len(), name.as_mut_ptr(), ptr::null_mut())
            };
            CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned()
        };
        let platforms = ids.into_iter().map(name).collect();
        Ok(Self { path: file_of(get_ids as *const c_void), platforms })
    }
}
