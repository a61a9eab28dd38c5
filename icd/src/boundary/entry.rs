//! The frame around every entry point: no panic gets out, and every error is explained.
//!
//! Each function takes the entry point's name and the handle that it mainly acts on, whose context
//! is told the reason for an error.

use std::ptr;
use std::sync::{Arc, Once};

use gantry_cl_headers::*;
use gantry_runtime::error::catch_panic;
use gantry_runtime::report::call::{self, Call};
use gantry_runtime::{Error, Result, settings};

use super::handle::context_of;
use super::{Handle, Object, Out};

/// For entry points that return a code.
///
/// # Safety
/// `subject` follows the API's contract.
#[inline]
pub unsafe fn entry(
    name: &'static str,
    subject: Handle,
    body: impl FnOnce() -> Result<()>,
) -> cl_int {
    let _call = Call::enter(name);
    match catch_panic(body) {
        Ok(()) => CL_SUCCESS,
        // SAFETY: passed on from the caller.
        Err(error) => unsafe { report(name, subject, &error) },
    }
}

/// For entry points that return a pointer, null on failure, and store their code.
///
/// # Safety
/// `subject` and `errcode_ret` follow the API's contract.
pub unsafe fn entry_with_value<T>(
    name: &'static str,
    subject: Handle,
    errcode_ret: *mut cl_int,
    body: impl FnOnce() -> Result<*mut T>,
) -> *mut T {
    let mut value = ptr::null_mut();
    // SAFETY: passed on from the caller.
    unsafe { Out::new(errcode_ret).set(entry(name, subject, || body().map(|v| value = v))) };
    value
}

/// For entry points that return a new object and store their code.
///
/// # Safety
/// `subject` and `errcode_ret` follow the API's contract.
pub unsafe fn create<T: Object>(
    name: &'static str,
    subject: Handle,
    errcode_ret: *mut cl_int,
    body: impl FnOnce() -> Result<Arc<T>>,
) -> Handle {
    // SAFETY: passed on from the caller.
    unsafe { entry_with_value(name, subject, errcode_ret, || body().map(T::into_handle)) }
}

/// A panic is reported as an error like any other, so Rust's own message is printed only if the
/// user wants a log. The hook belongs to this library's copy of `std`, not to the host's.
pub fn quieten_panics() {
    static DONE: Once = Once::new();
    if !settings::settings().log {
        DONE.call_once(|| std::panic::set_hook(Box::new(|_| {})));
    }
}

#[cold]
unsafe fn report(name: &'static str, subject: Handle, error: &Error) -> cl_int {
    call::failed(error);
    let message = format!("{name}: {error}");
    // SAFETY: passed on from the caller.
    match unsafe { context_of(subject) } {
        Some(context) => context.report(&message),
        None => settings::log(&message),
    }
    error.code
}
