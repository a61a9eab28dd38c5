//! Making programs, and asking about them.

use std::ffi::{CStr, c_char, c_void};
use std::sync::Arc;
use std::{ptr, slice};

use gantry_cl_headers::*;
use gantry_runtime::binary::Binary;
use gantry_runtime::program::DeviceBuild;
use gantry_runtime::{Context, Device, Program, Result, bail, ensure};

use crate::boundary::{InfoSink, Object, Out, create, entry, read_list};

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateProgramWithSource(
    context: cl_context,
    count: cl_uint,
    strings: *mut *const c_char,
    lengths: *const usize,
    errcode_ret: *mut cl_int,
) -> cl_program {
    // SAFETY: the API's contract.
    unsafe {
        create("clCreateProgramWithSource", context, errcode_ret, || {
            let context = Context::from_handle(context)?;
            let strings = read_list(count, strings, "the list of strings")?;
            ensure!(!strings.is_empty(), CL_INVALID_VALUE, "there are no strings");
            let read = |(index, &string): (usize, &*const c_char)| {
                ensure!(!string.is_null(), CL_INVALID_VALUE, "string {index} is null");
                Ok(match if lengths.is_null() { 0 } else { *lengths.add(index) } {
                    0 => CStr::from_ptr(string).to_bytes(),
                    length => slice::from_raw_parts(string.cast(), length),
                })
            };
            let strings: Vec<_> = strings.iter().enumerate().map(read).collect::<Result<_>>()?;
            Program::from_source(&context, &strings)
        })
    }
}

/// # Safety
/// `bytes` is null or has `length` bytes that outlive `'a`.
unsafe fn read_bytes<'a>(bytes: *const c_void, length: usize, name: &str) -> Result<&'a [u8]> {
    ensure!(!bytes.is_null() && length > 0, CL_INVALID_VALUE, "{name} is null or empty");
    // SAFETY: passed on from the caller.
    Ok(unsafe { slice::from_raw_parts(bytes.cast(), length) })
}

