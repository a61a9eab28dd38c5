//! Contexts.

use std::ffi::{CString, c_char, c_void};
use std::ptr;
use std::sync::Arc;

use gantry_cl_headers::*;
use gantry_runtime::device::features::{self, Version};
use gantry_runtime::schedule::ErrorListener;
use gantry_runtime::{Context, Device, Platform, Result, bail, ensure};

use crate::boundary::{
    InfoSink, NO_HANDLE, Object, Properties, UserData, create, entry, quieten_panics, read_list,
    required,
};

type Notify = Option<unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void)>;

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateContext(
    properties: *const cl_context_properties,
    num_devices: cl_uint,
    devices: *const cl_device_id,
    pfn_notify: Notify,
    user_data: *mut c_void,
    errcode_ret: *mut cl_int,
) -> cl_context {
    // SAFETY: the API's contract.
    unsafe {
        create("clCreateContext", NO_HANDLE, errcode_ret, || {
            let properties = read_properties(properties)?;
            let listener = listener(pfn_notify, UserData::new(user_data))?;
            let devices =
                Device::from_handles(read_list(num_devices, devices, "the list of devices")?)?;
            ensure!(!devices.is_empty(), CL_INVALID_VALUE, "a context needs a device");
            Ok(new_context(&devices, properties, listener))
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateContextFromType(
    properties: *const cl_context_properties,
    device_type: cl_device_type,
    pfn_notify: Notify,
    user_data: *mut c_void,
    errcode_ret: *mut cl_int,
) -> cl_context {
    // SAFETY: the API's contract.
    unsafe {
        create("clCreateContextFromType", NO_HANDLE, errcode_ret, || {
            let properties = read_properties(properties)?;
            let listener = listener(pfn_notify, UserData::new(user_data))?;
            let device = Platform::get().device_of_type(device_type)?;
            Ok(new_context(std::slice::from_ref(device), properties, listener))
        })
    }
}

fn new_context(
    devices: &[Arc<Device>],
    properties: Vec<cl_context_properties>,
    listener: Option<ErrorListener>,
) -> Arc<Context> {
    // All that is intricate enough to panic needs a context.
    quieten_panics();
    Context::new(devices, properties, listener)
}

unsafe fn read_properties(
    list: *const cl_context_properties,
) -> Result<Vec<cl_context_properties>> {
    let known = [CL_CONTEXT_PLATFORM, CL_CONTEXT_INTEROP_USER_SYNC];
    // SAFETY: the API's contract.
    let properties = unsafe { Properties::read(list, &known, CL_INVALID_PROPERTY) }?;
    if let Some(platform) = properties.get(CL_CONTEXT_PLATFORM) {
        let ours = platform as usize == Platform::get().handle().addr();
        ensure!(ours, CL_INVALID_PLATFORM, "{platform:#x} is not Gantry's platform");
    }
    if let Some(sync) = properties.get(CL_CONTEXT_INTEROP_USER_SYNC) {
        ensure!(
            matches!(sync, 0 | 1),
            CL_INVALID_PROPERTY,
            "{sync} is neither CL_TRUE nor CL_FALSE"
        );
    }
    Ok(properties.into_list())
}

unsafe fn listener(notify: Notify, data: UserData) -> Result<Option<ErrorListener>> {
    let Some(notify) = notify else {
        ensure!(data.get().is_null(), CL_INVALID_VALUE, "there is user data but no callback");
        return Ok(None);
    };
    Ok(Some(Box::new(move |message| {
        let message = CString::new(message.replace('\0', "\\0")).unwrap_or_default();
        // SAFETY: the API's contract keeps the callback valid for as long as the context.
        unsafe { notify(message.as_ptr(), ptr::null(), 0, data.get()) }
    })))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clRetainContext(context: cl_context) -> cl_int {
    // SAFETY: the API's contract.
    unsafe { entry("clRetainContext", context, || Context::retain(context)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clReleaseContext(context: cl_context) -> cl_int {
    // SAFETY: the API's contract.
    unsafe { entry("clReleaseContext", context, || Context::release(context)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetContextInfo(
    context: cl_context,
    param_name: cl_context_info,
    param_value_size: usize,
    param_value: *mut c_void,
    param_value_size_ret: *mut usize,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clGetContextInfo", context, || {
            let out = InfoSink::new(param_value_size, param_value, param_value_size_ret);
            context_info(&*Context::from_handle(context)?, param_name, out)
        })
    }
}

fn context_info(context: &Arc<Context>, name: cl_context_info, out: InfoSink) -> Result<()> {
    let devices = context.devices().iter().map(Device::handle);
    match name {
        CL_CONTEXT_REFERENCE_COUNT => out.put::<cl_uint>(context.reference_count()),
        CL_CONTEXT_NUM_DEVICES => out.put::<cl_uint>(devices.len() as _),
        CL_CONTEXT_DEVICES => out.put_slice::<cl_device_id>(&devices.collect::<Vec<_>>()),
        CL_CONTEXT_PROPERTIES => out.put_slice::<cl_context_properties>(context.properties()),
        _ => bail!(CL_INVALID_VALUE, "{name:#x} is not a context query"),
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clSetContextDestructorCallback(
    context: cl_context,
    pfn_notify: Option<unsafe extern "C" fn(cl_context, *mut c_void)>,
    user_data: *mut c_void,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clSetContextDestructorCallback", context, || {
            features::require_version(Version(3, 0))?;
            let object = Context::from_handle(context)?;
            let notify = required(pfn_notify, "the callback")?;
            let (handle, data) = (UserData::new(context), UserData::new(user_data));
            object.destructors.push(move || notify(handle.get(), data.get()));
            Ok(())
        })
    }
}
