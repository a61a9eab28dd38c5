//! The helper through which kernels enqueue kernels and handle events.

use std::sync::Arc;
use std::{ptr, slice};

use gantry_abi::{self as abi, DeviceRange, QueueRequest};
use gantry_cl_headers::*;

use super::{Family, Launch, RangeRequest};
use crate::error::catch_panic;
use crate::schedule::{Moment, Nothing, Work};
use crate::storage::ledger;
use crate::{Result, ensure, settings};

/// # Safety
/// `launch` was made by [`Launch`], and `request` is a [`QueueRequest`] and its operands. Addresses
/// among them are valid as OpenCL C demands of the built-in function's arguments.
pub(crate) unsafe fn helper(launch: *const abi::Launch, request: *mut u64) -> u64 {
    // SAFETY: passed on from the caller.
    let parent = unsafe { &*(*launch).host.cast::<Launch>() };
    // SAFETY: passed on from the caller.
    catch_panic(|| unsafe { serve(parent, request) }).unwrap_or_else(|error| {
        settings::log(&format!("device-side enqueue: {error}"));
        i64::from(result_code(error.code, parent.is_debugged())) as u64
    })
}

unsafe fn serve(parent: &Launch, request: *const u64) -> Result<u64> {
    let family = parent.family()?;
    // SAFETY: promised to `helper`, as are the addresses below.
    let word = |index| unsafe { *request.add(index) };
    let commands = || [1, 2, 3, 4].map(word);
    // SAFETY: see above.
    match unsafe { *request.cast::<QueueRequest>() } {
        QueueRequest::DefaultQueue => return Ok(family.default_queue),
        // SAFETY: see above.
        QueueRequest::EnqueueKernel => unsafe {
            let range = read_range(word(5))?;
            let (literal, local_sizes) = (list(word(7), word(8)), list(word(10), word(9)));
            let child = parent.child(word(6) as usize, &range, literal, local_sizes)?;
            match child {
                Some(child) => enqueue(parent, commands(), CL_COMMAND_NDRANGE_KERNEL, child)?,
                None => enqueue(parent, commands(), CL_COMMAND_NDRANGE_KERNEL, Nothing)?,
            }
        },
        // SAFETY: see above.
        QueueRequest::EnqueueMarker => unsafe {
            enqueue(parent, commands(), CL_COMMAND_MARKER, Nothing)?
        },
        QueueRequest::CreateUserEvent => return Ok(family.new_user_event()),
        QueueRequest::RetainEvent => family.retain(word(1)),
        QueueRequest::ReleaseEvent => family.release(word(1)),
        QueueRequest::SetUserEventStatus => {
            family.event(word(1))?.set_user_status(word(2) as cl_int)?
        }
        QueueRequest::IsValidEvent => return Ok(family.event(word(1)).is_ok().into()),
        // SAFETY: see above.
        QueueRequest::CaptureProfile => unsafe { capture_times(family, word(1), word(2))? },
    }
    Ok(0)
}

unsafe fn enqueue(
    parent: &Launch,
    [queue, num_events, wait_list, event_ret]: [u64; 4],
    kind: cl_command_type,
    work: impl Work + 'static,
) -> Result<()> {
    let family = parent.family()?;
    let queue = family.queue(queue)?;
    ensure!(
        (num_events == 0) == (wait_list == 0),
        CL_INVALID_EVENT_WAIT_LIST,
        "the wait list at {wait_list:#x} cannot have {num_events} events"
    );
    // SAFETY: promised to `helper`.
    let numbers = unsafe { list::<u64>(wait_list, num_events) }.iter();
    let wait_list: Vec<_> = numbers.map(|&number| family.event(number)).collect::<Result<_>>()?;
    let child = queue.hold(kind, &wait_list, work);
    if event_ret != 0 {
        // SAFETY: promised to `helper`.
        unsafe { pointer::<u64>(event_ret).write_unaligned(family.publish(child.event().clone())) };
    }
    parent.adopt(child);
    Ok(())
}

unsafe fn read_range(address: u64) -> Result<RangeRequest> {
    // SAFETY: promised to `helper`.
    let DeviceRange {
        work_dim: dimensions,
        global_offset: offset,
        global_size: global,
        local_size: local,
    } = unsafe { pointer::<DeviceRange>(address).read_unaligned() };
    ensure!(
        (1..=3).contains(&dimensions),
        CL_INVALID_WORK_DIMENSION,
        "the range has {dimensions} dimensions"
    );
    let padded = |sizes: [u64; 3], unused| {
        std::array::from_fn(|d| if d < dimensions as usize { sizes[d] } else { unused })
    };
    let local = (local[0] != 0).then(|| padded(local, 1));
    Ok(RangeRequest { dimensions, offset: padded(offset, 0), global: padded(global, 1), local })
}

/// Has the command's time to its end, and to that of its children, stored at `address`.
unsafe fn capture_times(family: &Arc<Family>, event: u64, address: u64) -> Result<()> {
    let owner = family.clone();
    family.event(event)?.read_times(move |times| {
        let _family = &owner;
        let since_start = |end| times[end as usize] - times[Moment::Started as usize];
        let times = [Moment::Ended, Moment::Completed].map(since_start);
        // SAFETY: the address is in global memory, which the family keeps alive.
        unsafe { pointer::<[u64; 2]>(address).write_unaligned(times) };
        ledger::mark_written(pointer(address), size_of_val(&times));
    });
    Ok(())
}

fn pointer<T>(address: u64) -> *mut T {
    ptr::with_exposed_provenance_mut(address as usize)
}

unsafe fn list<'a, T>(address: u64, count: u64) -> &'a [T] {
    if count == 0 {
        return &[];
    }
    // SAFETY: promised to `helper`.
    unsafe { slice::from_raw_parts(pointer(address), count as usize) }
}

/// The `CLK_*` code for an error. Only a program built with `-g` is told more than that it failed.
fn result_code(code: cl_int, is_debugged: bool) -> i32 {
    const CLK_ENQUEUE_FAILURE: i32 = -101;
    const CLK_INVALID_QUEUE: i32 = -102;
    const CLK_INVALID_NDRANGE: i32 = -160;
    match code {
        _ if !is_debugged => CLK_ENQUEUE_FAILURE,
        CL_INVALID_COMMAND_QUEUE => CLK_INVALID_QUEUE,
        CL_INVALID_WORK_DIMENSION
        | CL_INVALID_WORK_GROUP_SIZE
        | CL_INVALID_WORK_ITEM_SIZE
        | CL_INVALID_GLOBAL_OFFSET
        | CL_INVALID_GLOBAL_WORK_SIZE => CLK_INVALID_NDRANGE,
        // These have the same numbers in both languages.
        CL_INVALID_EVENT_WAIT_LIST | CL_INVALID_ARG_SIZE | CL_OUT_OF_RESOURCES => code,
        _ => CLK_ENQUEUE_FAILURE,
    }
}
