//! What each function should give, in terms of MPFR.

use rug::Float;
use rug::float::Constant;
use rug::ops::Pow;

use crate::case::{Case, Row};
use crate::operands::Operands::*;

macro_rules! cases {
    ($($expression:literal, $operands:expr, $reference:expr
        $(, $field:ident = $value:expr)*;)*) => {
        &[$(Case {
            $($field: $value,)*
            ..Case {
                expression: $expression,
                operands: $operands,
                reference: $reference,
                own_bound: None,
                floor: 0.0,
            }
        }),*]
    };
}

pub const ALL: [&[Case]; 7] =
    [EXPONENTIAL, TRIGONOMETRIC, SPECIAL, EXACT, COMMON, GEOMETRIC, REDUCED];

pub const EXPONENTIAL: &[Case] = cases! {
    "exp(x)",      Any(1),  |r| r.x().exp();
    "exp2(x)",     Any(1),  |r| r.x().exp2();
    "exp10(x)",    Any(1),  |r| r.x().exp10();
    "expm1(x)",    Any(1),  |r| r.x().exp_m1();
    "log(x)",      Any(1),  |r| r.x().ln();
    "log2(x)",     Any(1),  |r| r.x().log2();
    "log10(x)",    Any(1),  |r| r.x().log10();
    "log1p(x)",    Any(1),  |r| r.x().ln_1p();
    "pow(x, y)",   Power,   |r| r.x().pow(r.y());
    "powr(x, y)",  Power,   powr;
    "pown(x, n)",  WithInt, |r| r.x().pow(r.n());
    "rootn(x, n)", WithInt, |r| r.x().root_i(r.n());
    "rsqrt(x)",    Any(1),  |r| r.x().sqrt().recip();
    "cbrt(x)",     Any(1),  |r| r.x().cbrt();
    "hypot(x, y)", Any(2),  |r| r.x().hypot(&r.y());
    "sinh(x)",     Any(1),  |r| r.x().sinh();
    "cosh(x)",     Any(1),  |r| r.x().cosh();
    "tanh(x)",     Any(1),  |r| r.x().tanh();
    "asinh(x)",    Any(1),  |r| r.x().asinh();
    "acosh(x)",    Any(1),  |r| r.x().acosh();
    "atanh(x)",    Any(1),  |r| r.x().atanh();
};

pub const TRIGONOMETRIC: &[Case] = cases! {
    "sin(x)",                   Any(1), |r| r.x().sin();
    "cos(x)",                   Any(1), |r| r.x().cos();
    "tan(x)",                   Any(1), |r| r.x().tan();
    "sincos(x, &part)",         Any(1), |r| r.x().sin();
    "(sincos(x, &part), part)", Any(1), |r| r.x().cos();
    "sinpi(x)",                 Any(1), |r| r.x().sin_pi();
    "cospi(x)",                 Any(1), |r| r.x().cos_pi();
    "tanpi(x)",                 Any(1), |r| r.x().tan_pi();
    "asin(x)",                  Any(1), |r| r.x().asin();
    "acos(x)",                  Any(1), |r| r.x().acos();
    "atan(x)",                  Any(1), |r| r.x().atan();
    "atan2(x, y)",              Any(2), |r| r.x().atan2(&r.y());
    "asinpi(x)",                Any(1), |r| r.x().asin_pi();
    "acospi(x)",                Any(1), |r| r.x().acos_pi();
    "atanpi(x)",                Any(1), |r| r.x().atan_pi();
    "atan2pi(x, y)",            Any(2), |r| r.x().atan2_pi(&r.y());
};

pub const SPECIAL: &[Case] = cases! {
    "erf(x)",                       Any(1), |r| r.x().erf();
    "erfc(x)",                      Any(1), |r| r.x().erfc();
    "tgamma(x)",                    Any(1), |r| r.x().gamma();
    "lgamma(fabs(x))",              Any(1), |r| r.x().abs().ln_gamma(), own_bound = Some(32.0);
    "lgamma_r(x, &count)",          Any(1), |r| r.x().ln_abs_gamma().0,
        own_bound = Some(16.0), floor = 4.0;
    "(lgamma_r(x, &count), count)", Any(1), gamma_sign, own_bound = Some(0.0);
};

