//! Numbers as C prints them in the "C" locale, whatever the host's locale and rounding mode.

use super::conversion::Conversion;

/// Appends the low bits of `value` under `d`, `i`, `o`, `u`, `x` or `X`.
pub fn write_integer(conversion: &Conversion, value: i64, out: &mut Vec<u8>) {
    let unused = 64 - conversion.integer_bits;
    let signed = value << unused >> unused;
    let unsigned = (value as u64) << unused >> unused;
    let has_base = conversion.alternative && unsigned != 0;
    let (prefix, mut digits) = match conversion.letter {
        b'd' | b'i' => (conversion.sign(signed < 0), signed.unsigned_abs().to_string()),
        b'o' => ("", format!("{unsigned:o}")),
        b'x' => (if has_base { "0x" } else { "" }, format!("{unsigned:x}")),
        b'X' => (if has_base { "0X" } else { "" }, format!("{unsigned:X}")),
        _ => ("", unsigned.to_string()),
    };
    if let Some(precision) = conversion.precision {
        digits = format!("{:0>precision$}", digits.trim_start_matches('0'));
    }
    if conversion.letter == b'o' && conversion.alternative && !digits.starts_with('0') {
        digits.insert(0, '0');
    }
    conversion.pad(prefix, digits.as_bytes(), conversion.precision.is_none(), out);
}

/// Appends `value` under `f`, `e`, `g` or `a`, in either case.
pub fn write_float(conversion: &Conversion, value: f64, out: &mut Vec<u8>) {
    let mut prefix = conversion.sign(value.is_sign_negative()).to_owned();
    let mut body = if value.is_finite() {
        let (magnitude, precision) = (value.abs(), conversion.precision.unwrap_or(6));
        let (mut digits, exponent) = match conversion.letter.to_ascii_lowercase() {
            b'f' => (format!("{magnitude:.precision$}"), String::new()),
            b'e' => with_exponent(scientific(magnitude, precision)),
            b'g' => general(magnitude, precision.max(1), conversion.alternative),
            _ => {
                prefix += "0x";
                hexadecimal(magnitude, conversion.precision)
            }
        };
        if conversion.alternative && !digits.contains('.') {
            digits.push('.');
        }
        digits + &exponent
    } else {
        String::from(if value.is_nan() { "nan" } else { "inf" })
    };
    if conversion.letter.is_ascii_uppercase() {
        prefix.make_ascii_uppercase();
        body.make_ascii_uppercase();
    }
    conversion.pad(&prefix, body.as_bytes(), value.is_finite(), out);
}

/// The digits, with `precision` of them after the point, and the power of ten.
fn scientific(magnitude: f64, precision: usize) -> (String, isize) {
    let text = format!("{magnitude:.precision$e}");
    let (digits, exponent) = text.split_once('e').expect("`{:e}` writes an exponent");
    (digits.to_owned(), exponent.parse().expect("the exponent is an integer"))
}

fn with_exponent((digits, exponent): (String, isize)) -> (String, String) {
    (digits, format!("e{exponent:+03}"))
}

fn general(magnitude: f64, significant: usize, keeps_zeros: bool) -> (String, String) {
    let (digits, exponent) = scientific(magnitude, significant - 1);
    let (digits, exponent) = match (significant - 1).checked_sub_signed(exponent) {
        Some(precision) if exponent >= -4 => (format!("{magnitude:.precision$}"), String::new()),
        _ => with_exponent((digits, exponent)),
    };
    (if keeps_zeros { digits } else { trim_fraction(&digits) }, exponent)
}

fn hexadecimal(magnitude: f64, precision: Option<usize>) -> (String, String) {
    const FRACTION_DIGITS: usize = 13;
    const ONE: u64 = 1 << (4 * FRACTION_DIGITS);
    let bits = magnitude.to_bits();
    let (mut significand, exponent) = match bits / ONE {
        0 => (bits, if bits == 0 { 0 } else { -1022 }),
        biased => (ONE + bits % ONE, biased as i32 - 1023),
    };
    if let Some(kept @ ..FRACTION_DIGITS) = precision {
        let unit = ONE >> (4 * kept);
        let is_odd = significand / unit % 2;
        significand = (significand + unit / 2 - 1 + is_odd) / unit * unit;
    }
    let exact = trim_fraction(&format!("{}.{:013x}", significand / ONE, significand % ONE));
    let digits = match precision {
        None | Some(0) => exact,
        Some(precision) => {
            let (whole, fraction) = exact.split_once('.').unwrap_or((&exact, ""));
            format!("{whole}.{fraction:0<precision$}")
        }
    };
    (digits, format!("p{exponent:+}"))
}

/// Drops the zeros that end a fraction, and a point with nothing after it.
fn trim_fraction(digits: &str) -> String {
    if digits.contains('.') { digits.trim_end_matches('0').trim_end_matches('.') } else { digits }
        .to_owned()
}
