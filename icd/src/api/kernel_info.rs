//! Queries about kernels.

use std::ffi::c_void;
use std::slice;
use std::sync::Arc;

use gantry_cl_headers::*;
use gantry_runtime::device::{features, limits};
use gantry_runtime::kernel::{AccessQualifier, ArgumentInfo, ArgumentKind, KernelInfo};
use gantry_runtime::{Device, Kernel, Result, bail, ensure};

use crate::boundary::{InfoSink, Object, entry};

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetKernelInfo(
    kernel: cl_kernel,
    param_name: cl_kernel_info,
    param_value_size: usize,
    param_value: *mut c_void,
    param_value_size_ret: *mut usize,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clGetKernelInfo", kernel, || {
            let out = InfoSink::new(param_value_size, param_value, param_value_size_ret);
            kernel_info(&*Kernel::from_handle(kernel)?, param_name, out)
        })
    }
}

fn kernel_info(kernel: &Arc<Kernel>, name: cl_kernel_info, out: InfoSink) -> Result<()> {
    match name {
        CL_KERNEL_FUNCTION_NAME => out.put_str(&kernel.info().name),
        CL_KERNEL_NUM_ARGS => out.put::<cl_uint>(kernel.info().arguments.len() as _),
        CL_KERNEL_REFERENCE_COUNT => out.put::<cl_uint>(kernel.reference_count()),
        CL_KERNEL_CONTEXT => out.put::<cl_context>(kernel.context().handle()),
        CL_KERNEL_PROGRAM => out.put::<cl_program>(kernel.program().handle()),
        CL_KERNEL_ATTRIBUTES => out.put_str(kernel.info().attributes()),
        _ => bail!(CL_INVALID_VALUE, "{name:#x} is not a kernel query"),
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetKernelArgInfo(
    kernel: cl_kernel,
    index: cl_uint,
    param_name: cl_kernel_arg_info,
    param_value_size: usize,
    param_value: *mut c_void,
    param_value_size_ret: *mut usize,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clGetKernelArgInfo", kernel, || {
            let out = InfoSink::new(param_value_size, param_value, param_value_size_ret);
            argument_info(Kernel::from_handle(kernel)?.argument(index as usize)?, param_name, out)
        })
    }
}

fn argument_info(argument: &ArgumentInfo, name: cl_kernel_arg_info, out: InfoSink) -> Result<()> {
    let known = |text: &str| {
        ensure!(
            !text.is_empty(),
            CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
            "the program's SPIR-V does not say"
        );
        Ok(text.to_owned())
    };
    match name {
        CL_KERNEL_ARG_NAME => out.put_str(known(&argument.name)?),
        CL_KERNEL_ARG_TYPE_NAME => out.put_str(known(&argument.type_name)?),
        CL_KERNEL_ARG_ADDRESS_QUALIFIER => {
            out.put::<cl_kernel_arg_address_qualifier>(match argument.kind {
                ArgumentKind::Global | ArgumentKind::Image { .. } | ArgumentKind::Pipe(_) => {
                    CL_KERNEL_ARG_ADDRESS_GLOBAL
                }
                ArgumentKind::Constant => CL_KERNEL_ARG_ADDRESS_CONSTANT,
                ArgumentKind::Local => CL_KERNEL_ARG_ADDRESS_LOCAL,
                ArgumentKind::Value | ArgumentKind::Sampler | ArgumentKind::Queue => {
                    CL_KERNEL_ARG_ADDRESS_PRIVATE
                }
            })
        }
        CL_KERNEL_ARG_ACCESS_QUALIFIER => {
            out.put::<cl_kernel_arg_access_qualifier>(match argument.access() {
                Some(AccessQualifier::ReadOnly) => CL_KERNEL_ARG_ACCESS_READ_ONLY,
                Some(AccessQualifier::WriteOnly) => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
                Some(AccessQualifier::ReadWrite) => CL_KERNEL_ARG_ACCESS_READ_WRITE,
                None => CL_KERNEL_ARG_ACCESS_NONE,
            })
        }
        CL_KERNEL_ARG_TYPE_QUALIFIER => {
            let qualifiers = [
                (
                    argument.is_const || argument.kind == ArgumentKind::Constant,
                    CL_KERNEL_ARG_TYPE_CONST,
                ),
                (argument.is_restrict, CL_KERNEL_ARG_TYPE_RESTRICT),
                (argument.is_volatile, CL_KERNEL_ARG_TYPE_VOLATILE),
                (matches!(argument.kind, ArgumentKind::Pipe(_)), CL_KERNEL_ARG_TYPE_PIPE),
            ];
            let present =
                qualifiers.into_iter().filter_map(|(has, bit)| has.then_some(u64::from(bit)));
            out.put::<cl_kernel_arg_type_qualifier>(present.sum())
        }
        _ => bail!(CL_INVALID_VALUE, "{name:#x} is not a kernel argument query"),
    }
}

