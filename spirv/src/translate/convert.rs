//! Conversions with every rounding and saturation, as short code without branches.
//!
//! The IR only rounds to nearest. A directed conversion to a float does that, converts back to see
//! which way it went, and steps to the neighbour if that was the wrong way.

use gantry_ir::{BinOp, Builder, Cast, Cond, Result, Scalar, Type, UnOp, Value};
use spirv::{FPRoundingMode as Rounding, Op};

use super::arithmetic::{bits_of, is_negative, signed_max};
use super::body::{Body, Expression, by_lane};
use super::integer::Sign;

impl<'p> Body<'_, 'p> {
    pub fn conversion(&mut self, e: Expression<'p>) -> Result<Value> {
        let (to, source) = (e.ty.ir()?, self.operand(e.args.word(0)?)?);
        let decorations = self.module.decorations(e.id);
        let (rounding, saturates) = (decorations.rounding, decorations.saturates);
        let x = match e.op {
            Op::ConvertFToS | Op::ConvertFToU | Op::FConvert => self.float(e.args.word(0)?)?,
            _ => self.value_of(source)?,
        };
        let b = &mut self.b;
        let sign = match e.op {
            Op::ConvertFToS | Op::ConvertSToF | Op::SConvert => Sign::Signed,
            _ => Sign::Unsigned,
        };
        Ok(match e.op {
            Op::ConvertFToS | Op::ConvertFToU => float_to_integer(
                b,
                x,
                to.scalar,
                sign,
                rounding.unwrap_or(Rounding::RTZ),
                saturates,
            ),
            Op::ConvertSToF | Op::ConvertUToF => {
                integer_to_float(b, x, sign, to.scalar, rounding.unwrap_or(Rounding::RTE))
            }
            Op::FConvert => resize_float(b, x, to.scalar, rounding.unwrap_or(Rounding::RTE)),
            Op::SConvert | Op::UConvert if saturates => saturate(b, x, sign, to.scalar, sign),
            Op::SConvert | Op::UConvert => b.resize(sign.extension(), to.scalar, x),
            Op::SatConvertSToU => saturate(b, x, Sign::Signed, to.scalar, Sign::Unsigned),
            Op::SatConvertUToS => saturate(b, x, Sign::Unsigned, to.scalar, Sign::Signed),
            Op::ConvertPtrToU | Op::ConvertUToPtr => {
                let bits = bits_of(b, x);
                let bits = b.resize(Cast::ZExt, to.as_int().scalar, bits);
                b.bitcast(to.scalar, bits)
            }
            Op::QuantizeToF16 => return Err(invalid!("the instruction is not supported")),
            _ if source.ty.carrier == Some(to) => x,
            _ if to.is_bool() || b.ty(x).is_bool() => self.regroup_bits(e.args.word(0)?, e.ty)?,
            _ => reinterpret(b, x, to)?,
        })
    }
}

/// The same bytes as another type, which may have other lanes.
pub fn reinterpret(b: &mut Builder<'_>, x: Value, to: Type) -> Result<Value> {
    let from = b.ty(x);
    if from.bytes() != to.bytes() || from.is_bool() || to.is_bool() {
        return Err(invalid!("{from} cannot be read as {to}"));
    }
    if from.lanes == to.lanes {
        return Ok(b.bitcast(to.scalar, x));
    }
    let (bits, lane) = (bits_of(b, x), to.as_int().scalar);
    let result = by_lane(b, to.lanes, |b, index| {
        if from.lanes < to.lanes {
            let ratio = to.lanes / from.lanes;
            let whole = b.extract(bits, index / ratio);
            let shift = i64::from(index % ratio) * i64::from(lane.bits());
            let shifted = b.binary_imm(BinOp::LShr, whole, shift);
            return b.convert(Cast::Trunc, lane, shifted);
        }
        let ratio = from.lanes / to.lanes;
        let zero = b.int(Type::of(lane), 0);
        (0..ratio).fold(zero, |whole, position| {
            let part = b.extract(bits, index * ratio + position);
            let part = b.convert(Cast::ZExt, lane, part);
            let shift = i64::from(position) * i64::from(from.scalar.bits());
            let shifted = b.binary_imm(BinOp::Shl, part, shift);
            b.binary(BinOp::Or, whole, shifted)
        })
    });
    Ok(b.bitcast(to.scalar, result))
}

