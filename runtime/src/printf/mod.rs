//! The host's half of a kernel's `printf`.
//!
//! Each call is formatted whole and handed to the host's output in one piece. So the calls of different
//! work-items never mix, and a launch may print any amount in bounded memory.

mod conversion;
mod format;
mod number;
#[cfg(test)]
mod tests;

use std::ffi::{CStr, c_char};
use std::{ptr, slice};

use self::format::{Argument, Kind};
use crate::device::limits::PRINTF_BUFFER_SIZE;
use crate::error::catch_panic;
use crate::os;

/// Prints one call, and gives `printf`'s result: 0, or -1 if it printed nothing.
///
/// # Safety
/// `request` has the address of the format and the number of arguments. Each of those is a
/// [`Header`] and then its lanes, padded to whole words. The format, and any pointer that
/// it prints with `%s`, are C strings.
pub unsafe fn helper(request: *mut u64) -> u64 {
    let printed = catch_panic(|| {
        // SAFETY: passed on from the caller.
        let (format, count) = unsafe {
            (CStr::from_ptr(ptr::with_exposed_provenance(*request as usize)), *request.add(1))
        };
        let mut next = request.wrapping_add(2).cast_const();
        // SAFETY: `count` arguments follow, and they outlive this call.
        let arguments = (0..count).map(|_| unsafe { read_argument(&mut next) });
        // SAFETY: the caller vouches for what the format prints with `%s`.
        let string = |argument: &Argument, limit| unsafe { read_string(argument, limit) };
        Ok(format::render(format.to_bytes(), arguments, string, PRINTF_BUFFER_SIZE)
            .is_some_and(|text| os::write_output(&text)))
    });
    if printed == Ok(true) { 0 } else { u64::MAX }
}

/// The word before an argument's lanes.
#[repr(C, align(8))]
struct Header {
    kind: u8,
    lane_bytes: u8,
    lanes: u8,
}

const INTEGER: u8 = 0;
const FLOAT: u8 = 1;

/// # Safety
/// `next` points at an argument of a request.
unsafe fn read_argument(next: &mut *const u64) -> Argument {
    // SAFETY: passed on from the caller.
    let Header { kind, lane_bytes, lanes } = unsafe { next.cast::<Header>().read() };
    let (start, size) = (next.wrapping_add(1), usize::from(lane_bytes) * usize::from(lanes));
    *next = start.wrapping_add(size.div_ceil(8));
    // SAFETY: the header says how many bytes follow it.
    let bytes = unsafe { slice::from_raw_parts(start.cast::<u8>(), size) };
    let low_bits = |lane: &[u8]| lane.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
    let kind = match kind {
        INTEGER => Kind::Integer,
        FLOAT => Kind::Float,
        _ => Kind::Pointer,
    };
    Argument {
        kind,
        lane_bytes,
        lanes: bytes.chunks_exact(lane_bytes.into()).map(low_bits).collect(),
    }
}

/// The bytes that `argument` points at, up to a NUL or `limit`. A number counts as an address only
/// if the process has memory there.
///
/// # Safety
/// An address has a NUL or `limit` bytes after it, which outlive `'a`.
unsafe fn read_string<'a>(argument: &Argument, limit: usize) -> &'a [u8] {
    let address = argument.lanes.first().map_or(0, |&bits| bits as usize);
    let is_address = match argument.kind {
        Kind::Pointer => address != 0,
        Kind::Integer => argument.lane_bytes == 8 && os::is_mapped(address),
        Kind::Float => false,
    };
    if !is_address {
        return b"(null)";
    }
    let start = ptr::with_exposed_provenance::<c_char>(address);
    // SAFETY: passed on from the caller.
    unsafe { slice::from_raw_parts(start.cast(), libc::strnlen(start, limit)) }
}
