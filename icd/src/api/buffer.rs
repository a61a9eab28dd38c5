//! Buffers, and the commands on ranges of them.

use std::ffi::c_void;
use std::slice;

use gantry_cl_headers::*;
use gantry_runtime::check::host;
use gantry_runtime::device::features::{self, Version};
use gantry_runtime::memory::{Fill, HostMemory, Mapping, MemoryKind, Transfer};
use gantry_runtime::rect::Rect;
use gantry_runtime::report::call::lenient;
use gantry_runtime::storage::MemoryFlags;
use gantry_runtime::{Context, Memory, Result, ensure};

use crate::boundary::{
    Bytes, Object, Operands, Properties, Submission, commands, create, entry_with_value, required,
};

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateBuffer(
    context: cl_context,
    flags: cl_mem_flags,
    size: usize,
    host_ptr: *mut c_void,
    errcode_ret: *mut cl_int,
) -> cl_mem {
    // SAFETY: the API's contract.
    unsafe {
        create("clCreateBuffer", context, errcode_ret, || {
            let (context, flags) = (Context::from_handle(context)?, MemoryFlags::new(flags)?);
            Memory::new_buffer(&context, flags, Vec::new(), size, HostMemory::new(host_ptr))
                .inspect(host::note_created)
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateBufferWithProperties(
    context: cl_context,
    properties: *const cl_mem_properties,
    flags: cl_mem_flags,
    size: usize,
    host_ptr: *mut c_void,
    errcode_ret: *mut cl_int,
) -> cl_mem {
    // SAFETY: the API's contract.
    unsafe {
        create("clCreateBufferWithProperties", context, errcode_ret, || {
            features::require_version(Version(3, 0))?;
            let (context, flags) = (Context::from_handle(context)?, MemoryFlags::new(flags)?);
            let properties = Properties::read(
                properties,
                &[CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT],
                CL_INVALID_PROPERTY,
            )?
            .into_list();
            Memory::new_buffer(&context, flags, properties, size, HostMemory::new(host_ptr))
                .inspect(host::note_created)
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateSubBuffer(
    buffer: cl_mem,
    flags: cl_mem_flags,
    kind: cl_buffer_create_type,
    region: *const c_void,
    errcode_ret: *mut cl_int,
) -> cl_mem {
    // SAFETY: the API's contract.
    unsafe {
        create("clCreateSubBuffer", buffer, errcode_ret, || {
            let buffer = Memory::from_handle(buffer)?;
            let known = kind == CL_BUFFER_CREATE_TYPE_REGION;
            ensure!(known, CL_INVALID_VALUE, "{kind:#x} is not a way to make a sub-buffer");
            let region = required(region.cast::<cl_buffer_region>().as_ref(), "the region")?;
            buffer.sub_buffer(flags, region.origin, region.size)
        })
    }
}

commands! {
    clEnqueueReadBuffer(from: cl_mem, blocking: cl_bool, offset: usize, size: usize, to: *mut c_void)
        as CL_COMMAND_READ_BUFFER, blocking
        => |operands| read(operands, (from, Rect::range(offset, size)), (to, Rect::range(0, size)));

    clEnqueueWriteBuffer(to: cl_mem, blocking: cl_bool, offset: usize, size: usize, from: Bytes)
        as CL_COMMAND_WRITE_BUFFER, blocking
        => |operands| write(operands, (from, Rect::range(0, size)), (to, Rect::range(offset, size)));

    clEnqueueCopyBuffer(from: cl_mem, to: cl_mem, from_at: usize, to_at: usize, size: usize)
        as CL_COMMAND_COPY_BUFFER => |operands| copy(operands, (from, from_at), (to, to_at), size);

    clEnqueueFillBuffer(to: cl_mem, pattern: Bytes, period: usize, offset: usize, size: usize)
        as CL_COMMAND_FILL_BUFFER => |operands| fill(operands, to, pattern, period, offset, size);
}

/// The work of a copy from a buffer, or the bytes of an image, to the application's memory.
///
/// # Safety
/// The arguments follow the API's contract.
pub unsafe fn read(
    operands: &Operands<'_>,
    from: (cl_mem, Rect),
    to: (Bytes, Rect),
) -> Result<Transfer> {
    // SAFETY: passed on from the caller.
    let (buffer, host) = unsafe { (operands.memory(from.0)?, operands.host_view(to.0, to.1)?) };
    check_has_bytes(&buffer)?;
    let transfer = Transfer::new(buffer.view(from.1)?, host);
    buffer.flags().check_host_read().map(|()| transfer)
}

/// The work of a copy from the application's memory to a buffer, or to the bytes of an image.
///
/// # Safety
/// The arguments follow the API's contract.
pub unsafe fn write(
    operands: &Operands<'_>,
    from: (Bytes, Rect),
    to: (cl_mem, Rect),
) -> Result<Transfer> {
    // SAFETY: passed on from the caller.
    let (buffer, host) = unsafe { (operands.memory(to.0)?, operands.host_view(from.0, from.1)?) };
    check_has_bytes(&buffer)?;
    let transfer = Transfer::new(host, buffer.view(to.1)?);
    buffer.flags().check_host_write().map(|()| transfer)
}

fn check_has_bytes(object: &Memory) -> Result<()> {
    lenient(matches!(object.kind(), MemoryKind::Image(_)), "image in place of a buffer");
    object.check_not_pipe()
}

/// The work of a copy between two buffers, each given with an offset.
///
/// # Safety
/// The arguments follow the API's contract.
pub unsafe fn copy(
    operands: &Operands<'_>,
    from: (cl_mem, usize),
    to: (cl_mem, usize),
    size: usize,
) -> Result<Transfer> {
    // SAFETY: passed on from the caller.
    let (source, target) = unsafe { (operands.buffer(from.0)?, operands.buffer(to.0)?) };
    target.flags().check_mutable()?;
    Transfer::checked(
        source.view(Rect::range(from.1, size))?,
        target.view(Rect::range(to.1, size))?,
    )
}

/// The pattern of a fill of `size` bytes at the offset or address `start`.
///
/// # Safety
/// `pattern` is null or has `pattern_size` bytes that outlive `'a`.
pub unsafe fn read_pattern<'a>(
    pattern: *const c_void,
    pattern_size: usize,
    start: usize,
    size: usize,
) -> Result<&'a [u8]> {
    ensure!(!pattern.is_null(), CL_INVALID_VALUE, "the pattern is null");
    Fill::check_pattern(pattern_size, start, size)?;
    // SAFETY: passed on from the caller.
    Ok(unsafe { slice::from_raw_parts(pattern.cast(), pattern_size) })
}

/// The work of a fill.
///
/// # Safety
/// The arguments follow the API's contract.
pub unsafe fn fill(
    operands: &Operands<'_>,
    buffer: cl_mem,
    pattern: *const c_void,
    pattern_size: usize,
    offset: usize,
    size: usize,
) -> Result<Fill> {
    // SAFETY: passed on from the caller.
    let (buffer, pattern) =
        unsafe { (operands.buffer(buffer)?, read_pattern(pattern, pattern_size, offset, size)?) };
    buffer.flags().check_mutable()?;
    Ok(Fill::new(buffer.view(Rect::range(offset, size))?, pattern))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueMapBuffer(
    queue: cl_command_queue,
    buffer: cl_mem,
    blocking: cl_bool,
    flags: cl_map_flags,
    offset: usize,
    size: usize,
    num_events: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
    errcode_ret: *mut cl_int,
) -> *mut c_void {
    // SAFETY: the API's contract.
    unsafe {
        entry_with_value("clEnqueueMapBuffer", queue, errcode_ret, || {
            let submission =
                Submission::new(queue, num_events, wait_list, event)?.blocking(blocking);
            submission.enqueue_made(CL_COMMAND_MAP_BUFFER, |operands| {
                let buffer = operands.buffer(buffer)?;
                ensure!(size > 0, CL_INVALID_VALUE, "a mapping cannot be empty");
                let bytes = buffer.view(Rect::range(offset, size))?;
                buffer.flags().check_map(flags).map(|()| Mapping::new(flags, bytes))
            })?;
            Ok(Memory::from_handle(buffer)?.map(offset).cast())
        })
    }
}
