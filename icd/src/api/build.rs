//! Building, compiling and linking programs.

use std::ffi::{CStr, c_char, c_void};
use std::sync::Arc;

use gantry_cl_headers::*;
use gantry_runtime::program::{BuildListener, BuildRequest};
use gantry_runtime::{Context, Device, Program, Result, ensure};

use crate::boundary::{NO_HANDLE, Object, Out, UserData, entry, read_list};

type Notify = Option<unsafe extern "C" fn(cl_program, *mut c_void)>;

/// # Safety
/// The arguments follow the API's contract.
unsafe fn read_request(
    num_devices: cl_uint,
    device_list: *const cl_device_id,
    options: *const c_char,
    pfn_notify: Notify,
    user_data: *mut c_void,
) -> Result<BuildRequest> {
    // SAFETY: passed on from the caller.
    let (devices, options) = unsafe {
        let devices =
            Device::from_handles(read_list(num_devices, device_list, "the list of devices")?)?;
        (devices.into_vec(), if options.is_null() { c"" } else { CStr::from_ptr(options) })
    };
    let is_paired = pfn_notify.is_some() || user_data.is_null();
    ensure!(is_paired, CL_INVALID_VALUE, "there is user data but no callback");
    let data = UserData::new(user_data);
    let listener = pfn_notify.map(|notify| -> BuildListener {
        // SAFETY: the application gave this function for this call.
        Box::new(move |program| unsafe { notify(program.handle(), data.get()) })
    });
    Ok(BuildRequest { devices, options: options.to_string_lossy().into(), listener })
}

/// A reference of the call's own, because the callback may release the application's.
///
/// # Safety
/// `program` follows the API's contract.
unsafe fn hold(program: cl_program) -> Option<Arc<Program>> {
    // SAFETY: passed on from the caller.
    unsafe { Program::recognise(program) }.as_deref().cloned()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clBuildProgram(
    program: cl_program,
    num_devices: cl_uint,
    device_list: *const cl_device_id,
    options: *const c_char,
    pfn_notify: Notify,
    user_data: *mut c_void,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        let _held = hold(program);
        entry("clBuildProgram", program, || {
            let program = Program::from_handle(program)?;
            program.build(read_request(num_devices, device_list, options, pfn_notify, user_data)?)
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCompileProgram(
    program: cl_program,
    num_devices: cl_uint,
    device_list: *const cl_device_id,
    options: *const c_char,
    num_input_headers: cl_uint,
    input_headers: *const cl_program,
    header_include_names: *mut *const c_char,
    pfn_notify: Notify,
    user_data: *mut c_void,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        let _held = hold(program);
        entry("clCompileProgram", program, || {
            let program = Program::from_handle(program)?;
            let request = read_request(num_devices, device_list, options, pfn_notify, user_data)?;
            let headers = read_list(num_input_headers, input_headers, "the list of headers")?;
            let names =
                read_list(num_input_headers, header_include_names, "the list of header names")?;
            ensure!(
                names.iter().all(|name| !name.is_null()),
                CL_INVALID_VALUE,
                "a header's name is null"
            );
            let names = names.iter().map(|&name| CStr::from_ptr(name).to_string_lossy().into());
            program.compile(request, &Vec::from_iter(names.zip(Program::from_handles(headers)?)))
        })
    }
}

/// Unlike other calls that create an object, this gives a program with an error too, for its log.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clLinkProgram(
    context: cl_context,
    num_devices: cl_uint,
    device_list: *const cl_device_id,
    options: *const c_char,
    num_input_programs: cl_uint,
    input_programs: *const cl_program,
    pfn_notify: Notify,
    user_data: *mut c_void,
    errcode_ret: *mut cl_int,
) -> cl_program {
    let mut linked = NO_HANDLE;
    // SAFETY: the API's contract.
    unsafe {
        Out::new(errcode_ret).set(entry("clLinkProgram", context, || {
            let context = Context::from_handle(context)?;
            let request = read_request(num_devices, device_list, options, pfn_notify, user_data)?;
            let inputs = read_list(num_input_programs, input_programs, "the list of programs")?;
            let link = Program::link(&context, request, &Program::from_handles(inputs)?)?;
            linked = link.program().clone().into_handle();
            link.run()
        }));
    }
    linked
}
