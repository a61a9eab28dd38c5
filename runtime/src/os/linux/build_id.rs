//! The identity of this build of the driver: the hash that the linker puts in an ELF note.
//!
//! It is read from memory, because the library's file may have been replaced since it was loaded.

use std::ffi::{c_int, c_void};
use std::{ptr, slice};

use libc::{PT_LOAD, PT_NOTE, dl_phdr_info};

const NT_GNU_BUILD_ID: usize = 3;

/// `None` if the driver was linked without one.
pub fn build_id() -> Option<&'static [u8]> {
    let mut id: Option<&'static [u8]> = None;
    // SAFETY: `visit` takes its last argument for a pointer to this type, and keeps none of it.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut id).cast()) };
    id
}

/// Looks at one loaded object, and stops the walk at the one that holds this function.
unsafe extern "C" fn visit(info: *mut dl_phdr_info, _size: usize, id: *mut c_void) -> c_int {
    // SAFETY: the dynamic linker passes a valid record, which points at `dlpi_phnum` headers.
    let (base, headers) = unsafe {
        ((*info).dlpi_addr, slice::from_raw_parts((*info).dlpi_phdr, (*info).dlpi_phnum.into()))
    };
    let segments = |kind| {
        headers.iter().filter(move |header| header.p_type == kind).map(move |header| {
            let start = base.wrapping_add(header.p_vaddr) as usize;
            start..start + header.p_memsz as usize
        })
    };
    if !segments(PT_LOAD).any(|segment| segment.contains(&(visit as *const ()).addr())) {
        return 0;
    }
    let found = segments(PT_NOTE).find_map(|notes| {
        let start = ptr::with_exposed_provenance(notes.start);
        // SAFETY: notes are mapped read-only for as long as the code of their object, which is ours.
        find_id(unsafe { slice::from_raw_parts(start, notes.len()) })
    });
    // SAFETY: `build_id` passed a pointer to its own variable of this type.
    unsafe { id.cast::<Option<&'static [u8]>>().write(found) };
    1
}

fn find_id(mut notes: &[u8]) -> Option<&[u8]> {
    loop {
        let mut word = || Some(u32::from_ne_bytes(notes.split_off(..4)?.try_into().ok()?) as usize);
        let (name_size, size, kind) = (word()?, word()?, word()?);
        let name = notes.split_off(..name_size.next_multiple_of(4))?;
        let content = notes.split_off(..size.next_multiple_of(4))?;
        if kind == NT_GNU_BUILD_ID && name == b"GNU\0" {
            return Some(&content[..size]);
        }
    }
}
