//! Recorded launches, and their updates (`cl_khr_command_buffer_mutable_dispatch`).

use std::ffi::c_void;
use std::sync::Arc;

use gantry_cl_headers::*;
use gantry_runtime::command_buffer::{Dispatch, DispatchSpec};
use gantry_runtime::launch::Argument;
use gantry_runtime::{CommandBuffer, Kernel, MutableCommand, Result, bail, ensure};

use super::kernel::{read_argument, set_execution_info};
use super::launch::read_range;
use crate::boundary::{InfoSink, Object, Out, Properties, Recording, entry, read_list, required};

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCommandNDRangeKernelKHR(
    command_buffer: cl_command_buffer_khr,
    queue: cl_command_queue,
    properties: *const cl_command_properties_khr,
    kernel: cl_kernel,
    work_dim: cl_uint,
    global_offset: *const usize,
    global_size: *const usize,
    local_size: *const usize,
    num_sync_points: cl_uint,
    wait_list: *const cl_sync_point_khr,
    sync_point: *mut cl_sync_point_khr,
    mutable_handle: *mut cl_mutable_command_khr,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clCommandNDRangeKernelKHR", command_buffer, || {
            let recording =
                Recording::new(command_buffer, queue, num_sync_points, wait_list, sync_point)?;
            let kernel = Kernel::from_handle(kernel)?;
            let range = read_range(work_dim, global_offset, global_size, local_size)?;
            let known @ [fields, asserts] =
                [CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR, CL_MUTABLE_DISPATCH_ASSERTS_KHR];
            let properties = Properties::read(properties, &known, CL_INVALID_VALUE)?;
            let spec = DispatchSpec {
                fields: properties.get(fields).unwrap_or(MutableCommand::FIELDS),
                asserts: properties.get(asserts).unwrap_or(0),
                properties: properties.into_list(),
            };
            let (sync_point, command) = recording.buffer.record_launch(&kernel, range, spec)?;
            recording.sync_point.set(sync_point);
            Out::new(mutable_handle).set(command.handle());
            Ok(())
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clUpdateMutableCommandsKHR(
    command_buffer: cl_command_buffer_khr,
    num_configs: cl_uint,
    types: *const cl_command_buffer_update_type_khr,
    configs: *mut *const c_void,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clUpdateMutableCommandsKHR", command_buffer, || {
            let buffer = CommandBuffer::from_handle(command_buffer)?;
            buffer.check_updatable()?;
            for &kind in read_list(num_configs, types, "the list of types")? {
                let known = kind == CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR;
                ensure!(known, CL_INVALID_VALUE, "{kind} is not a type of update");
            }
            let configs = read_list(num_configs, configs, "the list of updates")?.iter();
            let configs =
                configs.map(|config| config.cast::<cl_mutable_dispatch_config_khr>().as_ref());
            let configs: Vec<_> = required(configs.collect(), "one of the updates")?;
            let handles: Vec<_> = configs.iter().map(|config| config.command).collect();
            let commands = MutableCommand::from_handles(&handles)?;
            buffer.update(&commands, |at, dispatch| apply(configs[at], &commands[at], dispatch))
        })
    }
}

unsafe fn apply(
    config: &cl_mutable_dispatch_config_khr,
    command: &MutableCommand,
    dispatch: &mut Dispatch,
) -> Result<()> {
    let (offset, global, local) =
        (config.global_work_offset, config.global_work_size, config.local_work_size);
    let changes = [
        (!offset.is_null(), CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR),
        (!global.is_null(), CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR),
        (!local.is_null(), CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR),
        (config.num_args > 0 || config.num_svm_args > 0, CL_MUTABLE_DISPATCH_ARGUMENTS_KHR),
        (config.num_exec_infos > 0, CL_MUTABLE_DISPATCH_EXEC_INFO_KHR),
    ];
    command.check_updatable(
        changes.into_iter().filter_map(|(made, field)| made.then_some(field)).sum(),
    )?;
    let Dispatch { kernel, range } = dispatch;
    let same = [0, range.dimensions].contains(&config.work_dim);
    ensure!(
        same,
        CL_INVALID_OPERATION,
        "the launch was recorded with {} dimensions",
        range.dimensions
    );

    // SAFETY: the API's contract.
    let new = unsafe {
        for new in read_list(config.num_args, config.arg_list, "the list of arguments")? {
            kernel.set_argument(new.arg_index as usize, |old| {
                read_argument(old.kind, new.arg_size, new.arg_value)
            })?;
        }
        for new in read_list(config.num_svm_args, config.arg_svm_list, "the list of pointers")? {
            let address = Argument::Address(new.arg_value.expose_provenance());
            kernel.set_argument(new.arg_index as usize, |_| Ok(address))?;
        }
        for info in read_list(config.num_exec_infos, config.exec_info_list, "the list of hints")? {
            set_execution_info(kernel, info.param_name, info.param_value_size, info.param_value)?;
        }
        read_range(range.dimensions, offset, global, local)?
    };
    range.offset = if offset.is_null() { range.offset } else { new.offset };
    range.global = if global.is_null() { range.global } else { new.global };
    range.local = new.local.or(range.local);
    Ok(())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetMutableCommandInfoKHR(
    command: cl_mutable_command_khr,
    param_name: cl_mutable_command_info_khr,
    param_value_size: usize,
    param_value: *mut c_void,
    param_value_size_ret: *mut usize,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clGetMutableCommandInfoKHR", command, || {
            let out = InfoSink::new(param_value_size, param_value, param_value_size_ret);
            command_info(&*MutableCommand::from_handle(command)?, param_name, out)
        })
    }
}

fn command_info(
    command: &Arc<MutableCommand>,
    name: cl_mutable_command_info_khr,
    out: InfoSink,
) -> Result<()> {
    let (buffer, range) = (command.buffer()?, command.range());
    let put_sizes = |out: InfoSink, sizes: [u64; 3]| {
        out.put_slice::<usize>(&sizes.map(|size| size as usize)[..range.dimensions as usize])
    };
    match name {
        CL_MUTABLE_COMMAND_COMMAND_QUEUE_KHR => {
            out.put::<cl_command_queue>(buffer.queue().handle())
        }
        CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR => out.put::<cl_command_buffer_khr>(buffer.handle()),
        CL_MUTABLE_COMMAND_COMMAND_TYPE_KHR => {
            out.put::<cl_command_type>(CL_COMMAND_NDRANGE_KERNEL)
        }
        CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR => {
            out.put_slice::<cl_command_properties_khr>(command.properties())
        }
        CL_MUTABLE_DISPATCH_KERNEL_KHR => out.put::<cl_kernel>(command.kernel().handle()),
        CL_MUTABLE_DISPATCH_DIMENSIONS_KHR => out.put::<cl_uint>(range.dimensions),
        CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR => put_sizes(out, range.offset),
        CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR => put_sizes(out, range.global),
        CL_MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR => put_sizes(out, range.local.unwrap_or_default()),
        _ => bail!(CL_INVALID_VALUE, "{name:#x} is not a mutable command query"),
    }
}
