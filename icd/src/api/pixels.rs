//! The commands on regions of images.

use std::ffi::c_void;

use gantry_cl_headers::*;
use gantry_runtime::image::{Pitches, Region};
use gantry_runtime::memory::{HostMemory, Transfer};
use gantry_runtime::schedule::Nothing;
use gantry_runtime::{Memory, Result, ensure};

use crate::boundary::{Borrowed, Out, Submission, entry, entry_with_value, read_array, required};

/// An image of the queue's context, and a region that is yet to be checked against it.
///
/// # Safety
/// The arguments follow the API's contract, and the result does not outlive the call.
unsafe fn read_operand(
    submission: &Submission,
    image: cl_mem,
    origin: *const usize,
    size: *const usize,
) -> Result<(Borrowed<Memory>, Region)> {
    // SAFETY: passed on from the caller.
    unsafe {
        let image = submission.memory(image)?;
        image.image()?;
        let (origin, size) = (read_array(origin, "the origin")?, read_array(size, "the region")?);
        Ok((image, Region { origin, size }))
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueReadImage(
    queue: cl_command_queue,
    image: cl_mem,
    blocking: cl_bool,
    origin: *const usize,
    region: *const usize,
    row_pitch: usize,
    slice_pitch: usize,
    ptr: *mut c_void,
    num_events: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clEnqueueReadImage", queue, || {
            let submission =
                Submission::new(queue, num_events, wait_list, event)?.blocking(blocking);
            let (image, region) = read_operand(&submission, image, origin, region)?;
            let host = required(HostMemory::new(ptr), "the host pointer")?;
            let pitches = Pitches { row: row_pitch, slice: slice_pitch };
            let (from, to) = image.pixels_and_host(region, host, pitches)?;
            image.flags().check_host_read()?;
            submission.enqueue(CL_COMMAND_READ_IMAGE, Transfer::new(from, to))
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueWriteImage(
    queue: cl_command_queue,
    image: cl_mem,
    blocking: cl_bool,
    origin: *const usize,
    region: *const usize,
    row_pitch: usize,
    slice_pitch: usize,
    ptr: *const c_void,
    num_events: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clEnqueueWriteImage", queue, || {
            let submission =
                Submission::new(queue, num_events, wait_list, event)?.blocking(blocking);
            let (image, region) = read_operand(&submission, image, origin, region)?;
            let host = required(HostMemory::new(ptr), "the host pointer")?;
            let pitches = Pitches { row: row_pitch, slice: slice_pitch };
            let (to, from) = image.pixels_and_host(region, host, pitches)?;
            image.flags().check_host_write()?;
            submission.enqueue(CL_COMMAND_WRITE_IMAGE, Transfer::new(from, to))
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueCopyImage(
    queue: cl_command_queue,
    src_image: cl_mem,
    dst_image: cl_mem,
    src_origin: *const usize,
    dst_origin: *const usize,
    region: *const usize,
    num_events: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clEnqueueCopyImage", queue, || {
            let submission = Submission::new(queue, num_events, wait_list, event)?;
            let (from, from_region) = read_operand(&submission, src_image, src_origin, region)?;
            let (to, to_region) = read_operand(&submission, dst_image, dst_origin, region)?;
            let copy = from.copy_pixels(from_region, &to, to_region.origin)?;
            submission.enqueue(CL_COMMAND_COPY_IMAGE, copy)
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueCopyImageToBuffer(
    queue: cl_command_queue,
    image: cl_mem,
    buffer: cl_mem,
    origin: *const usize,
    region: *const usize,
    offset: usize,
    num_events: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clEnqueueCopyImageToBuffer", queue, || {
            let submission = Submission::new(queue, num_events, wait_list, event)?;
            let buffer = submission.buffer(buffer)?;
            let (image, region) = read_operand(&submission, image, origin, region)?;
            let (from, to) = image.pixels_and_buffer(region, &buffer, offset)?;
            submission.enqueue(CL_COMMAND_COPY_IMAGE_TO_BUFFER, Transfer::new(from, to))
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueCopyBufferToImage(
    queue: cl_command_queue,
    buffer: cl_mem,
    image: cl_mem,
    offset: usize,
    origin: *const usize,
    region: *const usize,
    num_events: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clEnqueueCopyBufferToImage", queue, || {
            let submission = Submission::new(queue, num_events, wait_list, event)?;
            let buffer = submission.buffer(buffer)?;
            let (image, region) = read_operand(&submission, image, origin, region)?;
            let (to, from) = image.pixels_and_buffer(region, &buffer, offset)?;
            submission.enqueue(CL_COMMAND_COPY_BUFFER_TO_IMAGE, Transfer::new(from, to))
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueFillImage(
    queue: cl_command_queue,
    image: cl_mem,
    fill_color: *const c_void,
    origin: *const usize,
    region: *const usize,
    num_events: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the API's contract, by which a depth is one float and any other colour four numbers.
    unsafe {
        entry("clEnqueueFillImage", queue, || {
            let submission = Submission::new(queue, num_events, wait_list, event)?;
            let (image, region) = read_operand(&submission, image, origin, region)?;
            ensure!(!fill_color.is_null(), CL_INVALID_VALUE, "the colour is null");
            let colour = if image.image()?.format.is_depth() {
                [fill_color.cast::<u32>().read_unaligned(); 4]
            } else {
                fill_color.cast::<[u32; 4]>().read_unaligned()
            };
            submission.enqueue(CL_COMMAND_FILL_IMAGE, image.fill_pixels(region, colour)?)
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueMapImage(
    queue: cl_command_queue,
    image: cl_mem,
    blocking: cl_bool,
    flags: cl_map_flags,
    origin: *const usize,
    region: *const usize,
    row_pitch: *mut usize,
    slice_pitch: *mut usize,
    num_events: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
    errcode_ret: *mut cl_int,
) -> *mut c_void {
    // SAFETY: the API's contract.
    unsafe {
        entry_with_value("clEnqueueMapImage", queue, errcode_ret, || {
            let submission =
                Submission::new(queue, num_events, wait_list, event)?.blocking(blocking);
            let (image, region) = read_operand(&submission, image, origin, region)?;
            image.flags().check_map(flags)?;
            let (offset, pitches) =
                (image.pixel_offset(region)?, image.image()?.geometry.pitches());
            let (row_pitch, slice_pitch) = (Out::new(row_pitch), Out::new(slice_pitch));
            ensure!(
                row_pitch.is_wanted() && (slice_pitch.is_wanted() || pitches.slice == 0),
                CL_INVALID_VALUE,
                "a place for one of the image's pitches is null"
            );
            submission.enqueue(CL_COMMAND_MAP_IMAGE, Nothing)?;
            row_pitch.set(pitches.row);
            slice_pitch.set(pitches.slice);
            Ok(image.map(offset).cast())
        })
    }
}
