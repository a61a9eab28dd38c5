//! The commands that run kernels.

use std::ffi::c_void;
use std::{array, ptr};

use gantry_cl_headers::*;
use gantry_runtime::launch::RangeRequest;
use gantry_runtime::schedule::{HostCall, Nothing};
use gantry_runtime::storage::{Allocation, ledger};
use gantry_runtime::{Kernel, Queue, Result, ensure};

use crate::boundary::{Object, Submission, entry, read_list, required};

/// A null global size stands for an empty launch.
///
/// # Safety
/// The arguments follow the API's contract.
pub unsafe fn read_range(
    dimensions: cl_uint,
    offset: *const usize,
    global: *const usize,
    local: *const usize,
) -> Result<RangeRequest> {
    ensure!(
        (1..=3).contains(&dimensions),
        CL_INVALID_WORK_DIMENSION,
        "a launch has 1 to 3 dimensions, not {dimensions}"
    );
    let read = |sizes: *const usize, unused: u64| {
        // SAFETY: by the API's contract, an array that is not null has `dimensions` items.
        let item = |d| unsafe { *sizes.add(d) } as u64;
        let padded = |d| if d < dimensions as usize { item(d) } else { unused };
        (!sizes.is_null()).then(|| array::from_fn(padded))
    };
    Ok(RangeRequest {
        dimensions,
        offset: read(offset, 0).unwrap_or([0; 3]),
        global: read(global, 1).unwrap_or([0; 3]),
        local: read(local, 1),
    })
}

fn enqueue_launch(
    submission: Submission,
    kind: cl_command_type,
    kernel: &Kernel,
    range: &RangeRequest,
) -> Result<()> {
    match kernel.launch(&submission.queue, range)? {
        Some(launch) => submission.enqueue(kind, launch),
        None => submission.enqueue(kind, Nothing),
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueNDRangeKernel(
    queue: cl_command_queue,
    kernel: cl_kernel,
    work_dim: cl_uint,
    global_offset: *const usize,
    global_size: *const usize,
    local_size: *const usize,
    num_events: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clEnqueueNDRangeKernel", queue, || {
            let submission = Submission::new(queue, num_events, wait_list, event)?;
            let kernel = Kernel::from_handle(kernel)?;
            let range = read_range(work_dim, global_offset, global_size, local_size)?;
            enqueue_launch(submission, CL_COMMAND_NDRANGE_KERNEL, &kernel, &range)
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueTask(
    queue: cl_command_queue,
    kernel: cl_kernel,
    num_events: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clEnqueueTask", queue, || {
            let submission = Submission::new(queue, num_events, wait_list, event)?;
            enqueue_launch(
                submission,
                CL_COMMAND_TASK,
                &*Kernel::from_handle(kernel)?,
                &RangeRequest::TASK,
            )
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetKernelSuggestedLocalWorkSize(
    queue: cl_command_queue,
    kernel: cl_kernel,
    work_dim: cl_uint,
    global_offset: *const usize,
    global_size: *const usize,
    suggested: *mut usize,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clGetKernelSuggestedLocalWorkSize", queue, || {
            let (queue, kernel) = (Queue::from_handle(queue)?, Kernel::from_handle(kernel)?);
            let range = read_range(work_dim, global_offset, global_size, ptr::null())?;
            let local = kernel.suggest_local_size(&queue, &range)?.map(|size| size as usize);
            ensure!(!suggested.is_null(), CL_INVALID_VALUE, "the place for the local size is null");
            suggested.copy_from_nonoverlapping(local.as_ptr(), work_dim as usize);
            Ok(())
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueNativeKernel(
    queue: cl_command_queue,
    user_func: Option<unsafe extern "C" fn(*mut c_void)>,
    args: *mut c_void,
    args_size: usize,
    num_buffers: cl_uint,
    buffers: *const cl_mem,
    buffer_places: *mut *const c_void,
    num_events: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clEnqueueNativeKernel", queue, || {
            let submission = Submission::new(queue, num_events, wait_list, event)?;
            let function = required(user_func, "the function")?;
            ensure!(
                args.is_null() == (args_size == 0),
                CL_INVALID_VALUE,
                "the arguments at {args:p} cannot have {args_size} bytes"
            );
            let buffers = read_list(num_buffers, buffers, "the list of buffers")?;
            let places = read_list(num_buffers, buffer_places, "the list of places for buffers")?;
            let block = Allocation::new(args_size)?;
            block.as_ptr().copy_from_nonoverlapping(args.cast(), args_size);
            submission.enqueue_made(CL_COMMAND_NATIVE_KERNEL, |operands| {
                let mut held = Vec::new();
                for (&buffer, place) in buffers.iter().zip(places) {
                    let offset = place.addr().wrapping_sub(args.addr());
                    let inside = offset.saturating_add(size_of::<cl_mem>()) <= args_size;
                    ensure!(
                        inside,
                        CL_INVALID_VALUE,
                        "the place {place:p} is not within the arguments"
                    );
                    let buffer = operands.buffer(buffer)?;
                    block.as_ptr().add(offset).cast::<*mut u8>().write_unaligned(buffer.as_ptr());
                    held.push((*buffer).clone());
                }
                let call = move || {
                    held.iter().for_each(|buffer| buffer.clear_if_new());
                    function(if args_size == 0 { ptr::null_mut() } else { block.as_ptr().cast() });
                    held.iter()
                        .for_each(|buffer| ledger::mark_written(buffer.as_ptr(), buffer.size()));
                };
                Ok(HostCall::new(call))
            })
        })
    }
}