/// Converts an integer, giving the nearest value that `to` has.
pub fn saturate(b: &mut Builder<'_>, x: Value, sign: Sign, to: Scalar, to_sign: Sign) -> Value {
    let (from, target) = (sign.range(b.ty(x)), to_sign.range(Type::of(to)));
    let mut clamped = x;
    if from.start() < target.start() {
        clamped = b.binary_imm(BinOp::SMax, clamped, *target.start() as i64);
    }
    if from.end() > target.end() {
        clamped = b.binary_imm(sign.min(), clamped, *target.end() as i64);
    }
    b.resize(sign.extension(), to, clamped)
}

fn float_to_integer(
    b: &mut Builder<'_>,
    mut x: Value,
    to: Scalar,
    sign: Sign,
    rounding: Rounding,
    saturates: bool,
) -> Value {
    let (ty, range) = (b.ty(x), sign.range(Type::of(to)));
    let is_narrow = to.bits() < 32;
    if saturates {
        // A NaN becomes zero. `FMax` sees to that if zero is the lower bound.
        let zero = b.float(ty, 0.0);
        if sign == Sign::Signed {
            let is_nan = b.compare(Cond::FUnordered, x, x);
            x = b.select(is_nan, zero, x);
        }
        if is_narrow || sign == Sign::Unsigned {
            let lowest = b.float(ty, *range.start() as f64);
            x = b.binary(BinOp::FMax, x, lowest);
        }
        if is_narrow {
            let highest = b.float(ty, *range.end() as f64);
            x = b.binary(BinOp::FMin, x, highest);
        }
    }
    x = round_to_whole(b, x, rounding);
    if is_narrow {
        let word = b.convert(Cast::FloatToInt, Scalar::I32, x);
        return b.convert(Cast::Trunc, to, word);
    }
    let result = truncate_to_word(b, x, to, sign);
    if !saturates {
        return result;
    }
    let (overflows, highest) = (is_past(b, x, to, sign), b.int(b.ty(result), *range.end() as i64));
    b.select(overflows, highest, result)
}

/// Prepares `x` for a conversion that truncates.
pub fn round_to_whole(b: &mut Builder<'_>, x: Value, rounding: Rounding) -> Value {
    match rounding {
        Rounding::RTZ => x,
        Rounding::RTE => b.unary(UnOp::Rint, x),
        Rounding::RTP => b.unary(UnOp::Ceil, x),
        Rounding::RTN => b.unary(UnOp::Floor, x),
    }
}

/// Whether the float `x` is at least one more than the largest integer of this type.
fn is_past(b: &mut Builder<'_>, x: Value, scalar: Scalar, sign: Sign) -> Value {
    let limit = b.float(b.ty(x), (sign.range(Type::of(scalar)).end() + 1) as f64);
    b.compare(Cond::FLe, limit, x)
}

/// To 32 or 64 bits, for a float that is in range.
pub fn truncate_to_word(b: &mut Builder<'_>, x: Value, to: Scalar, sign: Sign) -> Value {
    let low = b.convert(Cast::FloatToInt, to, x);
    if sign == Sign::Signed {
        return low;
    }
    // In the upper half of the range `low` is just the top bit, and `high` has the others.
    let half_range = b.float(b.ty(x), (signed_max(Type::of(to)) as u64 + 1) as f64);
    let excess = b.binary(BinOp::FSub, x, half_range);
    let high = b.convert(Cast::FloatToInt, to, excess);
    let is_upper = b.binary_imm(BinOp::AShr, low, i64::from(to.bits()) - 1);
    let high = b.binary(BinOp::And, high, is_upper);
    b.binary(BinOp::Or, low, high)
}

