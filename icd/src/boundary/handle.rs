//! Handles. A handle is the address of the [`Header`] inside an object that lives in an `Arc`.
//!
//! Each reference that the application holds is one strong count of that `Arc`, so an object
//! outlives its last release for as long as other objects use it, and can be retained again.

use std::ffi::c_void;
use std::mem::{ManuallyDrop, offset_of};
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use gantry_cl_headers::*;
use gantry_runtime::object::Header;
use gantry_runtime::report::leaks;
use gantry_runtime::{Context, Result, bail, ensure};
use smallvec::SmallVec;

use crate::dispatch;

pub type Handle = *mut c_void;

/// The subject of an entry point that acts on no object with a context.
pub const NO_HANDLE: Handle = ptr::null_mut();

/// An object that the application lends for the length of a call.
pub type Borrowed<T> = ManuallyDrop<Arc<T>>;

/// What a loader of `cl_khr_icd` 2.0 wants in every object.
static DISPATCH_DATA: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());

pub fn set_dispatch_data(data: *mut c_void) {
    DISPATCH_DATA.store(data, Relaxed);
}

macro_rules! objects {
    ($($type:ident: $tag:literal, $invalid:ident, $noun:literal, $context:expr;)*) => {
        $(impl Object for gantry_runtime::$type {
            const TAG: u32 = u32::from_le_bytes(*$tag);
            const INVALID: cl_int = $invalid;
            const NOUN: &str = $noun;
            const HEADER_OFFSET: usize = offset_of!(Self, header);

            fn header(&self) -> &Header {
                &self.header
            }
        })*

        /// The context of any kind of object.
        ///
        /// # Safety
        /// `handle` follows the API's contract.
        pub(super) unsafe fn context_of(handle: Handle) -> Option<Arc<Context>> {
            $(// SAFETY: passed on from the caller.
            if let Some(object) = unsafe { gantry_runtime::$type::recognise(handle) } {
                let context: fn(&Arc<gantry_runtime::$type>) -> Option<&Arc<Context>> = $context;
                return context(&object).cloned();
            })*
            None
        }
    };
}

objects! {
    // type   tag      code for a bad handle     noun             its context
    Platform: b"Gplt", CL_INVALID_PLATFORM,      "platform",      |_| None;
    Device:   b"Gdev", CL_INVALID_DEVICE,        "device",        |_| None;
    Context:  b"Gctx", CL_INVALID_CONTEXT,       "context",       |it| Some(it);
    Queue:    b"Gque", CL_INVALID_COMMAND_QUEUE, "command queue", |it| Some(it.context());
    Memory:   b"Gmem", CL_INVALID_MEM_OBJECT,    "memory object", |it| Some(it.context());
    Event:    b"Gevt", CL_INVALID_EVENT,         "event",         |it| Some(it.context());
    Program:  b"Gprg", CL_INVALID_PROGRAM,       "program",       |it| Some(it.context());
    Kernel:   b"Gkrn", CL_INVALID_KERNEL,        "kernel",        |it| Some(it.context());
    Sampler:  b"Gsmp", CL_INVALID_SAMPLER,       "sampler",       |it| Some(it.context());
    Semaphore: b"Gsem", CL_INVALID_SEMAPHORE_KHR, "semaphore",    |it| Some(it.context());
    CommandBuffer: b"Gcbf", CL_INVALID_COMMAND_BUFFER_KHR, "command buffer",
        |it| Some(it.context());
    MutableCommand: b"Gcmd", CL_INVALID_MUTABLE_COMMAND_KHR, "mutable command",
        |it| Some(it.kernel().context());
}

/// A runtime type that has handles.
pub trait Object: Sized {
    const TAG: u32;
    const INVALID: cl_int;
    const NOUN: &str;
    const HEADER_OFFSET: usize;

    fn header(&self) -> &Header;

    /// The handle, without a reference for the application: what queries return.
    fn handle(self: &Arc<Self>) -> Handle {
        let header = self.header();
        header.dispatch.store(dispatch::table(), Relaxed);
        header.dispatch_data.store(DISPATCH_DATA.load(Relaxed), Relaxed);
        header.tag.store(Self::TAG, Relaxed);
        Arc::as_ptr(self).cast_mut().wrapping_byte_add(Self::HEADER_OFFSET).cast()
    }

    /// Hands this reference to the application.
    fn into_handle(self: Arc<Self>) -> Handle {
        let is_first = self.header().retains.fetch_add(1, Relaxed) == 0;
        let handle = ManuallyDrop::new(self).handle();
        if is_first {
            leaks::note_held(handle.addr(), Self::NOUN);
        }
        handle
    }

    /// How many references the application holds.
    fn reference_count(&self) -> cl_uint {
        self.header().retains.load(Relaxed)
    }

    /// # Safety
    /// `handle` follows the API's contract, and the result does not outlive the call.
    unsafe fn recognise(handle: Handle) -> Option<Borrowed<Self>> {
        let header = handle.cast::<Header>();
        // SAFETY: any driver's handle starts with a dispatch pointer. If that is ours, `handle()`
        // made the handle, from an `Arc` of the type that the tag names.
        unsafe {
            let ours = !header.is_null()
                && header.is_aligned()
                && (*header).dispatch.load(Relaxed) == dispatch::table()
                && (*header).tag.load(Relaxed) == Self::TAG;
            ours.then(|| {
                ManuallyDrop::new(Arc::from_raw(handle.byte_sub(Self::HEADER_OFFSET).cast()))
            })
        }
    }

    /// # Safety
    /// As for [`Self::recognise`].
    unsafe fn from_handle(handle: Handle) -> Result<Borrowed<Self>> {
        // SAFETY: passed on from the caller.
        match unsafe { Self::recognise(handle) } {
            Some(object) => Ok(object),
            None if handle.is_null() => bail!(Self::INVALID, "the {} is null", Self::NOUN),
            None => bail!(Self::INVALID, "{handle:p} is not a live {} of Gantry's", Self::NOUN),
        }
    }

    /// # Safety
    /// Each of `handles` follows the API's contract.
    unsafe fn from_handles(handles: &[Handle]) -> Result<SmallVec<[Arc<Self>; 4]>> {
        // SAFETY: passed on from the caller.
        handles
            .iter()
            .map(|&handle| Ok(Arc::clone(&*unsafe { Self::from_handle(handle) }?)))
            .collect()
    }

    /// # Safety
    /// `handle` follows the API's contract.
    unsafe fn retain(handle: Handle) -> Result<()> {
        // SAFETY: passed on from the caller.
        Arc::clone(&*unsafe { Self::from_handle(handle) }?).into_handle();
        Ok(())
    }

    /// # Safety
    /// `handle` follows the API's contract.
    unsafe fn release(handle: Handle) -> Result<()> {
        // SAFETY: passed on from the caller.
        let object = unsafe { Self::from_handle(handle) }?;
        let held = object.header().retains.fetch_update(Relaxed, Relaxed, |n| n.checked_sub(1));
        ensure!(held.is_ok(), Self::INVALID, "the {} has been released too often", Self::NOUN);
        if held == Ok(1) {
            leaks::note_released(handle.addr());
        }
        drop(ManuallyDrop::into_inner(object));
        Ok(())
    }
}

pub fn handle_or_null<T: Object>(object: Option<&Arc<T>>) -> Handle {
    object.map_or(NO_HANDLE, T::handle)
}
