//! The GDB JIT interface: a list of object files in memory, and a function to call when it changes.
//!
//! A debugger finds both by name. They are exported, so that it does in a stripped library too.

use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

/// `struct jit_code_entry`
#[repr(C)]
struct Entry {
    next: AtomicPtr<Entry>,
    previous: AtomicPtr<Entry>,
    address: usize,
    size: u64,
}

/// `struct jit_descriptor`
#[repr(C)]
struct Descriptor {
    version: u32,
    action: AtomicU32,
    relevant: AtomicPtr<Entry>,
    first: AtomicPtr<Entry>,
}

const REGISTER: u32 = 1;
const UNREGISTER: u32 = 2;

#[unsafe(export_name = "__jit_debug_descriptor")]
static DESCRIPTOR: Descriptor = Descriptor {
    version: 1,
    action: AtomicU32::new(0),
    relevant: AtomicPtr::new(null_mut()),
    first: AtomicPtr::new(null_mut()),
};

/// The debugger has a breakpoint here, so it must be called and be like no other function.
#[unsafe(export_name = "__jit_debug_register_code")]
#[inline(never)]
extern "C" fn notify_debugger() {
    std::hint::black_box(&DESCRIPTOR);
}

/// Held while the list changes.
static LIST: Mutex<()> = Mutex::new(());

/// An object file that is in the list until this is dropped.
pub struct Registration {
    entry: Arc<Entry>,
    _file: Vec<u8>,
}

impl Registration {
    pub(super) fn new(file: Vec<u8>) -> Self {
        let _list = LIST.lock().unwrap_or_else(PoisonError::into_inner);
        let first = DESCRIPTOR.first.load(Relaxed);
        let (address, size) = (file.as_ptr().expose_provenance(), file.len() as u64);
        let entry = Entry { next: first.into(), previous: AtomicPtr::default(), address, size };
        let this = Self { entry: entry.into(), _file: file };
        // SAFETY: an entry lives for as long as it is in the list, and the lock keeps it there.
        if let Some(first) = unsafe { first.as_ref() } {
            first.previous.store(this.pointer(), Relaxed);
        }
        DESCRIPTOR.first.store(this.pointer(), Relaxed);
        this.announce(REGISTER);
        this
    }

    fn pointer(&self) -> *mut Entry {
        Arc::as_ptr(&self.entry).cast_mut()
    }

    fn announce(&self, action: u32) {
        DESCRIPTOR.relevant.store(self.pointer(), Relaxed);
        DESCRIPTOR.action.store(action, Relaxed);
        notify_debugger();
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let _list = LIST.lock().unwrap_or_else(PoisonError::into_inner);
        let (previous, next) = (self.entry.previous.load(Relaxed), self.entry.next.load(Relaxed));
        // SAFETY: an entry lives for as long as it is in the list, and the lock keeps it there.
        let (before, after) = unsafe { (previous.as_ref(), next.as_ref()) };
        before.map_or(&DESCRIPTOR.first, |before| &before.next).store(next, Relaxed);
        if let Some(after) = after {
            after.previous.store(previous, Relaxed);
        }
        self.announce(UNREGISTER);
    }
}
