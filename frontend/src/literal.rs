//! The values of number, character and string literals.
//!
//! Each function takes a token's spelling, and fails with a message for the user.

use rustc_apfloat::ieee::{Double, Half};
use rustc_apfloat::{Float, Round};

use crate::types::Scalar;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// The type is C99's choice for the value, radix and suffix.
    Integer { value: u128, ty: Scalar },
    /// The value is already rounded to `precision`.
    Float { value: f64, precision: Precision },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    Half,
    Single,
    Double,
}

/// A number. A floating one without a suffix gets the precision `unsuffixed`.
pub fn number(text: &str, unsuffixed: Precision) -> Result<Number, String> {
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        [b'0', ..] => (8, text),
        _ => (10, text),
    };
    let (digits, rest) = split_digits(digits, radix.max(10));
    match (radix, rest.bytes().next()) {
        (8 | 10, Some(b'.' | b'e' | b'E')) => float(text, 10, unsuffixed),
        (16, Some(b'.' | b'p' | b'P')) => float(text, 16, unsuffixed),
        _ => integer(text, digits, radix, rest),
    }
}

fn split_digits(text: &str, radix: u32) -> (&str, &str) {
    text.split_at(text.bytes().take_while(|&byte| char::from(byte).is_digit(radix)).count())
}

fn integer(text: &str, digits: &str, radix: u32, suffix: &str) -> Result<Number, String> {
    let length = suffix.strip_prefix(['u', 'U']).or_else(|| suffix.strip_suffix(['u', 'U']));
    let unsigned = length.is_some();
    let least = match length.unwrap_or(suffix) {
        "" => Scalar::Int,
        "l" | "L" => Scalar::Long,
        "ll" | "LL" => Scalar::Int128,
        _ => return Err(format!("invalid suffix '{suffix}' on an integer constant")),
    };
    let value = u128::from_str_radix(digits, radix).map_err(|error| match error.kind() {
        std::num::IntErrorKind::PosOverflow => format!("{text} is too large for any integer type"),
        _ => format!("'{text}' is not a valid number in base {radix}"),
    })?;
    let ty = [Scalar::Int, Scalar::Long, Scalar::Int128]
        .into_iter()
        .flat_map(|signed| [signed, signed.unsigned()])
        .filter(|ty| if ty.is_signed() { !unsigned } else { unsigned || radix != 10 })
        .find(|&ty| ty >= least && value <= ty.greatest());
    Ok(Number::Integer { value, ty: ty.unwrap_or(Scalar::UInt128) })
}

fn float(text: &str, radix: u32, unsuffixed: Precision) -> Result<Number, String> {
    let (prefix, exponent_marks) = if radix == 16 { (2, ['p', 'P']) } else { (0, ['e', 'E']) };
    let (whole, rest) = split_digits(&text[prefix..], radix);
    let (fraction, mut suffix) = split_digits(rest.strip_prefix('.').unwrap_or(rest), radix);
    let mut valid = whole.len() + fraction.len() > 0;
    if let Some(exponent) = suffix.strip_prefix(exponent_marks) {
        let digits;
        (digits, suffix) = split_digits(exponent.strip_prefix(['+', '-']).unwrap_or(exponent), 10);
        valid &= !digits.is_empty();
    } else {
        valid &= radix == 10;
    }
    let precision = match suffix {
        "" => unsuffixed,
        "f" | "F" => Precision::Single,
        "h" | "H" | "f16" | "F16" => Precision::Half,
        "l" | "L" => Precision::Double,
        _ => return Err(format!("invalid suffix '{suffix}' on a floating constant")),
    };
    let digits = &text[..text.len() - suffix.len()];
    let value = match (precision, radix) {
        _ if !valid => None,
        (Precision::Double, 10) => digits.parse().ok(),
        (Precision::Single, 10) => digits.parse::<f32>().ok().map(f64::from),
        (Precision::Double, _) => {
            round_to::<Double>(digits).map(|bits| f64::from_bits(bits as u64))
        }
        (Precision::Single, _) => round_to::<rustc_apfloat::ieee::Single>(digits)
            .map(|bits| f32::from_bits(bits as u32).into()),
        (Precision::Half, _) => {
            round_to::<Half>(digits).map(|bits| half::f16::from_bits(bits as u16).into())
        }
    };
    let value = value.ok_or_else(|| format!("'{text}' is not a valid floating constant"))?;
    Ok(Number::Float { value, precision })
}

/// The bits of the `F` nearest to `digits`, rounded once.
fn round_to<F: Float>(digits: &str) -> Option<u128> {
    F::from_str_r(digits, Round::NearestTiesToEven).ok().map(|rounded| rounded.value.to_bits())
}

