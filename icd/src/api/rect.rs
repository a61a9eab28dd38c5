//! Commands on boxes within buffers.

use std::ffi::c_void;

use gantry_cl_headers::*;
use gantry_runtime::memory::Transfer;
use gantry_runtime::rect::Rect;
use gantry_runtime::{Result, ensure};

use super::buffer;
use crate::boundary::{Bytes, Operands, Sizes, commands, read_array};

commands! {
    clEnqueueReadBufferRect(
        from: cl_mem, blocking: cl_bool, from_at: Sizes, to_at: Sizes, region: Sizes,
        from_row: usize, from_slice: usize, to_row: usize, to_slice: usize, to: *mut c_void
    ) as CL_COMMAND_READ_BUFFER_RECT, blocking => |operands| {
        let source = (from, read_rect(from_at, region, from_row, from_slice)?);
        buffer::read(operands, source, (to, read_rect(to_at, region, to_row, to_slice)?))
    };

    clEnqueueWriteBufferRect(
        to: cl_mem, blocking: cl_bool, to_at: Sizes, from_at: Sizes, region: Sizes,
        to_row: usize, to_slice: usize, from_row: usize, from_slice: usize, from: Bytes
    ) as CL_COMMAND_WRITE_BUFFER_RECT, blocking => |operands| {
        let source = (from, read_rect(from_at, region, from_row, from_slice)?);
        buffer::write(operands, source, (to, read_rect(to_at, region, to_row, to_slice)?))
    };

    clEnqueueCopyBufferRect(
        from: cl_mem, to: cl_mem, from_at: Sizes, to_at: Sizes, region: Sizes,
        from_row: usize, from_slice: usize, to_row: usize, to_slice: usize
    ) as CL_COMMAND_COPY_BUFFER_RECT => |operands| {
        let source = (from, read_rect(from_at, region, from_row, from_slice)?);
        copy(operands, source, (to, read_rect(to_at, region, to_row, to_slice)?))
    };
}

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

/// The work of a copy between boxes in two buffers.
///
/// # Safety
/// The arguments follow the API's contract.
pub unsafe fn copy(
    operands: &Operands<'_>,
    from: (cl_mem, Rect),
    to: (cl_mem, Rect),
) -> Result<Transfer> {
    // SAFETY: passed on from the caller.
    let (source, target) = unsafe { (operands.buffer(from.0)?, operands.buffer(to.0)?) };
    target.flags().check_mutable()?;
    ensure!(
        from.0 != to.0
            || from.1.row_pitch == to.1.row_pitch
            || from.1.slice_pitch == to.1.slice_pitch,
        CL_INVALID_VALUE,
        "a copy within one buffer cannot change both pitches"
    );
    Transfer::checked(source.view(from.1)?, target.view(to.1)?)
}
