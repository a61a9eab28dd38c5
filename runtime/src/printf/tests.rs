//! The C library is the reference for every conversion that C has too.

use std::ffi::CString;

use smallvec::smallvec;

use super::format::{Argument, render};
use super::*;

fn printed(format: &str, arguments: &[Argument<'_>]) -> Option<String> {
    let bytes = render(format.as_bytes(), arguments.iter().cloned(), 1000)?;
    Some(String::from_utf8(bytes).unwrap())
}

macro_rules! printed_by_c {
    ($format:expr, $value:expr) => {{
        let (format, mut text) = (CString::new($format.as_str()).unwrap(), [0u8; 1000]);
        // SAFETY: each caller's format takes one value of this type, and `text` has the room.
        let length = unsafe {
            libc::snprintf(text.as_mut_ptr().cast(), text.len(), format.as_ptr(), $value)
        };
        Some(String::from_utf8(text[..length as usize].to_vec()).unwrap())
    }};
}

fn formats(endings: &[&str]) -> Vec<String> {
    let mut formats = Vec::new();
    for flags in ["", "-", "+", " ", "#", "0", "+0#", "-0", " +"] {
        for size in ["", "12", ".", ".1", ".3", "14.5", ".20"] {
            formats.extend(endings.iter().map(|ending| format!("%{flags}{size}{ending}")));
        }
    }
    formats
}

#[test]
fn integers_print_as_in_c() {
    for format in
        formats(&["d", "i", "o", "u", "x", "X", "hhd", "hhx", "hd", "hu", "ld", "lX", "zu"])
    {
        for value in [0, 1, -1, 8, 200, -40_000, 1 << 31, i64::MIN, i64::MAX] {
            let ours = printed(&format, &[Argument::Integers(smallvec![value])]);
            assert_eq!(ours, printed_by_c!(format, value), "{format} of {value}");
        }
    }
}

#[test]
fn floats_print_as_in_c() {
    let ties = [0.5, 1.5, 2.5, 0.25, 0.125, 1.031_25, 1.093_75, 25.0, 9.5];
    let edges = [0.0, -0.0, 5e-324, f64::MIN_POSITIVE, f64::MAX, f64::NEG_INFINITY, f64::NAN];
    let others = [1.0, -0.1, 1e-4, 9.999_999e-5, 100_000.0, 999_999.0, 123_456_789.125, 1e21];
    for format in formats(&["f", "F", "e", "E", "g", "G", "a", "A"]) {
        for &value in ties.iter().chain(&edges).chain(&others) {
            let ours = printed(&format, &[Argument::Floats(smallvec![value])]);
            assert_eq!(ours, printed_by_c!(format, value), "{format} of {value:e}");
        }
    }
}

#[test]
fn each_lane_of_a_vector_is_padded_alone() {
    let arguments =
        [Argument::Integers(smallvec![-6, 11]), Argument::Floats(smallvec![1.0, -2.5, 0.0])];
    assert_eq!(printed("%#5v2hhx|%.1v3hlf%%", &arguments).unwrap(), " 0xfa,  0xb|1.0,-2.5,0.0%");
}

#[test]
fn text_is_cut_to_the_precision() {
    let text = ConstantText(c"gantry".as_ptr());
    let arguments = [Argument::Text(16, &text), Argument::Integers(smallvec![0x141])];
    assert_eq!(printed("%-5.3s|%2c", &arguments).unwrap(), "gan  | A");
    assert_eq!(printed("%p", &arguments).unwrap(), "0x10");
}

#[test]
fn a_format_that_does_not_fit_prints_nothing() {
    let one = [Argument::Integers(smallvec![1])];
    for format in
        ["%s", "%f", "%v2hld", "%d %d", "%n", "%*d", "%", "%1001d", "%.99999999999999999999d"]
    {
        assert_eq!(printed(format, &one), None, "{format}");
    }
    assert_eq!(printed("%s", &[Argument::Pointer(8)]), None);
}

#[test]
fn arguments_are_read_at_their_own_width() {
    let words = [0x03_02_00, 0x0003_fffe_0001, 0x01_04_01, 1.5f32.to_bits().into()];
    let mut next = words.as_ptr();
    // SAFETY: `words` holds two arguments.
    let arguments = unsafe { [read_argument(&mut next), read_argument(&mut next)] };
    assert_eq!(printed("%v3hd %g", &arguments).unwrap(), "1,-2,3 1.5");
}
