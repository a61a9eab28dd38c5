//! The floating-point formats, and how an error in each is measured.
//!
//! A value of any format is held as an `f64`, which is exact.

use gantry_frontend::types::Scalar;
use rug::Float;

#[derive(Clone, Copy)]
pub struct Format {
    pub name: &'static str,
    pub bits_type: &'static str,
    pub scalar: Scalar,
    /// The bits of the significand.
    pub precision: i32,
    /// Finite numbers are below two to this power.
    pub range: i32,
}

pub const HALF: Format =
    Format { name: "half", bits_type: "ushort", scalar: Scalar::Half, precision: 11, range: 16 };
pub const FLOAT: Format =
    Format { name: "float", bits_type: "uint", scalar: Scalar::Float, precision: 24, range: 128 };
pub const DOUBLE: Format = Format {
    name: "double",
    bits_type: "ulong",
    scalar: Scalar::Double,
    precision: 53,
    range: 1024,
};

impl Format {
    pub fn epsilon(self) -> f64 {
        libm::ldexp(1.0, 1 - self.precision)
    }

    pub fn min_normal(self) -> f64 {
        libm::ldexp(1.0, 2 - self.range)
    }

    pub fn max(self) -> f64 {
        libm::ldexp(2.0 - self.epsilon(), self.range - 1)
    }

    /// The power of two that is one unit in the last place of `value`.
    pub fn ulp_exponent(self, value: &Float) -> i32 {
        value.get_exp().unwrap_or(i32::MIN).clamp(3 - self.range, self.range) - self.precision
    }

    pub fn nearest(self, value: &Float) -> f64 {
        let exponent = self.ulp_exponent(value);
        let rounded = ((value.clone() >> exponent).round_even() << exponent).to_f64();
        if rounded.abs() > self.max() { f64::INFINITY.copysign(rounded) } else { rounded }
    }

    pub fn round(self, value: f64) -> f64 {
        self.nearest(&Float::with_val(53, value))
    }

    /// The distance of `got` from `exact`, in ulps of `exact` or of `floor` if that is larger.
    /// A wrong NaN, a wrong sign of zero and an inexact zero are infinitely far.
    pub fn error(self, got: f64, exact: &Float, floor: f64) -> f64 {
        let wrong_zero = got == 0.0 && got.is_sign_negative() != exact.is_sign_negative();
        if got.is_nan() || wrong_zero || !exact.is_normal() {
            return if is_same(got, exact.to_f64()) { 0.0 } else { f64::INFINITY };
        }
        // Whatever overflows counts as the first power of two out of range.
        let limit = Float::with_val(exact.prec(), 1) << self.range;
        let capped = |value: Float| value.clamp(&-limit.clone(), &limit);
        let distance = capped(Float::with_val(exact.prec(), got)) - capped(exact.clone());
        let scale = exact.clone().abs().max(&Float::with_val(53, floor));
        (distance.abs() >> self.ulp_exponent(&scale)).to_f64()
    }
}

/// Equality that tells zeros apart, but not NaNs.
pub fn is_same(a: f64, b: f64) -> bool {
    a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
}

#[test]
fn errors_are_measured_in_ulps() {
    let error = |got: f64, exact: f64| FLOAT.error(got, &Float::with_val(64, exact), 0.0);
    assert_eq!(error(1.0 + 3.0 * FLOAT.epsilon(), 1.0), 3.0);
    assert_eq!(error(1.0, 1.0 - FLOAT.epsilon()), 2.0);
    assert_eq!(error(0.0, f64::from(f32::from_bits(5))), 5.0);
    assert_eq!(error(f64::INFINITY, f64::from(f32::MAX)), 1.0);
    assert_eq!(error(f64::INFINITY, 1e300), 0.0);
    for (got, exact) in [(-0.0, 0.0), (f64::NAN, 1.0), (1.0, f64::NAN), (1e38, f64::INFINITY)] {
        assert_eq!(error(got, exact), f64::INFINITY);
    }
}