/// The `int` value of a character constant. `char` is signed; several characters pack big-endian.
pub fn character(text: &str) -> Result<i32, String> {
    let wide = text.starts_with('L');
    match unescape(text, wide)?[..] {
        [] => Err("empty character constant".into()),
        [unit] if wide => Ok(unit as i32),
        [unit] => Ok((unit as i8).into()),
        ref units => Ok(units.iter().fold(0, |packed, &unit| packed << 8 | unit) as i32),
    }
}

/// The bytes of a string literal, without the terminating zero.
pub fn string(text: &str) -> Result<Vec<u8>, String> {
    if text.starts_with('L') {
        return Err("OpenCL C has no wide strings".into());
    }
    Ok(unescape(text, false)?.into_iter().map(|unit| unit as u8).collect())
}

/// The code units between the quotes of `text`: bytes, or code points if `wide`.
fn unescape(text: &str, wide: bool) -> Result<Vec<u32>, String> {
    let mut rest = &text[1 + usize::from(wide)..text.len() - 1];
    let mut units = Vec::with_capacity(rest.len());
    let push_text = |units: &mut Vec<u32>, text: &str| match wide {
        true => units.extend(text.chars().map(u32::from)),
        false => units.extend(text.bytes().map(u32::from)),
    };
    while let Some((plain, escape)) = rest.split_once('\\') {
        push_text(&mut units, plain);
        let letter = escape.chars().next().unwrap_or('\\');
        let (radix, skip, most) = match letter {
            '0'..='7' => (8, 0, 3),
            'x' => (16, 1, usize::MAX),
            'u' => (16, 1, 4),
            'U' => (16, 1, 8),
            _ => {
                push_text(&mut units, simple_escape(letter).encode_utf8(&mut [0; 4]));
                rest = escape.get(letter.len_utf8()..).unwrap_or_default();
                continue;
            }
        };
        let is_digit = |byte: &u8| char::from(*byte).is_digit(radix);
        let end = skip + escape[skip..].bytes().take(most).take_while(is_digit).count();
        let invalid = || format!("invalid escape sequence '\\{}'", &escape[..end]);
        let value = u32::from_str_radix(&escape[skip..end], radix).map_err(|_| invalid())?;
        if matches!(letter, 'u' | 'U') {
            let named = char::from_u32(value).filter(|_| end - skip == most).ok_or_else(invalid)?;
            push_text(&mut units, named.encode_utf8(&mut [0; 4]));
        } else if wide || value <= 0xff {
            units.push(value);
        } else {
            return Err(invalid());
        }
        rest = &escape[end..];
    }
    push_text(&mut units, rest);
    Ok(units)
}

fn simple_escape(letter: char) -> char {
    match letter {
        'a' => '\x07',
        'b' => '\x08',
        'e' => '\x1b',
        'f' => '\x0c',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'v' => '\x0b',
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_integer_takes_the_first_type_that_holds_it() {
        use Scalar::*;
        for (text, value, ty) in [
            ("0", 0, Int),
            ("017", 15, Int),
            ("0b101u", 5, UInt),
            ("2147483648", 1 << 31, Long),
            ("0x80000000", 1 << 31, UInt),
            ("0x1e", 30, Int),
            ("4294967296U", 1 << 32, ULong),
            ("1LLu", 1, UInt128),
            ("0xffffffffffffffffL", u64::MAX.into(), ULong),
            ("9223372036854775808", 1 << 63, Int128),
        ] {
            assert_eq!(number(text, Precision::Double), Ok(Number::Integer { value, ty }));
        }
    }

    #[test]
    fn a_float_is_rounded_once() {
        for (text, value, precision) in [
            ("09.", 9.0, Precision::Double),
            (".5e+1", 5.0, Precision::Double),
            ("1.00000005960464477540f", 1.0 + f64::from(f32::EPSILON), Precision::Single),
            ("0x1.8p-149f", f32::from_bits(2).into(), Precision::Single),
            ("0x.fp4", 15.0, Precision::Double),
            ("2049.0001h", 2050.0, Precision::Half),
            ("1e99999999999999999999h", f64::INFINITY, Precision::Half),
        ] {
            assert_eq!(number(text, Precision::Double), Ok(Number::Float { value, precision }));
        }
    }

    #[test]
    fn malformed_numbers_are_refused() {
        for text in ["08", "0x", "1f", "1uu", "1e", "0x1.8", "1.2.3", &"9".repeat(39)] {
            assert!(number(text, Precision::Double).is_err(), "{text}");
        }
    }

    #[test]
    fn escapes() {
        assert_eq!(string(r#""a\n\x41\1011\u00e9\\""#).unwrap(), "a\nAA1é\\".as_bytes());
        assert!(string(r#""\x100""#).is_err());
        assert_eq!([r"'\377'", "'ab'", r"L'\x100'"].map(character), [Ok(-1), Ok(0x6162), Ok(256)]);
        assert!(character("''").is_err());
    }
}
