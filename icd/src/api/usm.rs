//! Unified shared memory (`cl_intel_unified_shared_memory`). All three kinds are host memory.

use std::ffi::c_void;
use std::sync::Arc;

use gantry_cl_headers::*;
use gantry_runtime::memory::svm::Unified;
use gantry_runtime::schedule::Nothing;
use gantry_runtime::{Context, Device, Result, bail, ensure};

use super::memory::check_migration_flags;
use super::svm;
use crate::boundary::{
    InfoSink, NO_HANDLE, Object, Properties, Submission, entry, entry_with_value, handle_or_null,
};

unsafe fn allocate(
    context: cl_context,
    kind: cl_unified_shared_memory_type_intel,
    device: cl_device_id,
    properties: *const cl_mem_properties_intel,
    size: usize,
    alignment: cl_uint,
) -> Result<*mut c_void> {
    // SAFETY: the API's contract.
    unsafe {
        let context = Context::from_handle(context)?;
        let is_named = kind == CL_MEM_TYPE_DEVICE_INTEL || !device.is_null();
        let device = is_named.then(|| Device::from_handle(device)).transpose()?;
        let device = device.as_deref().cloned();
        device.iter().try_for_each(|device| context.check_device(device))?;
        let properties =
            Properties::read(properties, &[CL_MEM_ALLOC_FLAGS_INTEL], CL_INVALID_PROPERTY)?;
        let unified =
            Unified { kind, device, flags: properties.get(CL_MEM_ALLOC_FLAGS_INTEL).unwrap_or(0) };
        Ok(context.svm.allocate_unified(unified, size, alignment as usize)?.cast())
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clHostMemAllocINTEL(
    context: cl_context,
    properties: *const cl_mem_properties_intel,
    size: usize,
    alignment: cl_uint,
    errcode_ret: *mut cl_int,
) -> *mut c_void {
    // SAFETY: the API's contract.
    unsafe {
        entry_with_value("clHostMemAllocINTEL", context, errcode_ret, || {
            allocate(context, CL_MEM_TYPE_HOST_INTEL, NO_HANDLE, properties, size, alignment)
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clDeviceMemAllocINTEL(
    context: cl_context,
    device: cl_device_id,
    properties: *const cl_mem_properties_intel,
    size: usize,
    alignment: cl_uint,
    errcode_ret: *mut cl_int,
) -> *mut c_void {
    // SAFETY: the API's contract.
    unsafe {
        entry_with_value("clDeviceMemAllocINTEL", context, errcode_ret, || {
            allocate(context, CL_MEM_TYPE_DEVICE_INTEL, device, properties, size, alignment)
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clSharedMemAllocINTEL(
    context: cl_context,
    device: cl_device_id,
    properties: *const cl_mem_properties_intel,
    size: usize,
    alignment: cl_uint,
    errcode_ret: *mut cl_int,
) -> *mut c_void {
    // SAFETY: the API's contract.
    unsafe {
        entry_with_value("clSharedMemAllocINTEL", context, errcode_ret, || {
            allocate(context, CL_MEM_TYPE_SHARED_INTEL, device, properties, size, alignment)
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clMemFreeINTEL(context: cl_context, pointer: *mut c_void) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clMemFreeINTEL", context, || Context::from_handle(context)?.svm.free(pointer.addr()))
    }
}

/// A kernel can reach the allocation through any pointer, so every command is waited for.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clMemBlockingFreeINTEL(
    context: cl_context,
    pointer: *mut c_void,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clMemBlockingFreeINTEL", context, || {
            let context = Context::from_handle(context)?;
            context.queues.finish_all()?;
            context.svm.free(pointer.addr())
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetMemAllocInfoINTEL(
    context: cl_context,
    pointer: *const c_void,
    param_name: cl_mem_info_intel,
    param_value_size: usize,
    param_value: *mut c_void,
    param_value_size_ret: *mut usize,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clGetMemAllocInfoINTEL", context, || {
            let out = InfoSink::new(param_value_size, param_value, param_value_size_ret);
            allocation_info(&*Context::from_handle(context)?, pointer, param_name, out)
        })
    }
}

fn allocation_info(
    context: &Arc<Context>,
    pointer: *const c_void,
    name: cl_mem_info_intel,
    out: InfoSink,
) -> Result<()> {
    let (addresses, unified) = match context.svm.find(pointer.cast()) {
        Some((addresses, Some(unified))) => (addresses, unified),
        _ => (0..0, Unified { kind: CL_MEM_TYPE_UNKNOWN_INTEL, device: None, flags: 0 }),
    };
    match name {
        CL_MEM_ALLOC_TYPE_INTEL => out.put::<cl_unified_shared_memory_type_intel>(unified.kind),
        CL_MEM_ALLOC_BASE_PTR_INTEL => out.put::<*const c_void>(pointer.with_addr(addresses.start)),
        CL_MEM_ALLOC_SIZE_INTEL => out.put::<usize>(addresses.len()),
        CL_MEM_ALLOC_DEVICE_INTEL => {
            out.put::<cl_device_id>(handle_or_null(unified.device.as_ref()))
        }
        _ if CL_MEM_ALLOC_FLAGS_INTEL == name.into() => {
            out.put::<cl_mem_alloc_flags_intel>(unified.flags)
        }
        _ => bail!(CL_INVALID_VALUE, "{name:#x} is not an allocation query"),
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueMemFillINTEL(
    queue: cl_command_queue,
    pointer: *mut c_void,
    pattern: *const c_void,
    pattern_size: usize,
    size: usize,
    num_events: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clEnqueueMemFillINTEL", queue, || {
            let submission = Submission::new(queue, num_events, wait_list, event)?;
            submission
                .enqueue(CL_COMMAND_MEMFILL_INTEL, svm::fill(pointer, pattern, pattern_size, size)?)
        })
    }
}

/// The older form of a fill.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueMemsetINTEL(
    queue: cl_command_queue,
    pointer: *mut c_void,
    value: cl_int,
    size: usize,
    num_events: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    let pattern = [value as u8];
    // SAFETY: the API's contract, and the pattern has one byte.
    unsafe {
        clEnqueueMemFillINTEL(
            queue,
            pointer,
            pattern.as_ptr().cast(),
            1,
            size,
            num_events,
            wait_list,
            event,
        )
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueMemcpyINTEL(
    queue: cl_command_queue,
    blocking: cl_bool,
    destination: *mut c_void,
    source: *const c_void,
    size: usize,
    num_events: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clEnqueueMemcpyINTEL", queue, || {
            let submission =
                Submission::new(queue, num_events, wait_list, event)?.blocking(blocking);
            submission.enqueue(CL_COMMAND_MEMCPY_INTEL, svm::copy(source, destination, size)?)
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueMigrateMemINTEL(
    queue: cl_command_queue,
    pointer: *const c_void,
    size: usize,
    flags: cl_mem_migration_flags,
    num_events: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clEnqueueMigrateMemINTEL", queue, || {
            let submission = Submission::new(queue, num_events, wait_list, event)?;
            svm::check_range(submission.context(), pointer, size)?;
            check_migration_flags(flags)?;
            submission.enqueue(CL_COMMAND_MIGRATEMEM_INTEL, Nothing)
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueMemAdviseINTEL(
    queue: cl_command_queue,
    pointer: *const c_void,
    size: usize,
    advice: cl_mem_advice_intel,
    num_events: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clEnqueueMemAdviseINTEL", queue, || {
            let submission = Submission::new(queue, num_events, wait_list, event)?;
            svm::check_range(submission.context(), pointer, size)?;
            ensure!(advice == 0, CL_INVALID_VALUE, "the device knows no advice {advice}");
            submission.enqueue(CL_COMMAND_MEMADVISE_INTEL, Nothing)
        })
    }
}
