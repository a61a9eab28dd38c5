//! What all kinds of memory object have in common.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use gantry_cl_headers::*;
use gantry_runtime::schedule::Nothing;
use gantry_runtime::{Memory, Result, bail, ensure};

use crate::boundary::{
    InfoSink, Object, UserData, commands, entry, handle_or_null, read_list, required,
};

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clRetainMemObject(memory: cl_mem) -> cl_int {
    // SAFETY: the API's contract.
    unsafe { entry("clRetainMemObject", memory, || Memory::retain(memory)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clReleaseMemObject(memory: cl_mem) -> cl_int {
    // SAFETY: the API's contract.
    unsafe { entry("clReleaseMemObject", memory, || Memory::release(memory)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetMemObjectInfo(
    memory: cl_mem,
    param_name: cl_mem_info,
    param_value_size: usize,
    param_value: *mut c_void,
    param_value_size_ret: *mut usize,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clGetMemObjectInfo", memory, || {
            let out = InfoSink::new(param_value_size, param_value, param_value_size_ret);
            memory_info(&*Memory::from_handle(memory)?, param_name, out)
        })
    }
}

fn memory_info(memory: &Arc<Memory>, name: cl_mem_info, out: InfoSink) -> Result<()> {
    let host = memory.flags().has(CL_MEM_USE_HOST_PTR).then(|| memory.as_ptr());
    match name {
        CL_MEM_TYPE => out.put::<cl_mem_object_type>(memory.object_type()),
        CL_MEM_FLAGS => out.put::<cl_mem_flags>(memory.flags().bits()),
        CL_MEM_SIZE => out.put::<usize>(memory.size()),
        CL_MEM_HOST_PTR => out.put::<*mut u8>(host.unwrap_or(ptr::null_mut())),
        CL_MEM_MAP_COUNT => out.put::<cl_uint>(memory.map_count() as _),
        CL_MEM_REFERENCE_COUNT => out.put::<cl_uint>(memory.reference_count()),
        CL_MEM_CONTEXT => out.put::<cl_context>(memory.context().handle()),
        CL_MEM_ASSOCIATED_MEMOBJECT => out.put::<cl_mem>(handle_or_null(memory.parent())),
        CL_MEM_OFFSET => out.put::<usize>(memory.offset()),
        CL_MEM_USES_SVM_POINTER => {
            out.put_bool(host.is_some_and(|host| memory.context().svm.bytes_from(host).is_some()))
        }
        CL_MEM_DEVICE_ADDRESS_EXT => {
            out.put_slice::<cl_mem_device_address_ext>(&vec![
                memory.device_address()?;
                memory.context().devices().len()
            ])
        }
        CL_MEM_PROPERTIES => out.put_slice::<cl_mem_properties>(memory.properties()),
        _ => bail!(CL_INVALID_VALUE, "{name:#x} is not a memory object query"),
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clSetMemObjectDestructorCallback(
    memory: cl_mem,
    pfn_notify: Option<unsafe extern "C" fn(cl_mem, *mut c_void)>,
    user_data: *mut c_void,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clSetMemObjectDestructorCallback", memory, || {
            let object = Memory::from_handle(memory)?;
            let notify = required(pfn_notify, "the callback")?;
            let (handle, data) = (UserData::new(memory), UserData::new(user_data));
            object.destructors.push(move || notify(handle.get(), data.get()));
            Ok(())
        })
    }
}

commands! {
    clEnqueueUnmapMemObject(memory: cl_mem, pointer: *mut c_void) as CL_COMMAND_UNMAP_MEM_OBJECT
        => |operands| operands.memory(memory)?.unmap(pointer.cast());

    clEnqueueMigrateMemObjects(count: cl_uint, objects: *const cl_mem, flags: cl_mem_migration_flags)
        as CL_COMMAND_MIGRATE_MEM_OBJECTS => |operands| {
        ensure!(count > 0, CL_INVALID_VALUE, "no memory objects are listed");
        for &object in read_list(count, objects, "the list of memory objects")? {
            operands.memory(object)?;
        }
        migration(flags)
    };
}

/// The work of a migration. All devices use the host's memory, so nothing moves.
pub fn migration(flags: cl_mem_migration_flags) -> Result<Nothing> {
    let unknown = flags & !(CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED);
    ensure!(unknown == 0, CL_INVALID_VALUE, "{unknown:#x} is not a migration flag");
    Ok(Nothing)
}
