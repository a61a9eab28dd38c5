//! What all API objects have in common.

use std::ffi::c_void;
use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering};

use parking_lot::Mutex;

use crate::callbacks::{self, Callback};

/// Room in each API object for the C layer, which fills it in and uses its address as the handle.
/// The runtime never reads it. The first two fields are laid out as `cl_khr_icd` demands.
#[derive(Debug, Default)]
#[repr(C)]
pub struct Header {
    pub dispatch: AtomicPtr<c_void>,
    pub dispatch_data: AtomicPtr<c_void>,
    /// The object's type, or zero while it has no handle.
    pub tag: AtomicU32,
    /// How many of the object's owners are the application's.
    pub retains: AtomicU32,
}

impl Drop for Header {
    /// Lets a stale handle be refused for as long as its memory is not reused.
    fn drop(&mut self) {
        self.tag.store(0, Ordering::Release);
    }
}

/// Callbacks that run, newest first, when the object that holds them is destroyed.
#[derive(Default)]
pub struct Destructors(Mutex<Vec<Callback>>);

impl Destructors {
    pub fn push(&self, callback: impl FnOnce() + Send + 'static) {
        self.0.lock().push(Box::new(callback));
    }
}

impl Drop for Destructors {
    fn drop(&mut self) {
        self.0.get_mut().drain(..).rev().for_each(callbacks::run_or_post);
    }
}
