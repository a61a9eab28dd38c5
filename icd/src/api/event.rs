//! Events.

use std::ffi::c_void;
use std::sync::Arc;

use gantry_cl_headers::*;
use gantry_runtime::check::host::observe_event;
use gantry_runtime::schedule::Moment;
use gantry_runtime::{Context, Event, Result, bail};

use crate::boundary::{
    InfoSink, NO_HANDLE, Object, UserData, create, entry, handle_or_null, read_list, required,
};

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateUserEvent(
    context: cl_context,
    errcode_ret: *mut cl_int,
) -> cl_event {
    // SAFETY: the API's contract.
    unsafe {
        create("clCreateUserEvent", context, errcode_ret, || {
            Ok(Event::new_user(&*Context::from_handle(context)?))
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clSetUserEventStatus(event: cl_event, status: cl_int) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clSetUserEventStatus", event, || {
            // An owned reference, because a callback that this sets off may release the caller's.
            Arc::clone(&*Event::from_handle(event)?).set_user_status(status)
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clRetainEvent(event: cl_event) -> cl_int {
    // SAFETY: the API's contract.
    unsafe { entry("clRetainEvent", event, || Event::retain(event)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clReleaseEvent(event: cl_event) -> cl_int {
    // SAFETY: the API's contract.
    unsafe { entry("clReleaseEvent", event, || Event::release(event)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clWaitForEvents(num_events: cl_uint, events: *const cl_event) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clWaitForEvents", NO_HANDLE, || {
            let events = Event::from_handles(read_list(num_events, events, "the list of events")?)?;
            let outcome = Event::wait_for_all(&events);
            events.iter().for_each(observe_event);
            outcome
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clSetEventCallback(
    event: cl_event,
    status: cl_int,
    pfn_notify: Option<unsafe extern "C" fn(cl_event, cl_int, *mut c_void)>,
    user_data: *mut c_void,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clSetEventCallback", event, || {
            // An owned reference, because the callback may release the caller's before this returns.
            let event = Arc::clone(&*Event::from_handle(event)?);
            let (notify, data) = (required(pfn_notify, "the callback")?, UserData::new(user_data));
            event.listen(status, move |event, status| {
                if status <= CL_COMPLETE {
                    observe_event(event);
                }
                notify(event.handle(), status, data.get())
            })
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetEventInfo(
    event: cl_event,
    param_name: cl_event_info,
    param_value_size: usize,
    param_value: *mut c_void,
    param_value_size_ret: *mut usize,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clGetEventInfo", event, || {
            let out = InfoSink::new(param_value_size, param_value, param_value_size_ret);
            event_info(&*Event::from_handle(event)?, param_name, out)
        })
    }
}

fn event_info(event: &Arc<Event>, name: cl_event_info, out: InfoSink) -> Result<()> {
    match name {
        CL_EVENT_COMMAND_QUEUE => out.put::<cl_command_queue>(handle_or_null(event.queue())),
        CL_EVENT_CONTEXT => out.put::<cl_context>(event.context().handle()),
        CL_EVENT_COMMAND_TYPE => out.put::<cl_command_type>(event.command_type()),
        CL_EVENT_COMMAND_EXECUTION_STATUS => {
            let status = event.status();
            if status <= CL_COMPLETE {
                observe_event(event);
            }
            out.put::<cl_int>(status)
        }
        CL_EVENT_REFERENCE_COUNT => out.put::<cl_uint>(event.reference_count()),
        _ => bail!(CL_INVALID_VALUE, "{name:#x} is not an event query"),
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetEventProfilingInfo(
    event: cl_event,
    param_name: cl_profiling_info,
    param_value_size: usize,
    param_value: *mut c_void,
    param_value_size_ret: *mut usize,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clGetEventProfilingInfo", event, || {
            let out = InfoSink::new(param_value_size, param_value, param_value_size_ret);
            let event = Event::from_handle(event)?;
            out.put::<cl_ulong>(event.time(moment(param_name)?).inspect(|_| observe_event(&event))?)
        })
    }
}

fn moment(name: cl_profiling_info) -> Result<Moment> {
    Ok(match name {
        CL_PROFILING_COMMAND_QUEUED => Moment::Queued,
        CL_PROFILING_COMMAND_SUBMIT => Moment::Submitted,
        CL_PROFILING_COMMAND_START => Moment::Started,
        CL_PROFILING_COMMAND_END => Moment::Ended,
        CL_PROFILING_COMMAND_COMPLETE => Moment::Completed,
        _ => bail!(CL_INVALID_VALUE, "{name:#x} is not a profiling query"),
    })
}
