//! The host's half of a kernel's `printf`.
//!
//! Each call is formatted whole and handed to C's `stdout` in one piece. So the calls of different
//! work-items never mix, they keep their order with what the application prints, and a launch may
//! print any amount in bounded memory.

mod conversion;
mod format;
mod number;
#[cfg(test)]
mod tests;

use std::ffi::{CStr, c_char};
use std::{ptr, slice};

use gantry_codegen::abi::Launch;
use half::f16;

use self::format::{Argument, Text};
use crate::device::limits::PRINTF_BUFFER_SIZE;
use crate::error::catch_panic;

unsafe extern "C" {
    static mut stdout: *mut libc::FILE;
}

/// Prints one call, and gives `printf`'s result: 0, or -1 if it printed nothing.
///
/// # Safety
/// `request` has the address of the format and the number of arguments. Each of those is a
/// [`Header`] and then its lanes, padded to whole words. The format, and any constant pointer that
/// it prints with `%s`, are C strings.
pub unsafe extern "C" fn helper(_launch: *const Launch, request: *mut u64) -> u64 {
    let printed = catch_panic(|| {
        // SAFETY: passed on from the caller.
        let (format, count) = unsafe {
            (CStr::from_ptr(ptr::with_exposed_provenance(*request as usize)), *request.add(1))
        };
        let mut next = request.wrapping_add(2).cast_const();
        // SAFETY: `count` arguments follow, and they outlive this call.
        let arguments = (0..count).map(|_| unsafe { read_argument(&mut next) });
        Ok(format::render(format.to_bytes(), arguments, PRINTF_BUFFER_SIZE).is_some_and(write))
    });
    if printed == Ok(true) { 0 } else { u64::MAX }
}

/// Ends a launch that may have printed.
pub fn flush() {
    // SAFETY: `stdout` is the C library's own stream.
    unsafe { libc::fflush(stdout) };
}

fn write(text: Vec<u8>) -> bool {
    // SAFETY: `stdout` is the C library's own stream, and `text` has this many bytes.
    unsafe { libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout) == text.len() }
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
const CONSTANT_POINTER: u8 = 3;

/// # Safety
/// `next` points at an argument of a request that outlives `'a`.
unsafe fn read_argument<'a>(next: &mut *const u64) -> Argument<'a> {
    // SAFETY: passed on from the caller.
    let Header { kind, lane_bytes, lanes } = unsafe { next.cast::<Header>().read() };
    let (start, size) = (next.wrapping_add(1), usize::from(lane_bytes) * usize::from(lanes));
    *next = start.wrapping_add(size.div_ceil(8));
    // SAFETY: the header says how many bytes follow it.
    let bytes = unsafe { slice::from_raw_parts(start.cast::<u8>(), size) };
    let lanes = bytes.chunks_exact(lane_bytes.into()).map(sign_extend);
    match kind {
        INTEGER => Argument::Integers(lanes.collect()),
        FLOAT => Argument::Floats(lanes.map(|bits| widen(bits, lane_bytes)).collect()),
        CONSTANT_POINTER => {
            // SAFETY: the lane is a pointer, which is all that a `ConstantText` is.
            let text = unsafe { &*start.cast::<ConstantText>() };
            Argument::Text(text.0.addr(), text)
        }
        _ => Argument::Pointer(sign_extend(bytes) as usize),
    }
}

fn sign_extend(lane: &[u8]) -> i64 {
    let mut word = [0; 8];
    word[8 - lane.len()..].copy_from_slice(lane);
    i64::from_le_bytes(word) >> (64 - 8 * lane.len())
}

fn widen(bits: i64, bytes: u8) -> f64 {
    match bytes {
        2 => f16::from_bits(bits as u16).into(),
        4 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits as u64),
    }
}

#[derive(Debug)]
#[repr(transparent)]
struct ConstantText(*const c_char);

impl Text for ConstantText {
    fn bytes(&self, limit: usize) -> &[u8] {
        if self.0.is_null() {
            return b"(null)";
        }
        // SAFETY: a kernel that prints a pointer with `%s` vouches for a NUL or `limit` bytes there.
        unsafe { slice::from_raw_parts(self.0.cast(), libc::strnlen(self.0, limit)) }
    }
}
