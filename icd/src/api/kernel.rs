//! Kernel objects and their arguments.

use std::ffi::{CStr, c_char, c_void};
use std::slice;
use std::sync::Arc;

use gantry_cl_headers::*;
use gantry_runtime::device::features::{self, Version};
use gantry_runtime::kernel::ArgumentKind;
use gantry_runtime::launch::Argument;
use gantry_runtime::report::call::lenient;
use gantry_runtime::{Error, Kernel, Memory, Program, Queue, Result, Sampler, bail, ensure};

use crate::boundary::{Handle, NO_HANDLE, Object, Out, create, entry};

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateKernel(
    program: cl_program,
    name: *const c_char,
    errcode_ret: *mut cl_int,
) -> cl_kernel {
    // SAFETY: the API's contract.
    unsafe {
        create("clCreateKernel", program, errcode_ret, || {
            let program = Program::from_handle(program)?;
            ensure!(!name.is_null(), CL_INVALID_VALUE, "the kernel's name is null");
            Kernel::new(&program, &CStr::from_ptr(name).to_string_lossy())
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateKernelsInProgram(
    program: cl_program,
    num_kernels: cl_uint,
    kernels: *mut cl_kernel,
    num_kernels_ret: *mut cl_uint,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clCreateKernelsInProgram", program, || {
            let program = Program::from_handle(program)?;
            // A kernel whose signature differs between devices is left out.
            let names = program.kernel_names()?;
            let all: Vec<_> =
                names.iter().filter_map(|name| Kernel::new(&program, name).ok()).collect();
            let count = all.len() as cl_uint;
            if !kernels.is_null() {
                ensure!(
                    count <= num_kernels,
                    CL_INVALID_VALUE,
                    "the list has room for {num_kernels} of {count} kernels"
                );
                for (index, kernel) in all.into_iter().enumerate() {
                    kernels.add(index).write(kernel.into_handle());
                }
            }
            Out::new(num_kernels_ret).set(count);
            Ok(())
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCloneKernel(kernel: cl_kernel, errcode_ret: *mut cl_int) -> cl_kernel {
    // SAFETY: the API's contract.
    unsafe {
        create("clCloneKernel", kernel, errcode_ret, || {
            features::require_version(Version(2, 1))?;
            Ok(Kernel::from_handle(kernel)?.duplicate())
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clRetainKernel(kernel: cl_kernel) -> cl_int {
    // SAFETY: the API's contract.
    unsafe { entry("clRetainKernel", kernel, || Kernel::retain(kernel)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clReleaseKernel(kernel: cl_kernel) -> cl_int {
    // SAFETY: the API's contract.
    unsafe { entry("clReleaseKernel", kernel, || Kernel::release(kernel)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clSetKernelArg(
    kernel: cl_kernel,
    index: cl_uint,
    size: usize,
    value: *const c_void,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clSetKernelArg", kernel, || {
            let kernel = Kernel::from_handle(kernel)?;
            kernel.set_argument(index as usize, |parameter| {
                read_argument(parameter.kind, size, value)
            })
        })
    }
}

/// What `value` points at depends on the kind of the parameter.
///
/// # Safety
/// The arguments follow the API's contract.
pub unsafe fn read_argument<'a>(
    kind: ArgumentKind,
    size: usize,
    value: *const c_void,
) -> Result<Argument<'a>> {
    let handle = || {
        ensure!(
            size == size_of::<Handle>(),
            CL_INVALID_ARG_SIZE,
            "it takes a handle, not {size} bytes"
        );
        // SAFETY: the API's contract.
        let read = || unsafe { value.cast::<Handle>().read_unaligned() };
        Ok(if value.is_null() { NO_HANDLE } else { read() })
    };
    // SAFETY: the API's contract.
    Ok(unsafe {
        match kind {
            ArgumentKind::Value => {
                ensure!(!value.is_null(), CL_INVALID_ARG_VALUE, "its value is null");
                ensure!(isize::try_from(size).is_ok(), CL_INVALID_ARG_SIZE, "{size} is not a size");
                Argument::Bytes(slice::from_raw_parts(value.cast(), size))
            }
            ArgumentKind::Local => {
                ensure!(
                    value.is_null(),
                    CL_INVALID_ARG_VALUE,
                    "local memory takes a size but no value"
                );
                Argument::Local(size)
            }
            ArgumentKind::Global | ArgumentKind::Constant if handle()?.is_null() => {
                Argument::Address(0)
            }
            ArgumentKind::Global
            | ArgumentKind::Constant
            | ArgumentKind::Image { .. }
            | ArgumentKind::Pipe(_) => {
                Argument::Memory(Arc::clone(&*Memory::from_handle(handle()?)?))
            }
            ArgumentKind::Sampler => {
                Argument::Sampler(Arc::clone(&*Sampler::from_handle(handle()?)?))
            }
            ArgumentKind::Queue => {
                let queue = Queue::from_handle(handle()?);
                let queue =
                    queue.map_err(|error| Error { code: CL_INVALID_DEVICE_QUEUE, ..error })?;
                Argument::Queue(Arc::clone(&queue))
            }
        }
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clSetKernelArgSVMPointer(
    kernel: cl_kernel,
    index: cl_uint,
    pointer: *const c_void,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clSetKernelArgSVMPointer", kernel, || {
            let address = Argument::Address(pointer.expose_provenance());
            Kernel::from_handle(kernel)?.set_argument(index as usize, |_| Ok(address))
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clSetKernelArgDevicePointerEXT(
    kernel: cl_kernel,
    index: cl_uint,
    address: cl_mem_device_address_ext,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clSetKernelArgDevicePointerEXT", kernel, || {
            Kernel::from_handle(kernel)?.set_argument(index as usize, |parameter| {
                let is_global = parameter.kind == ArgumentKind::Global;
                ensure!(is_global, CL_INVALID_ARG_INDEX, "it is not a pointer to global memory");
                Ok(Argument::Address(address as usize))
            })
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clSetKernelExecInfo(
    kernel: cl_kernel,
    name: cl_kernel_exec_info,
    size: usize,
    value: *const c_void,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clSetKernelExecInfo", kernel, || {
            set_execution_info(&*Kernel::from_handle(kernel)?, name, size, value)
        })
    }
}

/// Kernels reach all of the host's memory anyway, so only a list of pointers is remembered.
///
/// # Safety
/// `value` is null or has `size` bytes.
pub unsafe fn set_execution_info(
    kernel: &Kernel,
    name: cl_kernel_exec_info,
    size: usize,
    value: *const c_void,
) -> Result<()> {
    let size_fits = match name {
        CL_KERNEL_EXEC_INFO_SVM_PTRS
        | CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL
        | CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT => size.is_multiple_of(size_of::<*const c_void>()),
        CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM
        | CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL
        | CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL
        | CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL => {
            lenient(size > size_of::<cl_bool>(), "truth value that is wider than a cl_bool");
            size >= size_of::<cl_bool>()
        }
        _ => bail!(CL_INVALID_VALUE, "{name:#x} is not a kind of execution information"),
    };
    ensure!(size_fits, CL_INVALID_VALUE, "{name:#x} cannot have {size} bytes");
    ensure!(size == 0 || !value.is_null(), CL_INVALID_VALUE, "the value is null");
    if let CL_KERNEL_EXEC_INFO_SVM_PTRS | CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL = name {
        // SAFETY: passed on from the caller.
        let read = |index| unsafe { value.cast::<usize>().add(index).read_unaligned() };
        kernel.set_indirect_addresses((0..size / size_of::<usize>()).map(read).collect());
    }
    Ok(())
}