pub const EXACT: &[Case] = cases! {
    "pow(x, (T)3)",                  Tame(1),     |r| r.x().pow(3), own_bound = Some(0.0);
    "cbrt(x * x * x)",               Tame(1),     |r| r.x(), own_bound = Some(0.0);
    "sqrt(x)",                       Any(1),      |r| r.x().sqrt();
    "fma(x, y, z)",                  MultiplyAdd, |r| r.x() * r.y() + r.z();
    "fabs(x)",                       Any(1),      |r| r.x().abs();
    "copysign(x, y)",                Tame(2),     |r| r.x().copysign(&r.y());
    "ceil(x)",                       Any(1),      |r| r.x().ceil();
    "floor(x)",                      Any(1),      |r| r.x().floor();
    "trunc(x)",                      Any(1),      |r| r.x().trunc();
    "rint(x)",                       Any(1),      |r| r.x().round_even();
    "round(x)",                      Any(1),      |r| r.x().round();
    "modf(x, &part)",                Any(1),      |r| r.x().fract();
    "(modf(x, &part), part)",        Any(1),      |r| r.x().trunc();
    "fract(x, &part)",               Any(1),      fract;
    "(fract(x, &part), part)",       Any(1),      |r| r.x().floor();
    "frexp(x, &count)",              Any(1),      |r| r.x() >> r.x().get_exp().unwrap_or(0);
    "(frexp(x, &count), count)",     Any(1),      |r| r.exact(r.x().get_exp().unwrap_or(0));
    "ldexp(x, n)",                   WithInt,     |r| r.x() << r.n().clamp(-9999, 9999);
    "logb(x)",                       Any(1),      logb;
    "ilogb(x)",                      Any(1),      ilogb;
    "nextafter(x, y)",               Any(2),      nextafter;
    "nan(as_bits(x))",               Any(1),      |r| r.exact(f64::NAN), own_bound = Some(0.0);
    "fdim(x, y)",                    Any(2),      |r| r.x().positive_diff(&r.y());
    "fmod(x, y)",                    Any(2),      |r| r.x() % r.y();
    "remainder(x, y)",               Any(2),      |r| r.x().remainder(&r.y());
    "remquo(x, y, &count)",          Any(2),      |r| r.x().remainder(&r.y());
    "(remquo(x, y, &count), count)", Any(2),      quotient;
};

/// Either of two zeros may be the larger, so `+ 0` takes the sign off.
pub const COMMON: &[Case] = cases! {
    "fmin(x, y) + 0",             Any(2),  |r| r.x().min(&r.y()) + 0.0;
    "fmax(x, y) + 0",             Any(2),  |r| r.x().max(&r.y()) + 0.0;
    "minmag(x, y) + 0",           Any(2),  |r| minmag(r.x(), r.y()) + 0.0;
    "maxmag(x, y) + 0",           Any(2),  |r| maxmag(r.x(), r.y()) + 0.0;
    "min(x, y)",                  Tame(2), |r| r.x().min(&r.y());
    "max(x, y)",                  Tame(2), |r| r.x().max(&r.y());
    "clamp(x, (T)-1, (T)2)",      Any(1),  |r| r.x().max(&r.exact(-1)).min(&r.exact(2));
    "degrees(x)",                 Any(1),  |r| r.x() * 180 / pi(r);
    "radians(x)",                 Any(1),  |r| r.x() * pi(r) / 180;
    "sign(x)",                    Any(1),  sign;
    "step(x, y)",                 Any(2),  |r| r.exact(if r.y() < r.x() { 0 } else { 1 });
    "mix(x, y, fabs(z) / 2)",     Tame(3), mix, own_bound = Some(0.0);
    "smoothstep((T)-1, (T)1, x)", Tame(1), smoothstep, own_bound = Some(0.0);
};

/// The bounds are the specification's for `float`.
pub const GEOMETRIC: &[Case] = cases! {
    "length(x)",        Any(1),  length, own_bound = Some(0.0);
    "length(p2)",       Any(2),  length, own_bound = Some(3.75);
    "length(p3)",       Any(3),  length, own_bound = Some(4.25);
    "length(p4)",       Any(4),  length, own_bound = Some(4.75);
    "distance(x, y)",   Any(2),  distance, own_bound = Some(0.0);
    "distance(p3, q3)", Any(6),  distance, own_bound = Some(8.5);
    "normalize(x)",     Any(1),  normalize, own_bound = Some(0.0);
    "normalize(p2).x",  Any(2),  normalize, own_bound = Some(4.0);
    "normalize(p3).x",  Any(3),  normalize, own_bound = Some(5.0);
    "normalize(p4).x",  Any(4),  normalize, own_bound = Some(6.0);
    "cross(p3, q3).x",  Tame(6), |r| minor(r, 1, 2), own_bound = Some(0.0);
    "cross(p3, q3).y",  Tame(6), |r| minor(r, 2, 0), own_bound = Some(0.0);
    "cross(p4, q4).z",  Tame(8), |r| minor(r, 0, 1), own_bound = Some(0.0);
    "cross(p4, q4).w",  Tame(8), |r| r.exact(0), own_bound = Some(0.0);
};

