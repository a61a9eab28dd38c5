//! The macros from which portable C headers learn about types, such as `__UINT32_MAX__`.

use crate::types::Scalar::{self, *};

/// The body of the macro `name`, if it is one of these.
pub(super) fn body(name: &str) -> Option<String> {
    let name = name.strip_prefix("__")?.strip_suffix("__")?;
    if let Some(measured) = name.strip_prefix("SIZEOF_") {
        let scalar = match measured {
            "FLOAT" => Float,
            "DOUBLE" => Double,
            "SHORT" => Short,
            other => integer_type(other.strip_suffix("_T").unwrap_or(other))?,
        };
        return Some(scalar.size().to_string());
    }
    match name.split_once('_')? {
        ("FLT16", property) => float_property(Half, property),
        ("FLT", property) => float_property(Float, property),
        ("DBL", property) => float_property(Double, property),
        _ => integer_property(name),
    }
}

/// The type that C's `stem_t` or `STEM_MAX` is about.
fn integer_type(stem: &str) -> Option<Scalar> {
    if let Some(signed) = stem.strip_prefix('U').filter(|rest| rest.starts_with("INT")) {
        return integer_type(signed).filter(|_| signed != "INT").map(Scalar::unsigned);
    }
    let width = ["INT_LEAST", "INT_FAST", "INT"].into_iter().find_map(|it| stem.strip_prefix(it));
    Some(match (stem, width) {
        ("BOOL" | "SCHAR", _) | (_, Some("8")) => Char,
        ("SHRT", _) | (_, Some("16")) => Short,
        ("INT" | "WCHAR" | "WINT" | "SIG_ATOMIC", _) | (_, Some("32")) => Int,
        ("LONG" | "INTPTR" | "PTRDIFF" | "POINTER", _) | (_, Some("64")) => Long,
        ("LONG_LONG" | "LLONG" | "INTMAX" | "INT128", _) => Int128,
        ("CHAR16", _) => UShort,
        ("CHAR32", _) => UInt,
        ("SIZE", _) => ULong,
        _ => return None,
    })
}

fn integer_property(name: &str) -> Option<String> {
    let (stem, property) =
        name.strip_suffix("_C_SUFFIX").map(|stem| (stem, "SUFFIX")).or(name.rsplit_once('_'))?;
    let scalar = integer_type(stem)?;
    let (spelling, length) = match scalar.signed() {
        Char => ("char", "hh"),
        Short => ("short", "h"),
        Int => ("int", ""),
        Long => ("long int", "l"),
        _ => ("long long int", "ll"),
    };
    let is_signed = scalar.is_signed();
    let suffix = match scalar < Int {
        true => String::new(),
        false => format!("{}{}", if is_signed { "" } else { "U" }, length.to_uppercase()),
    };
    Some(match property {
        "TYPE" => format!("{} {spelling}", if is_signed { "signed" } else { "unsigned" }),
        "WIDTH" => scalar.bits().to_string(),
        "MAX" => format!("{}{suffix}", scalar.greatest()),
        "SUFFIX" => suffix,
        "FMTd" | "FMTi" if is_signed => format!("\"{length}{}\"", &property[3..]),
        "FMTo" | "FMTu" | "FMTx" | "FMTX" if !is_signed => {
            format!("\"{length}{}\"", &property[3..])
        }
        _ => return None,
    })
}

fn float_property(scalar: Scalar, property: &str) -> Option<String> {
    let (prefix, decimal_digits, least) = match scalar {
        Half => ("HALF", "5", "0x1p-24h"),
        Float => ("FLT", "9", "0x1p-149f"),
        _ => ("DBL", "17", "0x1p-1074"),
    };
    let body = match property {
        "HAS_DENORM" | "HAS_INFINITY" | "HAS_QUIET_NAN" => "1",
        "DECIMAL_DIG" => decimal_digits,
        "DENORM_MIN" => least,
        "EVAL_METHOD" if scalar == Float => "0",
        "NORM_MAX" => return float_property(scalar, "MAX"),
        _ => super::predefined::limit(&format!("{prefix}_{property}"))?,
    };
    Some(body.into())
}
