//! Unified shared memory (`cl_intel_unified_shared_memory`). All three kinds are host memory.

use std::ffi::c_void;
use std::sync::Arc;

use gantry_cl_headers::*;
use gantry_runtime::check::host;
use gantry_runtime::schedule::Nothing;
use gantry_runtime::storage::svm::Unified;
use gantry_runtime::{Context, Device, Result, bail};

use super::memory::migration;
use super::svm;
use crate::boundary::{
    Bytes, InfoSink, Object, Properties, commands, entry, entry_with_value, handle_or_null,
};

/// Entry points that differ only in the kind of memory, and in whether they take a device.
macro_rules! allocators {
    ($($name:ident($($device:ident)?) => $kind:ident;)*) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(
            context: cl_context,
            $($device: cl_device_id,)?
            properties: *const cl_mem_properties_intel,
            size: usize,
            alignment: cl_uint,
            errcode_ret: *mut cl_int,
        ) -> *mut c_void {
            let device = [$($device)?].first().copied();
            // SAFETY: the API's contract.
            unsafe {
                entry_with_value(stringify!($name), context, errcode_ret, || {
                    allocate(context, $kind, device, properties, size, alignment)
                })
            }
        }
    )*};
}

allocators! {
    clHostMemAllocINTEL() => CL_MEM_TYPE_HOST_INTEL;
    clDeviceMemAllocINTEL(device) => CL_MEM_TYPE_DEVICE_INTEL;
    clSharedMemAllocINTEL(device) => CL_MEM_TYPE_SHARED_INTEL;
}

unsafe fn allocate(
    context: cl_context,
    kind: cl_unified_shared_memory_type_intel,
    device: Option<cl_device_id>,
    properties: *const cl_mem_properties_intel,
    size: usize,
    alignment: cl_uint,
) -> Result<*mut c_void> {
    // SAFETY: the API's contract.
    unsafe {
        let context = Context::from_handle(context)?;
        let named = device.filter(|device| kind == CL_MEM_TYPE_DEVICE_INTEL || !device.is_null());
        let device = named.map(|device| Device::from_handle(device)).transpose()?;
        let device = device.as_deref().cloned();
        device.iter().try_for_each(|device| context.check_device(device))?;
        let properties =
            Properties::read(properties, &[CL_MEM_ALLOC_FLAGS_INTEL], CL_INVALID_PROPERTY)?;
        let unified =
            Unified { kind, device, flags: properties.get(CL_MEM_ALLOC_FLAGS_INTEL).unwrap_or(0) };
        Ok(context.svm.allocate_unified(unified, size, alignment as usize)?.cast())
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clMemFreeINTEL(context: cl_context, pointer: *mut c_void) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clMemFreeINTEL", context, || Context::from_handle(context)?.svm.free(pointer.addr()))
    }
}

/// A kernel can reach the allocation through any pointer, so every command is waited for.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clMemBlockingFreeINTEL(
    context: cl_context,
    pointer: *mut c_void,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clMemBlockingFreeINTEL", context, || {
            let context = Context::from_handle(context)?;
            context.queues.finish_all()?;
            context.queues.all().iter().for_each(host::observe_queue);
            context.svm.free(pointer.addr())
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetMemAllocInfoINTEL(
    context: cl_context,
    pointer: *const c_void,
    param_name: cl_mem_info_intel,
    param_value_size: usize,
    param_value: *mut c_void,
    param_value_size_ret: *mut usize,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clGetMemAllocInfoINTEL", context, || {
            let out = InfoSink::new(param_value_size, param_value, param_value_size_ret);
            allocation_info(&*Context::from_handle(context)?, pointer, param_name, out)
        })
    }
}

fn allocation_info(
    context: &Arc<Context>,
    pointer: *const c_void,
    name: cl_mem_info_intel,
    out: InfoSink,
) -> Result<()> {
    let (addresses, unified) = match context.svm.find(pointer.cast()) {
        Some((addresses, Some(unified))) => (addresses, unified),
        _ => (0..0, Unified { kind: CL_MEM_TYPE_UNKNOWN_INTEL, device: None, flags: 0 }),
    };
    match name {
        CL_MEM_ALLOC_TYPE_INTEL => out.put::<cl_unified_shared_memory_type_intel>(unified.kind),
        CL_MEM_ALLOC_BASE_PTR_INTEL => out.put::<*const c_void>(pointer.with_addr(addresses.start)),
        CL_MEM_ALLOC_SIZE_INTEL => out.put::<usize>(addresses.len()),
        CL_MEM_ALLOC_DEVICE_INTEL => {
            out.put::<cl_device_id>(handle_or_null(unified.device.as_ref()))
        }
        _ if CL_MEM_ALLOC_FLAGS_INTEL == name.into() => {
            out.put::<cl_mem_alloc_flags_intel>(unified.flags)
        }
        _ => bail!(CL_INVALID_VALUE, "{name:#x} is not an allocation query"),
    }
}

commands! {
    clEnqueueMemcpyINTEL(blocking: cl_bool, to: *mut c_void, from: Bytes, size: usize)
        as CL_COMMAND_MEMCPY_INTEL, blocking => |operands| svm::copy(operands, from, to, size);

    clEnqueueMemFillINTEL(to: *mut c_void, pattern: Bytes, period: usize, size: usize)
        as CL_COMMAND_MEMFILL_INTEL => |operands| svm::fill(operands, to, pattern, period, size);

    /// The older form of a fill.
    clEnqueueMemsetINTEL(to: *mut c_void, value: cl_int, size: usize)
        as CL_COMMAND_MEMFILL_INTEL => |operands| svm::fill(operands, to, [value as u8].as_ptr().cast(), 1, size);

    clEnqueueMigrateMemINTEL(pointer: Bytes, size: usize, flags: cl_mem_migration_flags)
        as CL_COMMAND_MIGRATEMEM_INTEL
        => |operands| svm::check_range(operands, pointer, size).and(migration(flags));

    clEnqueueMemAdviseINTEL(pointer: Bytes, size: usize, _advice: cl_mem_advice_intel)
        as CL_COMMAND_MEMADVISE_INTEL
        => |operands| svm::check_range(operands, pointer, size).map(|()| Nothing);
}
