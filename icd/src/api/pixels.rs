//! The commands on regions of images.

use std::ffi::c_void;

use gantry_cl_headers::*;
use gantry_runtime::image::{Pitches, Region};
use gantry_runtime::memory::ledger::Mapping;
use gantry_runtime::memory::{Fill, HostMemory, Transfer};
use gantry_runtime::{Context, Memory, Result, ensure};

use crate::boundary::{
    Borrowed, Bytes, Out, Sizes, Submission, buffer_in, commands, entry_with_value, memory_in,
    read_array, read_list, required,
};

commands! {
    clEnqueueReadImage(
        from: cl_mem, blocking: cl_bool, origin: Sizes, region: Sizes, row: usize, slice: usize,
        to: *mut c_void
    ) as CL_COMMAND_READ_IMAGE, blocking => |context| {
        let (image, region) = read_operand(context, from, origin, region)?;
        let host = required(HostMemory::new(to), "the host pointer")?;
        let (pixels, host) = image.pixels_and_host(region, host, Pitches { row, slice })?;
        image.flags().check_host_read().map(|()| Transfer::new(pixels, host))
    };

    clEnqueueWriteImage(
        to: cl_mem, blocking: cl_bool, origin: Sizes, region: Sizes, row: usize, slice: usize,
        from: Bytes
    ) as CL_COMMAND_WRITE_IMAGE, blocking => |context| {
        let (image, region) = read_operand(context, to, origin, region)?;
        let host = required(HostMemory::new(from), "the host pointer")?;
        let (pixels, host) = image.pixels_and_host(region, host, Pitches { row, slice })?;
        image.flags().check_host_write().map(|()| Transfer::new(host, pixels))
    };

    clEnqueueCopyImage(from: cl_mem, to: cl_mem, from_at: Sizes, to_at: Sizes, region: Sizes)
        as CL_COMMAND_COPY_IMAGE => |context| copy(context, (from, from_at), (to, to_at), region);

    clEnqueueCopyImageToBuffer(from: cl_mem, to: cl_mem, from_at: Sizes, region: Sizes, to_at: usize)
        as CL_COMMAND_COPY_IMAGE_TO_BUFFER
        => |context| copy_to_buffer(context, (from, from_at), (to, to_at), region);

    clEnqueueCopyBufferToImage(from: cl_mem, to: cl_mem, from_at: usize, to_at: Sizes, region: Sizes)
        as CL_COMMAND_COPY_BUFFER_TO_IMAGE
        => |context| copy_from_buffer(context, (from, from_at), (to, to_at), region);

    clEnqueueFillImage(to: cl_mem, colour: Bytes, origin: Sizes, region: Sizes)
        as CL_COMMAND_FILL_IMAGE => |context| fill(context, to, colour, origin, region);
}

/// An image of `context`, and a region that is yet to be checked against it.
///
/// # Safety
/// The arguments follow the API's contract, and the result does not outlive the call.
unsafe fn read_operand(
    context: &Context,
    image: cl_mem,
    origin: *const usize,
    size: *const usize,
) -> Result<(Borrowed<Memory>, Region)> {
    // SAFETY: passed on from the caller.
    unsafe {
        let image = memory_in(context, image)?;
        let geometry = image.image()?.geometry;
        let origin = read_list(geometry.origin_length() as cl_uint, origin, "the origin")?;
        Ok((image, geometry.region(origin, read_array(size, "the region")?)?))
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
            let (image, region) = read_operand(submission.context(), image, origin, region)?;
            image.flags().check_map(flags)?;
            let (offset, pitches) =
                (image.pixel_offset(region)?, image.image()?.geometry.pitches());
            let (row_pitch, slice_pitch) = (Out::new(row_pitch), Out::new(slice_pitch));
            ensure!(
                row_pitch.is_wanted() && (slice_pitch.is_wanted() || pitches.slice == 0),
                CL_INVALID_VALUE,
                "a place for one of the image's pitches is null"
            );
            let mapping =
                Mapping::new(flags, image.as_ptr().wrapping_add(offset), image.size() - offset);
            submission.enqueue(CL_COMMAND_MAP_IMAGE, mapping)?;
            row_pitch.set(pitches.row);
            slice_pitch.set(pitches.slice);
            Ok(image.map(offset).cast())
        })
    }
}

/// An image and an origin in it.
type Corner = (cl_mem, *const usize);

/// The work of a copy between two images.
///
/// # Safety
/// The arguments follow the API's contract.
pub unsafe fn copy(
    context: &Context,
    from: Corner,
    to: Corner,
    size: *const usize,
) -> Result<Transfer> {
    // SAFETY: passed on from the caller.
    let ((from, from_region), (to, to_region)) = unsafe {
        (read_operand(context, from.0, from.1, size)?, read_operand(context, to.0, to.1, size)?)
    };
    to.flags().check_mutable()?;
    from.copy_pixels(from_region, &to, to_region)
}

/// The work of a copy to an offset in a buffer.
///
/// # Safety
/// The arguments follow the API's contract.
pub unsafe fn copy_to_buffer(
    context: &Context,
    from: Corner,
    to: (cl_mem, usize),
    size: *const usize,
) -> Result<Transfer> {
    // SAFETY: passed on from the caller.
    let (buffer, (image, region)) =
        unsafe { (buffer_in(context, to.0)?, read_operand(context, from.0, from.1, size)?) };
    buffer.flags().check_mutable()?;
    let (pixels, bytes) = image.pixels_and_buffer(region, &buffer, to.1)?;
    Ok(Transfer::new(pixels, bytes))
}

/// The work of a copy from an offset in a buffer.
///
/// # Safety
/// The arguments follow the API's contract.
pub unsafe fn copy_from_buffer(
    context: &Context,
    from: (cl_mem, usize),
    to: Corner,
    size: *const usize,
) -> Result<Transfer> {
    // SAFETY: passed on from the caller.
    let (buffer, (image, region)) =
        unsafe { (buffer_in(context, from.0)?, read_operand(context, to.0, to.1, size)?) };
    image.flags().check_mutable()?;
    let (pixels, bytes) = image.pixels_and_buffer(region, &buffer, from.1)?;
    Ok(Transfer::new(bytes, pixels))
}

/// The work of a fill.
///
/// # Safety
/// The arguments follow the API's contract.
pub unsafe fn fill(
    context: &Context,
    image: cl_mem,
    colour: *const c_void,
    origin: *const usize,
    size: *const usize,
) -> Result<Fill> {
    // SAFETY: the API's contract, by which a depth is one float and any other colour four numbers.
    unsafe {
        let (image, region) = read_operand(context, image, origin, size)?;
        ensure!(!colour.is_null(), CL_INVALID_VALUE, "the colour is null");
        image.flags().check_mutable()?;
        let colour = if image.image()?.format.is_depth() {
            [colour.cast::<u32>().read_unaligned(); 4]
        } else {
            colour.cast::<[u32; 4]>().read_unaligned()
        };
        image.fill_pixels(region, colour)
    }
}
