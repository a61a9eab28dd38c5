//! Pipes.

use std::ffi::c_void;

use gantry_cl_headers::*;
use gantry_runtime::memory::Pipe;
use gantry_runtime::{Context, Memory, Result, bail};

use crate::boundary::{InfoSink, Object, Properties, create, entry};

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreatePipe(
    context: cl_context,
    flags: cl_mem_flags,
    packet_size: cl_uint,
    capacity: cl_uint,
    properties: *const cl_pipe_properties,
    errcode_ret: *mut cl_int,
) -> cl_mem {
    // SAFETY: the API's contract.
    unsafe {
        create("clCreatePipe", context, errcode_ret, || {
            let context = Context::from_handle(context)?;
            let properties =
                Properties::<cl_mem_properties>::read(properties.cast(), &[], CL_INVALID_VALUE)?;
            Memory::new_pipe(
                &context,
                flags,
                properties.into_list(),
                Pipe { packet_size, capacity },
            )
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetPipeInfo(
    pipe: cl_mem,
    param_name: cl_pipe_info,
    param_value_size: usize,
    param_value: *mut c_void,
    param_value_size_ret: *mut usize,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clGetPipeInfo", pipe, || {
            let out = InfoSink::new(param_value_size, param_value, param_value_size_ret);
            pipe_info(&*Memory::from_handle(pipe)?, param_name, out)
        })
    }
}

fn pipe_info(memory: &Memory, name: cl_pipe_info, out: InfoSink) -> Result<()> {
    let pipe = memory.pipe()?;
    match name {
        CL_PIPE_PACKET_SIZE => out.put::<cl_uint>(pipe.packet_size),
        CL_PIPE_MAX_PACKETS => out.put::<cl_uint>(pipe.capacity),
        CL_PIPE_PROPERTIES => out.put_slice::<cl_mem_properties>(memory.properties()),
        _ => bail!(CL_INVALID_VALUE, "{name:#x} is not a pipe query"),
    }
}
