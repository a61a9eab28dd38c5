//! Shared virtual memory.

use std::ffi::c_void;
use std::{ptr, slice};

use gantry_cl_headers::*;
use gantry_runtime::memory::{Fill, Mapping, Transfer};
use gantry_runtime::rect::Rect;
use gantry_runtime::schedule::{HostCall, Nothing};
use gantry_runtime::{Context, Result, ensure};

use super::buffer::read_pattern;
use super::memory::migration;
use crate::boundary::{
    Bytes, Object, Operands, Sizes, Submission, UserData, commands, entry, entry_with_value,
    read_list,
};

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clSVMAlloc(
    context: cl_context,
    flags: cl_svm_mem_flags,
    size: usize,
    alignment: cl_uint,
) -> *mut c_void {
    // SAFETY: the API's contract.
    unsafe {
        entry_with_value("clSVMAlloc", context, ptr::null_mut(), || {
            Ok(Context::from_handle(context)?.svm.allocate(flags, size, alignment as usize)?.cast())
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clSVMFree(context: cl_context, pointer: *mut c_void) {
    // SAFETY: the API's contract.
    unsafe {
        entry("clSVMFree", context, || Context::from_handle(context)?.svm.free(pointer.addr()))
    };
}

type FreeFunction = unsafe extern "C" fn(cl_command_queue, cl_uint, *mut *mut c_void, *mut c_void);

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueSVMFree(
    queue: cl_command_queue,
    num_pointers: cl_uint,
    pointers: *mut *mut c_void,
    pfn_free: Option<FreeFunction>,
    user_data: *mut c_void,
    num_events: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clEnqueueSVMFree", queue, || {
            let submission = Submission::new(queue, num_events, wait_list, event)?;
            let listed = read_list(num_pointers, pointers, "the list of pointers")?;
            let pointers: Vec<_> = listed.iter().copied().map(UserData::new).collect();
            let (queue, data) = ((*submission.queue).clone(), UserData::new(user_data));
            let free = move || {
                let mut pointers: Vec<_> = pointers.into_iter().map(UserData::get).collect();
                match pfn_free {
                    Some(free) => {
                        free(queue.handle(), num_pointers, pointers.as_mut_ptr(), data.get())
                    }
                    None => pointers
                        .into_iter()
                        .for_each(|pointer| clSVMFree(queue.context().handle(), pointer)),
                }
            };
            submission.enqueue(CL_COMMAND_SVM_FREE, HostCall::new(free))
        })
    }
}

commands! {
    clEnqueueSVMMemcpy(blocking: cl_bool, to: *mut c_void, from: Bytes, size: usize)
        as CL_COMMAND_SVM_MEMCPY, blocking => |operands| copy(operands, from, to, size);

    clEnqueueSVMMemFill(to: *mut c_void, pattern: Bytes, period: usize, size: usize)
        as CL_COMMAND_SVM_MEMFILL => |operands| fill(operands, to, pattern, period, size);

    clEnqueueSVMMap(blocking: cl_bool, flags: cl_map_flags, pointer: *mut c_void, size: usize)
        as CL_COMMAND_SVM_MAP, blocking => |operands| {
        check_range(operands, pointer, size)?;
        ensure!(size > 0, CL_INVALID_VALUE, "a mapping cannot be empty");
        Ok(Mapping::new(flags, operands.host_view(pointer, Rect::range(0, size))?))
    };

    clEnqueueSVMUnmap(pointer: *mut c_void)
        as CL_COMMAND_SVM_UNMAP => |operands| check_range(operands, pointer, 0).map(|()| Nothing);

    clEnqueueSVMMigrateMem(
        count: cl_uint, pointers: *mut Bytes, sizes: Sizes, flags: cl_mem_migration_flags
    ) as CL_COMMAND_SVM_MIGRATE_MEM => |operands| {
        ensure!(count > 0, CL_INVALID_VALUE, "no pointers are listed");
        let pointers = read_list(count, pointers, "the list of pointers")?;
        let sizes = (!sizes.is_null()).then(|| slice::from_raw_parts(sizes, pointers.len()));
        for (index, &pointer) in pointers.iter().enumerate() {
            check_range(operands, pointer, sizes.map_or(0, |sizes| sizes[index]))?;
        }
        migration(flags)
    };
}

/// Any host memory is shared, so a range can only be held to the end of an allocation of ours.
pub fn check_range(operands: &Operands<'_>, pointer: *const c_void, size: usize) -> Result<()> {
    ensure!(!pointer.is_null(), CL_INVALID_VALUE, "the SVM pointer is null");
    let room = operands.shared(pointer).unwrap_or(size);
    ensure!(
        size <= room,
        CL_INVALID_VALUE,
        "the allocation has {room} bytes at {pointer:p}, not {size}"
    );
    Ok(())
}

/// The work of a copy.
///
/// # Safety
/// The arguments follow the API's contract.
pub unsafe fn copy(
    operands: &Operands<'_>,
    from: *const c_void,
    to: *mut c_void,
    size: usize,
) -> Result<Transfer> {
    let all = Rect::range(0, size);
    // SAFETY: passed on from the caller.
    unsafe { Transfer::checked(operands.host_view(from, all)?, operands.host_view(to, all)?) }
}

/// The work of a fill.
///
/// # Safety
/// The arguments follow the API's contract.
pub unsafe fn fill(
    operands: &Operands<'_>,
    to: *mut c_void,
    pattern: *const c_void,
    pattern_size: usize,
    size: usize,
) -> Result<Fill> {
    // SAFETY: passed on from the caller.
    unsafe {
        let pattern = read_pattern(pattern, pattern_size, to.addr(), size)?;
        Ok(Fill::new(operands.host_view(to, Rect::range(0, size))?, pattern))
    }
}
