//! Every `float`, through the unary functions that are not exact.
//!
//! MPFR would take hours for each, so a `double` libm that shares nothing with Gantry finds the
//! worst input of each block, and MPFR judges that one.

use std::f64::consts::PI;

use crate::cases;
use crate::device::Evaluator;
use crate::format::{FLOAT, is_same};

type Screen = fn(f64) -> f64;

#[rustfmt::skip]
const SCREENS: &[(&str, Screen)] = &[
    ("exp", libm::exp), ("exp2", libm::exp2), ("exp10", libm::exp10), ("expm1", libm::expm1),
    ("log", libm::log), ("log2", libm::log2), ("log10", libm::log10), ("log1p", libm::log1p),
    ("sinh", libm::sinh), ("cosh", libm::cosh), ("tanh", libm::tanh),
    ("asinh", libm::asinh), ("acosh", libm::acosh), ("atanh", libm::atanh),
    ("sin", libm::sin), ("cos", libm::cos), ("tan", libm::tan),
    ("asin", libm::asin), ("acos", libm::acos), ("atan", libm::atan),
    ("sinpi", sinpi), ("cospi", cospi), ("tanpi", |x| sinpi(x) / cospi(x)),
    ("asinpi", |x| libm::asin(x) / PI), ("acospi", |x| libm::acos(x) / PI),
    ("atanpi", |x| libm::atan(x) / PI),
    ("erf", libm::erf), ("erfc", libm::erfc), ("tgamma", libm::tgamma),
    ("cbrt", libm::cbrt), ("rsqrt", |x| 1.0 / x.sqrt()),
    ("degrees", f64::to_degrees), ("radians", f64::to_radians),
];

fn sinpi(x: f64) -> f64 {
    if x.fract() == 0.0 { 0.0 * x } else { libm::sin(PI * (x % 2.0)) }
}

fn cospi(x: f64) -> f64 {
    if x.fract().abs() == 0.5 { 0.0 } else { libm::cos(PI * (x % 2.0)) }
}

const BLOCK_BITS: u32 = 18;

fn rough_error(got: f64, screened: f64) -> f64 {
    if is_same(got, f64::from(screened as f32)) {
        return 0.0;
    }
    let exponent = libm::ilogb(screened.abs().clamp(FLOAT.min_normal(), FLOAT.max()));
    // A NaN here sorts above every number.
    libm::ldexp(got - screened, FLOAT.precision - 1 - exponent).abs()
}

/// `ACCURACY_FUNCTIONS=exp,log` chooses some.
#[test]
#[ignore = "takes minutes for each function"]
fn every_float() {
    let chosen = std::env::var("ACCURACY_FUNCTIONS").ok();
    let is_chosen = |name| chosen.as_ref().is_none_or(|list| list.split(',').any(|n| n == name));
    let screens: Vec<_> = SCREENS.iter().filter(|(name, _)| is_chosen(*name)).collect();
    assert!(!screens.is_empty(), "ACCURACY_FUNCTIONS names no unary function");

    for (name, screen) in screens {
        let case = cases::ALL.into_iter().flatten().find(|case| case.function() == *name).unwrap();
        let evaluator = Evaluator::new(case, FLOAT);
        let (mut suspects, mut their_results) = (Vec::new(), Vec::new());
        for block in 0..1u32 << (32 - BLOCK_BITS) {
            let input = |i: u32| f64::from(f32::from_bits(block << BLOCK_BITS | i));
            let inputs: Vec<_> = (0..1 << BLOCK_BITS).map(input).collect();
            let results = inputs.iter().zip(evaluator.run(&inputs));
            let errors = results.map(|(&x, got)| (rough_error(got, screen(x)), x, got));
            let (_, x, got) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
            suspects.push(x);
            their_results.push(got);
        }
        let (error, operands) = case.worst(FLOAT, &suspects, &their_results);
        println!("{name}: {error:.2} ulp at {:e}", operands[0]);
        assert!(error <= case.bound(FLOAT).unwrap());
    }
}
