//! Command queues, and the commands that only order others.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use gantry_cl_headers::*;
use gantry_runtime::check::host;
use gantry_runtime::device::features::{self, Version};
use gantry_runtime::schedule::{Nothing, QueueSpec};
use gantry_runtime::{Context, Device, Error, Queue, Result, bail, ensure};

use crate::boundary::{
    InfoSink, Object, Out, Properties, Submission, create, entry, handle_or_null,
};

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateCommandQueue(
    context: cl_context,
    device: cl_device_id,
    flags: cl_command_queue_properties,
    errcode_ret: *mut cl_int,
) -> cl_command_queue {
    // SAFETY: the API's contract.
    unsafe {
        create("clCreateCommandQueue", context, errcode_ret, || {
            let (context, device) = (Context::from_handle(context)?, Device::from_handle(device)?);
            Queue::check_host_flags(flags)?;
            Queue::new(&context, &device, QueueSpec { flags, ..QueueSpec::default() })
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateCommandQueueWithProperties(
    context: cl_context,
    device: cl_device_id,
    properties: *const cl_queue_properties,
    errcode_ret: *mut cl_int,
) -> cl_command_queue {
    // SAFETY: the API's contract.
    unsafe {
        create("clCreateCommandQueueWithProperties", context, errcode_ret, || {
            if !features::has("cl_khr_create_command_queue") {
                features::require_version(Version(2, 0))?;
            }
            let (context, device) = (Context::from_handle(context)?, Device::from_handle(device)?);
            let [flags, size] = [CL_QUEUE_PROPERTIES, CL_QUEUE_SIZE].map(cl_queue_properties::from);
            let properties = Properties::read(properties, &[flags, size], CL_INVALID_VALUE)?;
            let (flags, size) = (properties.get(flags).unwrap_or(0), properties.get(size));
            Queue::new(
                &context,
                &device,
                QueueSpec { flags, size, properties: properties.into_list() },
            )
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clRetainCommandQueue(queue: cl_command_queue) -> cl_int {
    // SAFETY: the API's contract.
    unsafe { entry("clRetainCommandQueue", queue, || Queue::retain(queue)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clReleaseCommandQueue(queue: cl_command_queue) -> cl_int {
    // SAFETY: the API's contract.
    unsafe { entry("clReleaseCommandQueue", queue, || Queue::release(queue)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetCommandQueueInfo(
    queue: cl_command_queue,
    param_name: cl_command_queue_info,
    param_value_size: usize,
    param_value: *mut c_void,
    param_value_size_ret: *mut usize,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clGetCommandQueueInfo", queue, || {
            let out = InfoSink::new(param_value_size, param_value, param_value_size_ret);
            queue_info(&*Queue::from_handle(queue)?, param_name, out)
        })
    }
}

fn queue_info(queue: &Arc<Queue>, name: cl_command_queue_info, out: InfoSink) -> Result<()> {
    match name {
        CL_QUEUE_CONTEXT => out.put::<cl_context>(queue.context().handle()),
        CL_QUEUE_DEVICE => out.put::<cl_device_id>(queue.device().handle()),
        CL_QUEUE_REFERENCE_COUNT => out.put::<cl_uint>(queue.reference_count()),
        CL_QUEUE_PROPERTIES => out.put::<cl_command_queue_properties>(queue.flags()),
        CL_QUEUE_PROPERTIES_ARRAY => out.put_slice::<cl_queue_properties>(queue.properties()),
        CL_QUEUE_SIZE => out.put::<cl_uint>(queue.size()?),
        CL_QUEUE_DEVICE_DEFAULT => {
            let default = queue.context().queues.default_on(queue.device());
            out.put::<cl_command_queue>(handle_or_null(default.as_ref()))
        }
        _ => bail!(CL_INVALID_VALUE, "{name:#x} is not a command queue query"),
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clSetCommandQueueProperty(
    queue: cl_command_queue,
    flags: cl_command_queue_properties,
    enable: cl_bool,
    old_flags: *mut cl_command_queue_properties,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clSetCommandQueueProperty", queue, || {
            let queue = Queue::from_handle(queue)?;
            Out::new(old_flags).set(queue.switch_flags(flags, enable != CL_FALSE)?);
            host::observe_queue(&queue);
            Ok(())
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clSetDefaultDeviceCommandQueue(
    context: cl_context,
    device: cl_device_id,
    queue: cl_command_queue,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clSetDefaultDeviceCommandQueue", context, || {
            let (context, device) = (Context::from_handle(context)?, Device::from_handle(device)?);
            context.check_device(&device)?;
            features::require(features::DEVICE_ENQUEUE)?;
            context.queues.set_default(&device, &*Queue::from_handle(queue)?)
        })
    }
}

/// Commands start by themselves, so there is nothing to flush.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clFlush(queue: cl_command_queue) -> cl_int {
    // SAFETY: the API's contract.
    unsafe { entry("clFlush", queue, || Queue::from_handle(queue)?.check_on_host()) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clFinish(queue: cl_command_queue) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clFinish", queue, || {
            let queue = Queue::from_handle(queue)?;
            // A callback may release the application's reference.
            let watched = host::is_on().then(|| Arc::clone(&queue));
            let outcome = queue.finish();
            watched.iter().for_each(host::observe_queue);
            outcome
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueMarkerWithWaitList(
    queue: cl_command_queue,
    num_events: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clEnqueueMarkerWithWaitList", queue, || {
            Submission::new(queue, num_events, wait_list, event)?
                .enqueue(CL_COMMAND_MARKER, Nothing)
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueBarrierWithWaitList(
    queue: cl_command_queue,
    num_events: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clEnqueueBarrierWithWaitList", queue, || {
            Submission::new(queue, num_events, wait_list, event)?
                .enqueue(CL_COMMAND_BARRIER, Nothing)
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueMarker(queue: cl_command_queue, event: *mut cl_event) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clEnqueueMarker", queue, || {
            let submission = Submission::new(queue, 0, ptr::null(), event)?;
            ensure!(!event.is_null(), CL_INVALID_VALUE, "a marker needs a place for its event");
            submission.enqueue(CL_COMMAND_MARKER, Nothing)
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueBarrier(queue: cl_command_queue) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clEnqueueBarrier", queue, || {
            Submission::new(queue, 0, ptr::null(), ptr::null_mut())?
                .enqueue(CL_COMMAND_BARRIER, Nothing)
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clEnqueueWaitForEvents(
    queue: cl_command_queue,
    num_events: cl_uint,
    events: *const cl_event,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clEnqueueWaitForEvents", queue, || {
            Queue::from_handle(queue)?;
            ensure!(num_events > 0 && !events.is_null(), CL_INVALID_VALUE, "no events are listed");
            let older_code = |error: Error| match error.code {
                CL_INVALID_EVENT_WAIT_LIST => Error { code: CL_INVALID_EVENT, ..error },
                _ => error,
            };
            let submission = Submission::new(queue, num_events, events, ptr::null_mut());
            submission.map_err(older_code)?.enqueue(CL_COMMAND_BARRIER, Nothing)
        })
    }
}