/// The kernel as it is on `device`, which may be null.
unsafe fn info_on(kernel: &Kernel, device: cl_device_id) -> Result<KernelInfo> {
    // SAFETY: the API's contract.
    let device = (!device.is_null()).then(|| unsafe { Device::from_handle(device) }).transpose()?;
    kernel.info_on(device.as_deref())
}

fn largest_group(kernel: &KernelInfo) -> usize {
    let required =
        kernel.required_group_size.map(|size| size.into_iter().fold(1, u64::saturating_mul));
    required.unwrap_or(u64::MAX).min(kernel.group_limits.items) as usize
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetKernelWorkGroupInfo(
    kernel: cl_kernel,
    device: cl_device_id,
    param_name: cl_kernel_work_group_info,
    param_value_size: usize,
    param_value: *mut c_void,
    param_value_size_ret: *mut usize,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clGetKernelWorkGroupInfo", kernel, || {
            let out = InfoSink::new(param_value_size, param_value, param_value_size_ret);
            let kernel = Kernel::from_handle(kernel)?;
            work_group_info(&kernel, &info_on(&kernel, device)?, param_name, out)
        })
    }
}

fn work_group_info(
    kernel: &Kernel,
    info: &KernelInfo,
    name: cl_kernel_work_group_info,
    out: InfoSink,
) -> Result<()> {
    match name {
        CL_KERNEL_WORK_GROUP_SIZE => out.put::<usize>(largest_group(info)),
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE => out
            .put::<[usize; 3]>(info.required_group_size.unwrap_or_default().map(|size| size as _)),
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => {
            out.put::<usize>(limits::work_group_multiple())
        }
        CL_KERNEL_LOCAL_MEM_SIZE => {
            out.put::<cl_ulong>(info.local_bytes.saturating_add(kernel.local_argument_bytes()))
        }
        CL_KERNEL_PRIVATE_MEM_SIZE => out.put::<cl_ulong>(info.private_bytes),
        // Nothing is set aside for spills: they go to the stack of the thread.
        CL_KERNEL_SPILL_MEM_SIZE_INTEL => out.put::<cl_ulong>(0),
        CL_KERNEL_GLOBAL_WORK_SIZE => {
            bail!(CL_INVALID_VALUE, "only a built-in kernel has a global size")
        }
        _ => bail!(CL_INVALID_VALUE, "{name:#x} is not a work-group query"),
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetKernelSubGroupInfo(
    kernel: cl_kernel,
    device: cl_device_id,
    param_name: cl_kernel_sub_group_info,
    input_size: usize,
    input: *const c_void,
    param_value_size: usize,
    param_value: *mut c_void,
    param_value_size_ret: *mut usize,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clGetKernelSubGroupInfo", kernel, || {
            let out = InfoSink::new(param_value_size, param_value, param_value_size_ret);
            let info = info_on(&*Kernel::from_handle(kernel)?, device)?;
            let words = if input.is_null() { 0 } else { size_t_count(input_size) };
            let input = if words == 0 { &[] } else { slice::from_raw_parts(input.cast(), words) };
            sub_group_info(&info, param_name, input, size_t_count(param_value_size), out)
        })
    }
}

/// How many dimensions an array of `bytes` has; zero if it is not an array of one to three.
fn size_t_count(bytes: usize) -> usize {
    (1..=3).find(|count| count * size_of::<usize>() == bytes).unwrap_or(0)
}

fn sub_group_info(
    kernel: &KernelInfo,
    name: cl_kernel_sub_group_info,
    input: &[usize],
    dimensions: usize,
    out: InfoSink,
) -> Result<()> {
    ensure!(features::has_sub_groups(), CL_INVALID_OPERATION, "the device has no sub-groups");
    let size = kernel.sub_group_size() as usize;
    let items = || {
        ensure!(!input.is_empty(), CL_INVALID_VALUE, "the input must be a local size");
        Ok(input.iter().copied().fold(1, usize::saturating_mul))
    };
    match name {
        CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => out.put::<usize>(items().map(|_| size)?),
        CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => out.put::<usize>(items()?.div_ceil(size)),
        CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
            let &[count] = input else { bail!(CL_INVALID_VALUE, "the input must be one count") };
            let items = count.saturating_mul(size);
            let fits = (1..=largest_group(kernel)).contains(&items);
            let local = if fits { [items, 1, 1] } else { [0; 3] };
            out.put_slice::<usize>(&local[..if dimensions == 0 { 3 } else { dimensions }])
        }
        CL_KERNEL_MAX_NUM_SUB_GROUPS => out.put::<usize>(largest_group(kernel).div_ceil(size)),
        CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL => {
            out.put::<usize>(kernel.required_sub_group_size.unwrap_or(0) as _)
        }
        CL_KERNEL_COMPILE_NUM_SUB_GROUPS => {
            out.put::<usize>(kernel.required_sub_groups.unwrap_or(0) as _)
        }
        _ => bail!(CL_INVALID_VALUE, "{name:#x} is not a sub-group query"),
    }
}
