//! For checked mode: which allocations exist, and which of their bytes have been written.
//!
//! It goes by address, so it holds for every buffer, sub-buffer and image over the same bytes.
//! Memory that is not in it is the application's, and counts as written. Outside checked mode it
//! stays empty.

use std::cell::UnsafeCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::ptr;
use std::sync::Arc;

use parking_lot::RwLock;

use crate::device::limits::BUFFER_ALIGNMENT;
use crate::settings::{Check, settings};

static ENTRIES: RwLock<BTreeMap<usize, Arc<Entry>>> = RwLock::new(BTreeMap::new());

pub struct Entry {
    pub addresses: Range<usize>,
    /// With `uninit`, a byte for each of the allocation's, which is 0 until that is written.
    shadow: Option<Box<UnsafeCell<[u8]>>>,
}

// SAFETY: the shadow is only reached through raw pointers, and only along with the bytes that it
// stands for. So it is shared between threads exactly as they are.
unsafe impl Sync for Entry {}

impl Entry {
    /// The shadow of the byte at `address`, which is one of the allocation's.
    pub fn shadow(&self, address: usize) -> Option<*mut u8> {
        Some(self.shadow.as_ref()?.get().cast::<u8>().wrapping_add(address - self.addresses.start))
    }
}

pub(crate) fn enter(start: *mut u8, size: usize) {
    if !settings().checks.any() {
        return;
    }
    let shadow = settings().checks.has(Check::Uninit).then(|| {
        let zeros = Box::into_raw(vec![0u8; size].into_boxed_slice());
        // SAFETY: the pointer is a box's, and `UnsafeCell` has the layout of its contents.
        unsafe { Box::from_raw(zeros as *mut UnsafeCell<[u8]>) }
    });
    let addresses = start.addr()..start.addr() + size;
    ENTRIES.write().insert(start.addr(), Arc::new(Entry { addresses, shadow }));
}

pub(crate) fn strike(start: *mut u8) {
    if settings().checks.any() {
        ENTRIES.write().remove(&start.addr());
    }
}

/// The allocation that `address` is in, or in the slack after.
pub fn find(address: usize) -> Option<Arc<Entry>> {
    let entries = ENTRIES.read();
    let (_, entry) = entries.range(..=address).next_back()?;
    (address < entry.addresses.end + BUFFER_ALIGNMENT).then(|| entry.clone())
}

/// The shadow of as many of these bytes as lie in the allocation of the first.
fn shadow_of(start: usize, size: usize) -> Option<(Arc<Entry>, *mut u8, usize)> {
    let entry = settings().checks.has(Check::Uninit).then(|| find(start))??;
    let (shadow, room) = (entry.shadow(start)?, entry.addresses.end.checked_sub(start)?);
    Some((entry, shadow, size.min(room)))
}

pub fn mark_written(start: *const u8, size: usize) {
    if let Some((_entry, shadow, size)) = shadow_of(start.addr(), size) {
        // SAFETY: the entry is held, and its shadow has these bytes.
        unsafe { shadow.write_bytes(1, size) };
    }
}

/// A copy of unwritten bytes is itself unwritten.
pub(crate) fn mark_copied(from: *const u8, to: *const u8, size: usize) {
    let Some((_entry, new, size)) = shadow_of(to.addr(), size) else { return };
    match shadow_of(from.addr(), size) {
        // SAFETY: both entries are held, and their shadows have these bytes.
        Some((_entry, old, size)) => unsafe { ptr::copy(old, new, size) },
        None => mark_written(to, size),
    }
}