/// A `to` of `I16` is a half.
pub fn integer_to_float(
    b: &mut Builder,
    x: Value,
    sign: Sign,
    to: Scalar,
    mode: Rounding,
) -> Value {
    if to == Scalar::I16 {
        // Whatever a float cannot hold exactly is far past the largest half.
        let float = integer_to_float(b, x, sign, Scalar::F32, Rounding::RTE);
        return resize_float(b, float, to, mode);
    }
    let from = b.ty(x).scalar;
    if from.bits() < 32 {
        let word = b.convert(sign.extension(), Scalar::I32, x);
        return b.convert(Cast::SIntToFloat, to, word);
    }
    let nearest = b.convert(sign.choose(Cast::SIntToFloat, Cast::UIntToFloat), to, x);
    if mode == Rounding::RTE || from.bits() < to.bits() {
        return nearest;
    }
    let (back, overflows) =
        (truncate_to_word(b, nearest, from, sign), is_past(b, nearest, from, sign));
    let less = sign.choose(Cond::SLt, Cond::ULt);
    let (above, below, fits) =
        (b.compare(less, x, back), b.compare(less, back, x), b.not(overflows));
    let (above, below) = (b.binary(BinOp::Or, above, overflows), b.binary(BinOp::And, below, fits));
    redirect(b, nearest, above, below, mode)
}

pub fn widen_half(b: &mut Builder<'_>, x: Value) -> Value {
    if b.ty(x).is_float() { x } else { b.convert(Cast::HalfToFloat, Scalar::F32, x) }
}

/// From a float or a double. A `to` of `I16` is a half.
pub fn resize_float(b: &mut Builder<'_>, x: Value, to: Scalar, mode: Rounding) -> Value {
    let from = b.ty(x).scalar;
    let (narrow, widen) = match (from, to) {
        _ if from == to => return x,
        (_, Scalar::F64) => return b.convert(Cast::FloatResize, to, x),
        (Scalar::F64, Scalar::I16) => {
            let odd = round_to_odd(b, x);
            return resize_float(b, odd, to, mode);
        }
        (_, Scalar::I16) => (Cast::FloatToHalf, Cast::HalfToFloat),
        _ => (Cast::FloatResize, Cast::FloatResize),
    };
    let nearest = b.convert(narrow, to, x);
    if mode == Rounding::RTE {
        return nearest;
    }
    let back = b.convert(widen, from, nearest);
    let (above, below) = (b.compare(Cond::FLt, x, back), b.compare(Cond::FLt, back, x));
    redirect(b, nearest, above, below, mode)
}

/// A double as a float whose last bit tells whether anything was lost. Rounding that to a half
/// gives what rounding the double would.
fn round_to_odd(b: &mut Builder<'_>, x: Value) -> Value {
    let truncated = resize_float(b, x, Scalar::F32, Rounding::RTZ);
    let back = b.convert(Cast::FloatResize, Scalar::F64, truncated);
    let is_inexact = b.compare(Cond::FNe, back, x);
    let (bits, sticky) = (bits_of(b, truncated), b.convert(Cast::ZExt, Scalar::I32, is_inexact));
    let odd = b.binary(BinOp::Or, bits, sticky);
    b.bitcast(Scalar::F32, odd)
}

/// Corrects the `nearest` float to a directed `mode`, given whether it lies `above` or `below`
/// the exact value. Adding one to a float's bits moves it away from zero.
fn redirect(b: &mut Builder, nearest: Value, above: Value, below: Value, mode: Rounding) -> Value {
    let (bits, negative) = (bits_of(b, nearest), is_negative(b, nearest));
    let [inward, outward] = [-1, 1].map(|step| b.int(b.ty(bits), step));
    let (is_wrong, step) = match mode {
        Rounding::RTP => (below, b.select(negative, inward, outward)),
        Rounding::RTN => (above, b.select(negative, outward, inward)),
        _ => (b.select(negative, below, above), inward),
    };
    let neighbour = b.binary(BinOp::Add, bits, step);
    let result = b.select(is_wrong, neighbour, bits);
    b.bitcast(b.ty(nearest).scalar, result)
}
