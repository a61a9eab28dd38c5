//! Commands on boxes within buffers.

use std::ffi::c_void;

use gantry_cl_headers::*;
use gantry_runtime::memory::{Rect, Transfer};
use gantry_runtime::{Context, Result, ensure};

use super::buffer::host_view;
use crate::boundary::{Submission, buffer_in, entry, read_array};

/// # Safety
/// The arguments follow the API's contract.
pub unsafe fn read_rect(
    origin: *const usize,
    region: *const usize,
    row_pitch: usize,
    slice_pitch: usize,
) -> Result<Rect> {
    // SAFETY: the API's contract.
    let (origin, region) =
        unsafe { (read_array(origin, "an origin")?, read_array(region, "the region")?) };
    let rect = Rect::new(origin, region, row_pitch, slice_pitch)?;
    ensure!(
        rect.slice_pitch.is_multiple_of(rect.row_pitch),
        CL_INVALID_VALUE,
        "the slice pitch {slice_pitch} is not a multiple of the row pitch {}",
        rect.row_pitch
    );
    Ok(rect)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueReadBufferRect(
    queue: cl_command_queue,
    buffer: cl_mem,
    blocking: cl_bool,
    buffer_origin: *const usize,
    host_origin: *const usize,
    region: *const usize,
    buffer_row_pitch: usize,
    buffer_slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    ptr: *mut c_void,
    num_events: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clEnqueueReadBufferRect", queue, || {
            let submission =
                Submission::new(queue, num_events, wait_list, event)?.blocking(blocking);
            let buffer = buffer_in(submission.context(), buffer)?;
            let from = read_rect(buffer_origin, region, buffer_row_pitch, buffer_slice_pitch)?;
            let to = read_rect(host_origin, region, host_row_pitch, host_slice_pitch)?;
            let transfer = Transfer::new(buffer.view(from)?, host_view(ptr, to)?);
            buffer.flags().check_host_read()?;
            submission.enqueue(CL_COMMAND_READ_BUFFER_RECT, transfer)
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueWriteBufferRect(
    queue: cl_command_queue,
    buffer: cl_mem,
    blocking: cl_bool,
    buffer_origin: *const usize,
    host_origin: *const usize,
    region: *const usize,
    buffer_row_pitch: usize,
    buffer_slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    ptr: *const c_void,
    num_events: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clEnqueueWriteBufferRect", queue, || {
            let submission =
                Submission::new(queue, num_events, wait_list, event)?.blocking(blocking);
            let buffer = buffer_in(submission.context(), buffer)?;
            let from = read_rect(host_origin, region, host_row_pitch, host_slice_pitch)?;
            let to = read_rect(buffer_origin, region, buffer_row_pitch, buffer_slice_pitch)?;
            let transfer = Transfer::new(host_view(ptr, from)?, buffer.view(to)?);
            buffer.flags().check_host_write()?;
            submission.enqueue(CL_COMMAND_WRITE_BUFFER_RECT, transfer)
        })
    }
}

/// The work of a copy between boxes in two buffers.
///
/// # Safety
/// The arguments follow the API's contract.
pub unsafe fn copy(
    context: &Context,
    from: (cl_mem, Rect),
    to: (cl_mem, Rect),
) -> Result<Transfer> {
    // SAFETY: passed on from the caller.
    let (source, target) = unsafe { (buffer_in(context, from.0)?, buffer_in(context, to.0)?) };
    target.flags().check_mutable()?;
    ensure!(
        from.0 != to.0
            || from.1.row_pitch == to.1.row_pitch
            || from.1.slice_pitch == to.1.slice_pitch,
        CL_INVALID_VALUE,
        "a copy within one buffer cannot change both pitches"
    );
    Transfer::disjoint(source.view(from.1)?, target.view(to.1)?)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueCopyBufferRect(
    queue: cl_command_queue,
    source: cl_mem,
    destination: cl_mem,
    source_origin: *const usize,
    destination_origin: *const usize,
    region: *const usize,
    source_row_pitch: usize,
    source_slice_pitch: usize,
    destination_row_pitch: usize,
    destination_slice_pitch: usize,
    num_events: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clEnqueueCopyBufferRect", queue, || {
            let submission = Submission::new(queue, num_events, wait_list, event)?;
            let from = read_rect(source_origin, region, source_row_pitch, source_slice_pitch)?;
            let to = read_rect(
                destination_origin,
                region,
                destination_row_pitch,
                destination_slice_pitch,
            )?;
            let copy = copy(submission.context(), (source, from), (destination, to))?;
            submission.enqueue(CL_COMMAND_COPY_BUFFER_RECT, copy)
        })
    }
}
