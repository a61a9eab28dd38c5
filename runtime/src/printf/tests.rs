//! The C library is the reference for every conversion that C has too.

use std::ffi::CString;

use super::format::render;
use super::*;

fn integers(lane_bytes: u8, lanes: &[i64]) -> Argument {
    let lanes = lanes.iter().map(|&lane| lane as u64 & u64::MAX >> (64 - 8 * lane_bytes)).collect();
    Argument { kind: Kind::Integer, lane_bytes, lanes }
}

fn floats(lanes: &[f64]) -> Argument {
    Argument {
        kind: Kind::Float,
        lane_bytes: 8,
        lanes: lanes.iter().map(|x| x.to_bits()).collect(),
    }
}

fn pointer(text: &'static CStr) -> Argument {
    Argument { kind: Kind::Pointer, ..integers(8, &[text.as_ptr().expose_provenance() as i64]) }
}

fn printed(format: &str, arguments: &[Argument]) -> Option<String> {
    // SAFETY: the only addresses are those that `pointer` takes.
    let string = |argument: &Argument, limit| unsafe { read_string(argument, limit) };
    let bytes = render(format.as_bytes(), arguments.iter().cloned(), string, 1000)?;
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
            let ours = printed(&format, &[integers(8, &[value])]);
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
            let ours = printed(&format, &[floats(&[value])]);
            assert_eq!(ours, printed_by_c!(format, value), "{format} of {value:e}");
        }
    }
}

#[test]
fn each_lane_of_a_vector_is_padded_alone() {
    let arguments = [integers(1, &[-6, 11]), floats(&[1.0, -2.5, 0.0])];
    assert_eq!(printed("%#5v2hhx|%.1v3hlf%%", &arguments).unwrap(), " 0xfa,  0xb|1.0,-2.5,0.0%");
}

#[test]
fn text_is_cut_to_the_precision() {
    let arguments = [pointer(c"gantry"), integers(4, &[0x141])];
    assert_eq!(printed("%-5.3s|%2c", &arguments).unwrap(), "gan  | A");
}

#[test]
fn a_format_that_does_not_fit_still_prints_its_line() {
    let int = |value| integers(4, &[value]);
    let address = Argument { kind: Kind::Integer, ..pointer(c"abc") };
    for (format, first, expected) in [
        ("%lu %d", int(-2), "4294967294 7"),
        ("%ld %d", int(-2), "-2 7"),
        ("%d %d", integers(8, &[1 << 33 | 5]), "5 7"),
        ("%lx %d", floats(&[1.1]), "3ff199999999999a 7"),
        ("%f %d", int(97), "0.000000 7"),
        ("%p %d", int(97), "0x61 7"),
        ("%s %d", int(97), "(null) 7"),
        ("%s %d", integers(8, &[97]), "(null) 7"),
        ("%s %d", address, "abc 7"),
        ("%d %d", integers(4, &[1, 2]), "1 7"),
        ("%v4hld %d", integers(4, &[1, 2]), "1,2,0,0 7"),
        ("%d %d %d %s.", int(1), "1 7 0 (null)."),
        ("%n%d", int(1), "7"),
        ("%*d|", int(-3), "7  |"),
        ("%.*d", int(3), "007"),
        ("%y %d%\n%", int(1), "%y 1%\n%"),
    ] {
        assert_eq!(printed(format, &[first, int(7)]).unwrap(), expected, "{format}");
    }
}

#[test]
fn a_call_past_the_limits_prints_nothing() {
    for format in ["%1001d", "%.99999999999999999999d", "%*d"] {
        assert_eq!(printed(format, &[integers(4, &[1 << 30])]), None, "{format}");
    }
}

#[test]
fn arguments_are_read_at_their_own_width() {
    let words = [0x03_02_00, 0x0003_fffe_0001, 0x01_04_01, 1.5f32.to_bits().into()];
    let mut next = words.as_ptr();
    // SAFETY: `words` holds two arguments.
    let arguments = unsafe { [read_argument(&mut next), read_argument(&mut next)] };
    assert_eq!(printed("%v3hd %g", &arguments).unwrap(), "1,-2,3 1.5");
}
