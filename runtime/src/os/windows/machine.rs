//! The processor and the sizes of memory.

use std::sync::LazyLock;

use windows_registry::LOCAL_MACHINE;
use windows_sys::Win32::System::SystemInformation::{GlobalMemoryStatusEx, MEMORYSTATUSEX};

use super::relations::{Shared, relations};
use crate::os::machine::Identity;

pub fn identify() -> Identity {
    let key = LOCAL_MACHINE.open(r"HARDWARE\DESCRIPTION\System\CentralProcessor\0").ok();
    let text = |name| key.as_ref()?.get_string(name).ok();
    let megahertz = key.as_ref().and_then(|key| key.get_u32("~MHz").ok()).unwrap_or(0);
    let [name, maker] = ["ProcessorNameString", "VendorIdentifier"].map(text);
    Identity::new(name.as_deref(), maker.as_deref(), megahertz)
}

pub fn memory_size() -> u64 {
    let length = size_of::<MEMORYSTATUSEX>() as u32;
    let mut status = MEMORYSTATUSEX { dwLength: length, ..Default::default() };
    // SAFETY: `status` is writable, and says how long it is.
    unsafe { GlobalMemoryStatusEx(&mut status) };
    status.ullTotalPhys
}

/// The bytes in the largest cache, and in each of its lines.
static LARGEST_CACHE: LazyLock<(u32, u16)> = LazyLock::new(|| {
    let caches = relations().into_iter().filter_map(|it| match it.shared {
        Shared::Cache { bytes, line_bytes, .. } => Some((bytes, line_bytes)),
        _ => None,
    });
    caches.fold((32 << 10, 64), Ord::max)
});

pub fn cache_size() -> u64 {
    LARGEST_CACHE.0.into()
}

pub fn cache_line_size() -> u64 {
    LARGEST_CACHE.1.into()
}
