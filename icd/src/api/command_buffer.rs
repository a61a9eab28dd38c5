//! Command buffers (`cl_khr_command_buffer`), and the recording of commands but launches.

use std::ffi::c_void;
use std::sync::Arc;

use gantry_cl_headers::*;
use gantry_runtime::command_buffer::CommandBufferSpec;
use gantry_runtime::schedule::Nothing;
use gantry_runtime::{CommandBuffer, Queue, Result, bail};

use super::{buffer, pixels, rect, svm};
use crate::boundary::{
    Bytes, InfoSink, NO_HANDLE, Object, Properties, Recording, Sizes, Submission, create, entry,
    read_list,
};

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateCommandBufferKHR(
    num_queues: cl_uint,
    queues: *const cl_command_queue,
    properties: *const cl_command_buffer_properties_khr,
    errcode_ret: *mut cl_int,
) -> cl_command_buffer_khr {
    // SAFETY: the API's contract.
    unsafe {
        create("clCreateCommandBufferKHR", NO_HANDLE, errcode_ret, || {
            let &[queue] = read_list(num_queues, queues, "the list of queues")? else {
                bail!(CL_INVALID_VALUE, "a command buffer has one queue, not {num_queues}");
            };
            let queue = Queue::from_handle(queue)?;
            let known =
                [CL_COMMAND_BUFFER_FLAGS_KHR, CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR];
            let properties = Properties::read(properties, &known, CL_INVALID_VALUE)?;
            let [flags, asserts] = known.map(|name| properties.get(name).unwrap_or(0));
            CommandBuffer::new(
                &queue,
                CommandBufferSpec { flags, asserts, properties: properties.into_list() },
            )
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clRetainCommandBufferKHR(command_buffer: cl_command_buffer_khr) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clRetainCommandBufferKHR", command_buffer, || CommandBuffer::retain(command_buffer))
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clReleaseCommandBufferKHR(
    command_buffer: cl_command_buffer_khr,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clReleaseCommandBufferKHR", command_buffer, || {
            CommandBuffer::release(command_buffer)
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clFinalizeCommandBufferKHR(
    command_buffer: cl_command_buffer_khr,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clFinalizeCommandBufferKHR", command_buffer, || {
            CommandBuffer::from_handle(command_buffer)?.finalize()
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueCommandBufferKHR(
    num_queues: cl_uint,
    queues: *mut cl_command_queue,
    command_buffer: cl_command_buffer_khr,
    num_events: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clEnqueueCommandBufferKHR", command_buffer, || {
            let buffer = CommandBuffer::from_handle(command_buffer)?;
            let queue = match *read_list(num_queues, queues, "the list of queues")? {
                [] => buffer.queue().handle(),
                [queue] => queue,
                _ => bail!(CL_INVALID_VALUE, "a command buffer has one queue, not {num_queues}"),
            };
            let submission = Submission::new(queue, num_events, wait_list, event)?;
            let replay = buffer.replay(&submission.queue)?;
            submission.enqueue(CL_COMMAND_COMMAND_BUFFER_KHR, replay)
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetCommandBufferInfoKHR(
    command_buffer: cl_command_buffer_khr,
    param_name: cl_command_buffer_info_khr,
    param_value_size: usize,
    param_value: *mut c_void,
    param_value_size_ret: *mut usize,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clGetCommandBufferInfoKHR", command_buffer, || {
            let out = InfoSink::new(param_value_size, param_value, param_value_size_ret);
            command_buffer_info(&*CommandBuffer::from_handle(command_buffer)?, param_name, out)
        })
    }
}

fn command_buffer_info(
    buffer: &Arc<CommandBuffer>,
    name: cl_command_buffer_info_khr,
    out: InfoSink,
) -> Result<()> {
    match name {
        CL_COMMAND_BUFFER_NUM_QUEUES_KHR => out.put::<cl_uint>(1),
        CL_COMMAND_BUFFER_QUEUES_KHR => out.put::<cl_command_queue>(buffer.queue().handle()),
        CL_COMMAND_BUFFER_CONTEXT_KHR => out.put::<cl_context>(buffer.context().handle()),
        CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR => out.put::<cl_uint>(buffer.reference_count()),
        CL_COMMAND_BUFFER_STATE_KHR => out.put::<cl_command_buffer_state_khr>(buffer.state()),
        CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR => {
            out.put_slice::<cl_command_buffer_properties_khr>(buffer.properties())
        }
        _ => bail!(CL_INVALID_VALUE, "{name:#x} is not a command buffer query"),
    }
}

/// Entry points that differ only in the arguments in their middle, and the work made of those.
macro_rules! recorders {
    ($($name:ident($($argument:ident: $type:ty),*) => $make:expr;)*) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(
            command_buffer: cl_command_buffer_khr,
            queue: cl_command_queue,
            properties: *const cl_command_properties_khr,
            $($argument: $type,)*
            num_sync_points: cl_uint,
            wait_list: *const cl_sync_point_khr,
            sync_point: *mut cl_sync_point_khr,
            mutable_handle: *mut cl_mutable_command_khr,
        ) -> cl_int {
            // SAFETY: the API's contract.
            unsafe {
                entry(stringify!($name), command_buffer, || {
                    Recording::new(command_buffer, queue, num_sync_points, wait_list, sync_point)?
                        .record(properties, mutable_handle, $make)
                })
            }
        }
    )*};
}

recorders! {
    clCommandBarrierWithWaitListKHR() => |_| Ok(Nothing);

    clCommandCopyBufferKHR(from: cl_mem, to: cl_mem, from_at: usize, to_at: usize, size: usize)
        => |operands| buffer::copy(operands, (from, from_at), (to, to_at), size);

    clCommandCopyBufferRectKHR(
        from: cl_mem, to: cl_mem, from_at: Sizes, to_at: Sizes, region: Sizes,
        from_row: usize, from_slice: usize, to_row: usize, to_slice: usize
    ) => |operands| {
        let source = (from, rect::read_rect(from_at, region, from_row, from_slice)?);
        rect::copy(operands, source, (to, rect::read_rect(to_at, region, to_row, to_slice)?))
    };

    clCommandFillBufferKHR(to: cl_mem, pattern: Bytes, period: usize, offset: usize, size: usize)
        => |operands| buffer::fill(operands, to, pattern, period, offset, size);

    clCommandCopyImageKHR(from: cl_mem, to: cl_mem, from_at: Sizes, to_at: Sizes, region: Sizes)
        => |operands| pixels::copy(operands, (from, from_at), (to, to_at), region);

    clCommandCopyImageToBufferKHR(from: cl_mem, to: cl_mem, from_at: Sizes, region: Sizes, to_at: usize)
        => |operands| pixels::copy_to_buffer(operands, (from, from_at), (to, to_at), region);

    clCommandCopyBufferToImageKHR(from: cl_mem, to: cl_mem, from_at: usize, to_at: Sizes, region: Sizes)
        => |operands| pixels::copy_from_buffer(operands, (from, from_at), (to, to_at), region);

    clCommandFillImageKHR(to: cl_mem, colour: Bytes, origin: Sizes, region: Sizes)
        => |operands| pixels::fill(operands, to, colour, origin, region);

    clCommandSVMMemcpyKHR(to: *mut c_void, from: Bytes, size: usize) => |operands| svm::copy(operands, from, to, size);

    clCommandSVMMemFillKHR(to: *mut c_void, pattern: Bytes, period: usize, size: usize)
        => |operands| svm::fill(operands, to, pattern, period, size);
}
