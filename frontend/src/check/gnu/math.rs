//! The functions of C's math library, by their GNU names.

use smallvec::SmallVec;

use super::Expansion;
use crate::ast::{BinaryOp, Expr, Kind};
use crate::gnu::Math;
use crate::literal::{self, Number, Precision};
use crate::types::{Scalar, Type};

/// What clang works out when it compiles, so that it may stand in a constant expression.
fn evaluate(function: &str, scalar: Scalar, args: &[f64]) -> Option<f64> {
    let least_normal = scalar.float_value(1 << scalar.float_bits(f64::INFINITY).trailing_zeros());
    let truth = match (function, args) {
        ("fabs", [x]) => return Some(x.abs()),
        ("copysign", &[x, y]) => return Some(x.copysign(y)),
        ("fmax", &[x, y]) if x != y => return Some(x.max(y)),
        ("fmin", &[x, y]) if x != y => return Some(x.min(y)),
        ("isfinite", [x]) => x.is_finite(),
        ("isinf", [x]) => x.is_infinite(),
        ("isnan", [x]) => x.is_nan(),
        ("isnormal", [x]) => x.is_finite() && x.abs() >= least_normal,
        ("signbit", [x]) => x.is_sign_negative(),
        _ => return None,
    };
    Some(u8::from(truth).into())
}

impl<'a> Expansion<'_, 'a> {
    pub(super) fn math(&mut self, math: Math, args: &[Expr<'a>]) -> Option<Expr<'a>> {
        match math {
            Math::Infinity(scalar) => {
                Some(self.constant(scalar.float_bits(f64::INFINITY).into(), Type::Scalar(scalar)))
            }
            Math::Nan { scalar, is_quiet } => self.nan(scalar, is_quiet, args[0]),
            Math::Library(function, scalar, result) => {
                let value = self.library(function, scalar, args)?;
                Some(result.map_or(value, |result| self.convert(value, Type::Scalar(result))))
            }
            Math::Test(function) => self.test(function, args),
            Math::InfinitySign => {
                let value = self.keep(args[0]);
                let [minus, zero, plus] =
                    [u128::MAX, 0, 1].map(|bits| self.constant(bits, Type::INT));
                let (is_infinite, is_negative) =
                    (self.test("isinf", &[value])?, self.test("signbit", &[value])?);
                Some(self.choose(is_infinite, self.choose(is_negative, minus, plus), zero))
            }
            // The arguments stand for NaN, infinite, normal, subnormal and zero, and then the value.
            Math::Classify => {
                let classes = args[..5].iter().map(|class| self.argument(class, Type::INT));
                let (classes, value) = (classes.collect::<Option<Vec<_>>>()?, self.keep(args[5]));
                let Type::Scalar(_) = value.ty else { return self.expected("a scalar", value) };
                let mut class = self.choose(value, classes[3], classes[4]);
                for (index, test) in ["isnan", "isinf", "isnormal"].into_iter().enumerate() {
                    class = self
                        .test(test, &[value])
                        .map(|holds| self.choose(holds, classes[index], class))?;
                }
                Some(class)
            }
            Math::InClasses(classes) => {
                let class = self.class_index(args[0])?;
                let classes = match classes {
                    Some(classes) => self.constant(classes.into(), Type::INT),
                    None => self.check.coerce(args[1], Type::INT),
                };
                Some(self.with_number(BinaryOp::And, self.binary(BinaryOp::Shr, classes, class), 1))
            }
            Math::Canonical(scalar) => Some(self.check.coerce(args[0], Type::Scalar(scalar))),
        }
    }

    /// Where the class of `value` stands in [`crate::gnu::FLOAT_CLASSES`].
    fn class_index(&mut self, value: Expr<'a>) -> Option<Expr<'a>> {
        let scalar = match value.ty {
            Type::Scalar(scalar) if scalar.is_float() => scalar,
            _ => return self.expected("a floating-point scalar", value),
        };
        let word = Scalar::unsigned_of_size(scalar.size());
        let bits = self.check.reinterpret(value, Type::Scalar(word), self.span);
        let bits = self.keep(bits);
        let (infinity, quiet) = (scalar.float_bits(f64::INFINITY), scalar.float_bits(f64::NAN));
        let (least_normal, sign) = (1 << infinity.trailing_zeros(), 1 << (word.bits() - 1));
        // The bits of each class are a range: here are where each starts, and its index.
        let starts = [1, least_normal, infinity, infinity + 1, quiet];
        let positive = starts.into_iter().zip([7, 8, 9, 0, 1]);
        let negative =
            starts.into_iter().zip([4, 3, 2, 0, 1]).map(|(at, index)| (sign + at, index));
        let ranges = positive.chain([(sign, 5)]).chain(negative);
        Some(ranges.fold(self.constant(6, Type::INT), |below, (start, index)| {
            let is_reached = self.binary(BinaryOp::Ge, bits, self.constant(start.into(), bits.ty));
            self.choose(is_reached, self.constant(index, Type::INT), below)
        }))
    }

    fn nan(&mut self, scalar: Scalar, is_quiet: bool, text: Expr<'a>) -> Option<Expr<'a>> {
        let digits = String::from_utf8_lossy(&self.text(text)?).into_owned();
        let payload = match literal::number(&digits, Precision::Double) {
            Ok(Number::Integer { value, .. }) => value as u64,
            _ if digits.is_empty() => 0,
            _ => return self.expected("a number in a string literal", text),
        };
        let (exponent, quiet_nan) = (scalar.float_bits(f64::INFINITY), scalar.float_bits(f64::NAN));
        let quiet_bit = quiet_nan ^ exponent;
        let fraction = match payload & (quiet_bit - 1) {
            payload if is_quiet => quiet_bit | payload,
            0 => quiet_bit >> 1,
            payload => payload,
        };
        Some(self.constant((exponent | fraction).into(), Type::Scalar(scalar)))
    }

    fn library(&mut self, function: &str, scalar: Scalar, args: &[Expr<'a>]) -> Option<Expr<'a>> {
        let args: SmallVec<[_; 3]> = (args.iter().enumerate())
            .map(|(index, &arg)| match arg.ty {
                Type::Scalar(_) if index == 1 && matches!(function, "ldexp" | "pown") => {
                    self.convert(arg, Type::INT)
                }
                Type::Scalar(_) => self.convert(arg, Type::Scalar(scalar)),
                _ => arg,
            })
            .collect();
        let call = self.call(function, &args)?;
        let known = args.iter().map(|arg| match arg.kind {
            Kind::Constant(bits) => Some(scalar.float_value(bits as u64)),
            _ => None,
        });
        let known = known.collect::<Option<SmallVec<[_; 3]>>>();
        Some(known.and_then(|args| evaluate(function, scalar, &args)).map_or(call, |value| {
            self.convert(self.constant(value.to_bits().into(), Type::DOUBLE), call.ty)
        }))
    }

    fn test(&mut self, function: &str, args: &[Expr<'a>]) -> Option<Expr<'a>> {
        if let Some(other) = args.iter().find(|arg| !matches!(arg.ty, Type::Scalar(_))) {
            return self.expected("a scalar", other);
        }
        let widest = args.iter().filter_map(|arg| arg.ty.element()).max()?;
        self.library(function, if widest.is_float() { widest } else { Scalar::Double }, args)
    }
}
