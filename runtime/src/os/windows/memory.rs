//! Pages for data and for code.

use std::ops::Deref;
use std::{io, ptr, slice};

use gantry_backend::debug::windows::function_table;
use windows_sys::Win32::System::Diagnostics::Debug::*;
use windows_sys::Win32::System::Memory::*;
use windows_sys::Win32::System::Threading::GetCurrentProcess;

use crate::os::HUGE_PAGE;

/// Large pages need a privilege, so those that `are_huge` only get the alignment.
pub fn map_pages(length: usize, are_huge: bool, node: Option<usize>) -> Option<usize> {
    let align = if are_huge { HUGE_PAGE } else { 1 };
    let reserved = length.checked_add(align - 1)?;
    // SAFETY: the system picks a place that nothing else has, and the second range lies within it.
    unsafe {
        let (anywhere, access) = (ptr::null(), PAGE_READWRITE);
        let first = match node.map(|node| node as u32) {
            None => VirtualAlloc(anywhere, reserved, MEM_RESERVE, access),
            Some(node) => VirtualAllocExNuma(
                GetCurrentProcess(),
                anywhere,
                reserved,
                MEM_RESERVE,
                access,
                node,
            ),
        };
        let start = ptr::NonNull::new(first)?.as_ptr().map_addr(|it| it.next_multiple_of(align));
        if VirtualAlloc(start, length, MEM_COMMIT, access).is_null() {
            VirtualFree(first, 0, MEM_RELEASE);
            return None;
        }
        Some(start.expose_provenance())
    }
}

/// # Safety
/// The range is one that [`map_pages`] gave, and nothing uses it again.
pub unsafe fn unmap_pages(start: usize, _length: usize) {
    // SAFETY: passed on from the caller.
    unsafe { VirtualFree(region_at(start).AllocationBase, 0, MEM_RELEASE) };
}

fn region_at(address: usize) -> MEMORY_BASIC_INFORMATION {
    let mut region = MEMORY_BASIC_INFORMATION::default();
    // SAFETY: the call touches none of the memory that it asks about, and gets the record's size.
    unsafe { VirtualQuery(ptr::without_provenance(address), &mut region, size_of_val(&region)) };
    region
}

pub fn is_mapped(address: usize) -> bool {
    let region = region_at(address);
    region.State == MEM_COMMIT && region.Protect & (PAGE_NOACCESS | PAGE_GUARD) == 0
}

pub fn read_memory() -> impl Fn(usize, &mut [u8]) -> bool {
    |address, copy| {
        let (from, to) = (ptr::without_provenance(address), copy.as_mut_ptr().cast());
        // SAFETY: the system tests the source, and `copy` has this many bytes.
        unsafe {
            ReadProcessMemory(GetCurrentProcess(), from, to, copy.len(), ptr::null_mut()) != 0
        }
    }
}

/// Code that the system knows how to unwind, for as long as it lives.
pub struct MappedCode {
    start: usize,
    length: usize,
}

pub fn map_code(code: &[u8]) -> io::Result<MappedCode> {
    let start = map_pages(code.len(), false, None).ok_or_else(io::Error::last_os_error)?;
    let place = ptr::with_exposed_provenance_mut::<u8>(start);
    // SAFETY: the pages are new, and have room for the code.
    unsafe { place.copy_from_nonoverlapping(code.as_ptr(), code.len()) };
    let mapped = MappedCode { start, length: code.len() };
    let (table, mut before) = (function_table(&mapped), 0);
    // SAFETY: the pages are this value's, and it withdraws the table before it frees them.
    let is_ready = unsafe {
        VirtualProtect(place.cast(), code.len(), PAGE_EXECUTE_READ, &mut before) != 0
            && FlushInstructionCache(GetCurrentProcess(), place.cast(), code.len()) != 0
            && RtlAddFunctionTable(table.as_ptr().cast(), table.len() as u32, start as u64)
    };
    if is_ready { Ok(mapped) } else { Err(io::Error::last_os_error()) }
}

impl Deref for MappedCode {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: the pages were filled when this was made, and never change.
        unsafe { slice::from_raw_parts(ptr::with_exposed_provenance(self.start), self.length) }
    }
}

impl Drop for MappedCode {
    fn drop(&mut self) {
        // SAFETY: whatever runs the code holds this value. An unknown table is only refused.
        unsafe {
            RtlDeleteFunctionTable(function_table(self).as_ptr().cast());
            unmap_pages(self.start, self.length);
        }
    }
}
