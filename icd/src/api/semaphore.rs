//! Semaphores (`cl_khr_semaphore`).

use std::ffi::c_void;
use std::sync::Arc;
use std::{ptr, slice};

use gantry_cl_headers::*;
use gantry_runtime::semaphore::{Signal, Wait};
use gantry_runtime::{Context, Device, Result, Semaphore, bail, ensure};

use crate::boundary::{Handle, InfoSink, Object, Submission, create, entry, read_list, terminated};

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateSemaphoreWithPropertiesKHR(
    context: cl_context,
    properties: *const cl_semaphore_properties_khr,
    errcode_ret: *mut cl_int,
) -> cl_semaphore_khr {
    // SAFETY: the API's contract.
    unsafe {
        create("clCreateSemaphoreWithPropertiesKHR", context, errcode_ret, || {
            let context = Context::from_handle(context)?;
            ensure!(!properties.is_null(), CL_INVALID_VALUE, "the list of properties is null");
            let (device, list) = read_properties(properties)?;
            let device = device.map(|device| Device::from_handle(device)).transpose()?;
            Semaphore::new(&context, device.as_deref(), list)
        })
    }
}

/// Gives the device, if one is named, and the whole list. Unlike others, this kind of list has a
/// value that is itself a list.
unsafe fn read_properties(
    list: *const cl_semaphore_properties_khr,
) -> Result<(Option<Handle>, Vec<cl_semaphore_properties_khr>)> {
    let (mut has_type, mut device, mut length) = (false, None, 0);
    // SAFETY: by the API's contract each name has its value, and the list ends with a zero.
    unsafe {
        while *list.add(length) != 0 {
            let (name, value) = (*list.add(length), list.add(length + 1));
            if name == CL_SEMAPHORE_TYPE_KHR.into() && !has_type {
                has_type = *value == CL_SEMAPHORE_TYPE_BINARY_KHR.into();
                ensure!(has_type, CL_INVALID_PROPERTY, "{} is not a type of semaphore", *value);
                length += 2;
            } else if name == CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR.into() && device.is_none() {
                let &[handle] = terminated(value, 1) else {
                    bail!(CL_INVALID_DEVICE, "a semaphore is for exactly one device");
                };
                device = Some(ptr::with_exposed_provenance_mut(handle as usize));
                length += 3;
            } else {
                bail!(CL_INVALID_PROPERTY, "property {name:#x} is unknown or given twice");
            }
        }
        ensure!(has_type, CL_INVALID_VALUE, "a semaphore needs CL_SEMAPHORE_TYPE_KHR");
        Ok((device, slice::from_raw_parts(list, length + 1).to_vec()))
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clRetainSemaphoreKHR(semaphore: cl_semaphore_khr) -> cl_int {
    // SAFETY: the API's contract.
    unsafe { entry("clRetainSemaphoreKHR", semaphore, || Semaphore::retain(semaphore)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clReleaseSemaphoreKHR(semaphore: cl_semaphore_khr) -> cl_int {
    // SAFETY: the API's contract.
    unsafe { entry("clReleaseSemaphoreKHR", semaphore, || Semaphore::release(semaphore)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetSemaphoreInfoKHR(
    semaphore: cl_semaphore_khr,
    param_name: cl_semaphore_info_khr,
    param_value_size: usize,
    param_value: *mut c_void,
    param_value_size_ret: *mut usize,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clGetSemaphoreInfoKHR", semaphore, || {
            let out = InfoSink::new(param_value_size, param_value, param_value_size_ret);
            semaphore_info(&*Semaphore::from_handle(semaphore)?, param_name, out)
        })
    }
}

fn semaphore_info(
    semaphore: &Arc<Semaphore>,
    name: cl_semaphore_info_khr,
    out: InfoSink,
) -> Result<()> {
    match name {
        CL_SEMAPHORE_CONTEXT_KHR => out.put::<cl_context>(semaphore.context().handle()),
        CL_SEMAPHORE_REFERENCE_COUNT_KHR => out.put::<cl_uint>(semaphore.reference_count()),
        CL_SEMAPHORE_PROPERTIES_KHR => {
            out.put_slice::<cl_semaphore_properties_khr>(semaphore.properties())
        }
        CL_SEMAPHORE_TYPE_KHR => out.put::<cl_semaphore_type_khr>(CL_SEMAPHORE_TYPE_BINARY_KHR),
        CL_SEMAPHORE_PAYLOAD_KHR => {
            out.put::<cl_semaphore_payload_khr>(semaphore.is_signalled().into())
        }
        CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR => out.put::<cl_device_id>(semaphore.device().handle()),
        _ => bail!(CL_INVALID_VALUE, "{name:#x} is not a semaphore query"),
    }
}

unsafe fn read_semaphores(
    submission: &Submission,
    count: cl_uint,
    handles: *const cl_semaphore_khr,
) -> Result<Vec<Arc<Semaphore>>> {
    ensure!(count > 0, CL_INVALID_VALUE, "no semaphores are listed");
    ensure!(!handles.is_null(), CL_INVALID_SEMAPHORE_KHR, "the list of semaphores is null");
    // SAFETY: the API's contract.
    let semaphores =
        unsafe { Semaphore::from_handles(read_list(count, handles, "the list of semaphores")?) }?;
    semaphores.iter().try_for_each(|semaphore| semaphore.check_queue(&submission.queue))?;
    submission.check_none_failed()?;
    Ok(semaphores.into_vec())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueWaitSemaphoresKHR(
    queue: cl_command_queue,
    num_semaphores: cl_uint,
    semaphores: *const cl_semaphore_khr,
    _payloads: *const cl_semaphore_payload_khr,
    num_events: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clEnqueueWaitSemaphoresKHR", queue, || {
            let submission = Submission::new(queue, num_events, wait_list, event)?;
            let semaphores = read_semaphores(&submission, num_semaphores, semaphores)?;
            let wait = Wait { queue: Arc::clone(&submission.queue), semaphores };
            submission.enqueue(CL_COMMAND_SEMAPHORE_WAIT_KHR, wait)
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueSignalSemaphoresKHR(
    queue: cl_command_queue,
    num_semaphores: cl_uint,
    semaphores: *const cl_semaphore_khr,
    _payloads: *const cl_semaphore_payload_khr,
    num_events: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clEnqueueSignalSemaphoresKHR", queue, || {
            let submission = Submission::new(queue, num_events, wait_list, event)?;
            let signal = Signal(read_semaphores(&submission, num_semaphores, semaphores)?);
            submission.enqueue(CL_COMMAND_SEMAPHORE_SIGNAL_KHR, signal)
        })
    }
}

/// This belongs to `cl_khr_external_semaphore`, but programs look it up along with the rest.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetSemaphoreHandleForTypeKHR(
    semaphore: cl_semaphore_khr,
    _device: cl_device_id,
    handle_type: cl_uint,
    _size: usize,
    _handle: *mut c_void,
    _size_ret: *mut usize,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clGetSemaphoreHandleForTypeKHR", semaphore, || {
            Semaphore::from_handle(semaphore)?;
            bail!(CL_INVALID_VALUE, "a semaphore cannot be exported as type {handle_type:#x}")
        })
    }
}