/// One or more of a context's devices.
///
/// # Safety
/// The arguments follow the API's contract.
unsafe fn read_devices(
    context: &Context,
    count: cl_uint,
    list: *const cl_device_id,
) -> Result<Vec<Arc<Device>>> {
    // SAFETY: passed on from the caller.
    let devices = unsafe { Device::from_handles(read_list(count, list, "the list of devices")?) }?;
    ensure!(!devices.is_empty(), CL_INVALID_VALUE, "the list of devices is empty");
    devices.iter().try_for_each(|device| context.check_device(device))?;
    Ok(devices.into_vec())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateProgramWithIL(
    context: cl_context,
    il: *const c_void,
    length: usize,
    errcode_ret: *mut cl_int,
) -> cl_program {
    // SAFETY: the API's contract.
    unsafe {
        create("clCreateProgramWithIL", context, errcode_ret, || {
            Program::from_il(
                &*Context::from_handle(context)?,
                read_bytes(il, length, "the module")?,
            )
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateProgramWithBinary(
    context: cl_context,
    num_devices: cl_uint,
    device_list: *const cl_device_id,
    lengths: *const usize,
    binaries: *mut *const u8,
    binary_status: *mut cl_int,
    errcode_ret: *mut cl_int,
) -> cl_program {
    // SAFETY: the API's contract.
    unsafe {
        create("clCreateProgramWithBinary", context, errcode_ret, || {
            let context = Context::from_handle(context)?;
            let devices = read_devices(&context, num_devices, device_list)?;
            let lengths = read_list(num_devices, lengths, "the list of lengths")?;
            let binaries = read_list(num_devices, binaries, "the list of binaries")?;
            let load = |(&binary, &length): (&*const u8, &usize)| {
                Binary::from_bytes(read_bytes(binary.cast(), length, "a binary")?).map(Arc::new)
            };
            let loaded: Vec<_> = binaries.iter().zip(lengths).map(load).collect();
            for (index, binary) in loaded.iter().enumerate().filter(|_| !binary_status.is_null()) {
                let status = binary.as_ref().map_or_else(|error| error.code, |_| CL_SUCCESS);
                Out::new(binary_status.add(index)).set(status);
            }
            Program::from_binaries(&context, &devices, loaded.into_iter().collect::<Result<_>>()?)
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateProgramWithBuiltInKernels(
    context: cl_context,
    num_devices: cl_uint,
    device_list: *const cl_device_id,
    _kernel_names: *const c_char,
    errcode_ret: *mut cl_int,
) -> cl_program {
    // SAFETY: the API's contract.
    unsafe {
        create::<Program>("clCreateProgramWithBuiltInKernels", context, errcode_ret, || {
            read_devices(&*Context::from_handle(context)?, num_devices, device_list)?;
            bail!(CL_INVALID_VALUE, "the device has no built-in kernels")
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clRetainProgram(program: cl_program) -> cl_int {
    // SAFETY: the API's contract.
    unsafe { entry("clRetainProgram", program, || Program::retain(program)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clReleaseProgram(program: cl_program) -> cl_int {
    // SAFETY: the API's contract.
    unsafe { entry("clReleaseProgram", program, || Program::release(program)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clSetProgramReleaseCallback(
    program: cl_program,
    _pfn_notify: Option<unsafe extern "C" fn(cl_program, *mut c_void)>,
    _user_data: *mut c_void,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clSetProgramReleaseCallback", program, || {
            Program::from_handle(program)?;
            bail!(
                CL_INVALID_OPERATION,
                "program-scope variables have no destructors on this device"
            )
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clSetProgramSpecializationConstant(
    program: cl_program,
    spec_id: cl_uint,
    spec_size: usize,
    spec_value: *const c_void,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clSetProgramSpecializationConstant", program, || {
            let program = Program::from_handle(program)?;
            let size = program.constant_size(spec_id)?;
            ensure!(
                spec_size == size,
                CL_INVALID_VALUE,
                "specialisation constant {spec_id} has {size} bytes, not {spec_size}"
            );
            program.set_constant(spec_id, read_bytes(spec_value, size, "the value")?)
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetProgramInfo(
    program: cl_program,
    param_name: cl_program_info,
    param_value_size: usize,
    param_value: *mut c_void,
    param_value_size_ret: *mut usize,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clGetProgramInfo", program, || {
            let program = Program::from_handle(program)?;
            if param_name == CL_PROGRAM_BINARIES {
                let size = copy_binaries(&program, param_value_size, param_value.cast())?;
                Out::new(param_value_size_ret).set(size);
                return Ok(());
            }
            let out = InfoSink::new(param_value_size, param_value, param_value_size_ret);
            program_info(&program, param_name, out)
        })
    }
}

/// The one query whose value is an input: a place for each device's binary, or null to skip it.
/// Gives the size of that list.
///
/// # Safety
/// `places` is null or has `capacity` bytes, and each place has room for its binary.
unsafe fn copy_binaries(
    program: &Program,
    capacity: usize,
    places: *const *mut u8,
) -> Result<usize> {
    let size = program.devices().len() * size_of::<*mut u8>();
    if places.is_null() {
        return Ok(size);
    }
    ensure!(
        size <= capacity,
        CL_INVALID_VALUE,
        "the list of places needs {size} bytes, not {capacity}"
    );
    for (index, build) in program.builds().iter().enumerate() {
        // SAFETY: `places` has an entry for each device.
        let place = unsafe { places.add(index).read_unaligned() };
        if let Some(bytes) = build.binary().filter(|_| !place.is_null()).map(|it| it.to_bytes()) {
            // SAFETY: passed on from the caller.
            unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), place, bytes.len()) };
        }
    }
    Ok(size)
}

fn program_info(program: &Arc<Program>, name: cl_program_info, out: InfoSink) -> Result<()> {
    let binary_size = |build: &DeviceBuild| build.binary().map_or(0, |binary| binary.size());
    match name {
        CL_PROGRAM_REFERENCE_COUNT => out.put::<cl_uint>(program.reference_count()),
        CL_PROGRAM_CONTEXT => out.put::<cl_context>(program.context().handle()),
        CL_PROGRAM_NUM_DEVICES => out.put::<cl_uint>(program.devices().len() as _),
        CL_PROGRAM_DEVICES => out.put_slice::<cl_device_id>(&Vec::from_iter(
            program.devices().iter().map(Device::handle),
        )),
        CL_PROGRAM_SOURCE => out.put_str(program.source()),
        CL_PROGRAM_IL => out.put_slice::<u8>(program.il()),
        CL_PROGRAM_BINARY_SIZES => {
            out.put_slice::<usize>(&Vec::from_iter(program.builds().iter().map(binary_size)))
        }
        CL_PROGRAM_NUM_KERNELS => out.put::<usize>(program.kernel_names()?.len()),
        CL_PROGRAM_KERNEL_NAMES => out.put_str(program.kernel_names()?.join(";")),
        CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => {
            program.check_built()?;
            out.put_bool(false)
        }
        _ => bail!(CL_INVALID_VALUE, "{name:#x} is not a program query"),
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetProgramBuildInfo(
    program: cl_program,
    device: cl_device_id,
    param_name: cl_program_build_info,
    param_value_size: usize,
    param_value: *mut c_void,
    param_value_size_ret: *mut usize,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clGetProgramBuildInfo", program, || {
            let (program, device) = (Program::from_handle(program)?, Device::from_handle(device)?);
            let build = program.build_for(&device)?;
            let out = InfoSink::new(param_value_size, param_value, param_value_size_ret);
            build_info(&build, param_name, out)
        })
    }
}

fn build_info(build: &DeviceBuild, name: cl_program_build_info, out: InfoSink) -> Result<()> {
    match name {
        CL_PROGRAM_BUILD_STATUS => out.put::<cl_build_status>(build.status as _),
        CL_PROGRAM_BUILD_OPTIONS => out.put_str(&*build.options),
        CL_PROGRAM_BUILD_LOG => out.put_str(build.log()),
        CL_PROGRAM_BINARY_TYPE => out.put::<cl_program_binary_type>(
            build.binary().map_or(CL_PROGRAM_BINARY_TYPE_NONE, |it| it.binary_type() as _),
        ),
        CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => out.put::<usize>(
            build.executable().map_or(0, |it| it.linked().global_variable_bytes() as _),
        ),
        _ => bail!(CL_INVALID_VALUE, "{name:#x} is not a build query"),
    }
}