pub const REDUCED: &[Case] = cases! {
    "half_cos(x)",       Any(1), |r| r.x().cos();
    "half_divide(x, y)", Any(2), |r| r.x() / r.y();
    "half_exp(x)",       Any(1), |r| r.x().exp();
    "half_exp2(x)",      Any(1), |r| r.x().exp2();
    "half_exp10(x)",     Any(1), |r| r.x().exp10();
    "half_log(x)",       Any(1), |r| r.x().ln();
    "half_log2(x)",      Any(1), |r| r.x().log2();
    "half_log10(x)",     Any(1), |r| r.x().log10();
    "half_powr(x, y)",   Power,  powr;
    "half_recip(x)",     Any(1), |r| r.x().recip();
    "half_rsqrt(x)",     Any(1), |r| r.x().sqrt().recip();
    "half_sin(x)",       Any(1), |r| r.x().sin();
    "half_sqrt(x)",      Any(1), |r| r.x().sqrt();
    "half_tan(x)",       Any(1), |r| r.x().tan();
};

fn pi(row: &Row) -> Float {
    Float::with_val(row.x().prec(), Constant::Pi)
}

fn powr(row: &Row) -> Float {
    let is_undefined = (row.x().ln() * row.y()).is_nan();
    if is_undefined { row.exact(f64::NAN) } else { row.x().abs().pow(row.y()) }
}

fn gamma_sign(row: &Row) -> Float {
    let x = row.values[0];
    let is_pole = x <= 0.0 && x.floor() == x;
    let is_negative = x < 0.0 && x.floor() % 2.0 != 0.0;
    row.exact(if is_pole { 0 } else { 1 - 2 * i32::from(is_negative) })
}

fn fract(row: &Row) -> Float {
    match row.x() {
        x if x.is_normal() => {
            (x - row.x().floor()).min(&row.exact(1.0 - row.format.epsilon() / 2.0))
        }
        x => x.fract(),
    }
}

fn logb(row: &Row) -> Float {
    row.x().get_exp().map_or_else(|| row.x().abs().log2(), |exponent| row.exact(exponent - 1))
}

fn ilogb(row: &Row) -> Float {
    let exponent = logb(row).to_f64();
    row.exact(if exponent.is_nan() { i32::MAX } else { exponent as i32 })
}

fn nextafter(row: &Row) -> Float {
    let (x, y, format) = (row.values[0], row.values[1], row.format);
    let Some(order) = y.partial_cmp(&x) else { return row.exact(f64::NAN) };
    if order.is_eq() {
        return row.y();
    }
    if x.is_infinite() {
        return row.exact(format.max().copysign(x));
    }
    // Below a power of two the spacing is that of the smaller binade.
    let direction = row.exact(order as i8);
    let beside = row.x() + (direction.clone() >> 1100);
    let next = row.x() + (direction << format.ulp_exponent(&beside));
    if next.is_zero() { next.copysign(&row.x()) } else { next }
}

/// The low seven bits, with the quotient's sign.
fn quotient(row: &Row) -> Float {
    let quotient = ((row.x() / row.y()).round_even() % 128u32).to_f64();
    row.exact(quotient as i32)
}

fn minmag(x: Float, y: Float) -> Float {
    if x.cmp_abs(&y).is_none_or(|order| order.is_eq()) {
        return x.min(&y);
    }
    std::cmp::min_by(x, y, |x, y| x.cmp_abs(y).unwrap())
}

fn maxmag(x: Float, y: Float) -> Float {
    if x.cmp_abs(&y).is_none_or(|order| order.is_eq()) {
        return x.max(&y);
    }
    std::cmp::max_by(x, y, |x, y| x.cmp_abs(y).unwrap())
}

fn sign(row: &Row) -> Float {
    match row.x() {
        x if x.is_nan() => row.exact(0),
        x if x.is_zero() => x,
        x => x.signum(),
    }
}

fn mix(row: &Row) -> Float {
    row.x() + (row.y() - row.x()) * (row.z().abs() / 2u32)
}

fn smoothstep(row: &Row) -> Float {
    let t = ((row.values[0] + 1.0) / 2.0).clamp(0.0, 1.0);
    row.exact(t * t * (3.0 - 2.0 * t))
}

fn norm(row: &Row, components: impl Iterator<Item = Float>) -> Float {
    components.fold(row.exact(0), |sum, component| sum + component.square()).sqrt()
}

fn length(row: &Row) -> Float {
    norm(row, row.values.iter().map(|&component| row.exact(component)))
}

fn distance(row: &Row) -> Float {
    let (p, q) = row.values.split_at(row.values.len() / 2);
    norm(row, p.iter().zip(q).map(|(&p, &q)| row.exact(p) - q))
}

fn normalize(row: &Row) -> Float {
    match length(row) {
        length if length.is_zero() => row.x(),
        length if length.is_infinite() => {
            let unit = |x: f64| row.exact(if x.is_infinite() { x.signum() } else { 0.0 * x });
            unit(row.values[0]) / norm(row, row.values.iter().copied().map(unit))
        }
        length => row.x() / length,
    }
}

fn minor(row: &Row, i: usize, j: usize) -> Float {
    let (p, q) = row.values.split_at(row.values.len() / 2);
    row.exact(p[i] * q[j] - p[j] * q[i])
}
