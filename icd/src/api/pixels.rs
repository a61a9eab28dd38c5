//! The commands on regions of images.

use std::ffi::c_void;

use gantry_cl_headers::*;
use gantry_runtime::image::{Pitches, Region};
use gantry_runtime::memory::{Fill, Mapping, Transfer};
use gantry_runtime::{Memory, Result, ensure};

use crate::boundary::{
    Borrowed, Bytes, Operands, Out, Sizes, Submission, commands, entry_with_value, read_array,
    read_list,
};

commands! {
    clEnqueueReadImage(
        from: cl_mem, blocking: cl_bool, origin: Sizes, region: Sizes, row: usize, slice: usize,
        to: *mut c_void
    ) as CL_COMMAND_READ_IMAGE, blocking => |operands| {
        let (image, region) = read_operand(operands, from, origin, region)?;
        let host = operands.host(to)?;
        let (pixels, host) = image.pixels_and_host(region, host, Pitches { row, slice })?;
        image.flags().check_host_read().map(|()| Transfer::new(pixels, host))
    };

    clEnqueueWriteImage(
        to: cl_mem, blocking: cl_bool, origin: Sizes, region: Sizes, row: usize, slice: usize,
        from: Bytes
    ) as CL_COMMAND_WRITE_IMAGE, blocking => |operands| {
        let (image, region) = read_operand(operands, to, origin, region)?;
        let host = operands.host(from)?;
        let (pixels, host) = image.pixels_and_host(region, host, Pitches { row, slice })?;
        image.flags().check_host_write().map(|()| Transfer::new(host, pixels))
    };

    clEnqueueCopyImage(from: cl_mem, to: cl_mem, from_at: Sizes, to_at: Sizes, region: Sizes)
        as CL_COMMAND_COPY_IMAGE => |operands| copy(operands, (from, from_at), (to, to_at), region);

    clEnqueueCopyImageToBuffer(from: cl_mem, to: cl_mem, from_at: Sizes, region: Sizes, to_at: usize)
        as CL_COMMAND_COPY_IMAGE_TO_BUFFER
        => |operands| copy_to_buffer(operands, (from, from_at), (to, to_at), region);

    clEnqueueCopyBufferToImage(from: cl_mem, to: cl_mem, from_at: usize, to_at: Sizes, region: Sizes)
        as CL_COMMAND_COPY_BUFFER_TO_IMAGE
        => |operands| copy_from_buffer(operands, (from, from_at), (to, to_at), region);

    clEnqueueFillImage(to: cl_mem, colour: Bytes, origin: Sizes, region: Sizes)
        as CL_COMMAND_FILL_IMAGE => |operands| fill(operands, to, colour, origin, region);
}

/// An image, and a region that is yet to be checked against it.
///
/// # Safety
/// The arguments follow the API's contract, and the result does not outlive the call.
unsafe fn read_operand(
    operands: &Operands<'_>,
    image: cl_mem,
    origin: *const usize,
    size: *const usize,
) -> Result<(Borrowed<Memory>, Region)> {
    // SAFETY: passed on from the caller.
    unsafe {
        let image = operands.memory(image)?;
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
            let mut mapped = None;
            submission.enqueue_made(CL_COMMAND_MAP_IMAGE, |operands| {
                let (image, region) = read_operand(operands, image, origin, region)?;
                image.flags().check_map(flags)?;
                let (offset, pitches) =
                    (image.pixel_offset(region)?, image.image()?.geometry.pitches());
                let (row_pitch, slice_pitch) = (Out::new(row_pitch), Out::new(slice_pitch));
                ensure!(
                    row_pitch.is_wanted() && (slice_pitch.is_wanted() || pitches.slice == 0),
                    CL_INVALID_VALUE,
                    "a place for one of the image's pitches is null"
                );
                row_pitch.set(pitches.row);
                slice_pitch.set(pitches.slice);
                let bytes = image.pixels(region)?;
                mapped = Some((image, offset));
                Ok(Mapping::new(flags, bytes))
            })?;
            let (image, offset) = mapped.expect("the work was made");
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
    operands: &Operands<'_>,
    from: Corner,
    to: Corner,
    size: *const usize,
) -> Result<Transfer> {
    // SAFETY: passed on from the caller.
    let ((from, from_region), (to, to_region)) = unsafe {
        (read_operand(operands, from.0, from.1, size)?, read_operand(operands, to.0, to.1, size)?)
    };
    to.flags().check_mutable()?;
    from.copy_pixels(from_region, &to, to_region)
}

/// The work of a copy to an offset in a buffer.
///
/// # Safety
/// The arguments follow the API's contract.
pub unsafe fn copy_to_buffer(
    operands: &Operands<'_>,
    from: Corner,
    to: (cl_mem, usize),
    size: *const usize,
) -> Result<Transfer> {
    // SAFETY: passed on from the caller.
    let (buffer, (image, region)) =
        unsafe { (operands.buffer(to.0)?, read_operand(operands, from.0, from.1, size)?) };
    buffer.flags().check_mutable()?;
    let (pixels, bytes) = image.pixels_and_buffer(region, &buffer, to.1)?;
    Ok(Transfer::new(pixels, bytes))
}

/// The work of a copy from an offset in a buffer.
///
/// # Safety
/// The arguments follow the API's contract.
pub unsafe fn copy_from_buffer(
    operands: &Operands<'_>,
    from: (cl_mem, usize),
    to: Corner,
    size: *const usize,
) -> Result<Transfer> {
    // SAFETY: passed on from the caller.
    let (buffer, (image, region)) =
        unsafe { (operands.buffer(from.0)?, read_operand(operands, to.0, to.1, size)?) };
    image.flags().check_mutable()?;
    let (pixels, bytes) = image.pixels_and_buffer(region, &buffer, from.1)?;
    Ok(Transfer::new(bytes, pixels))
}

/// The work of a fill.
///
/// # Safety
/// The arguments follow the API's contract.
pub unsafe fn fill(
    operands: &Operands<'_>,
    image: cl_mem,
    colour: *const c_void,
    origin: *const usize,
    size: *const usize,
) -> Result<Fill> {
    // SAFETY: the API's contract, by which a depth is one float and any other colour four numbers.
    unsafe {
        let (image, region) = read_operand(operands, image, origin, size)?;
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
