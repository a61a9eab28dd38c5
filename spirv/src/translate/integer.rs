//! The integer built-in functions, bit fields and dot products, on whole vectors.

use std::ops::RangeInclusive;

use gantry_ir::{BinOp, Builder, Cast, Cond, Result, Scalar, Type, UnOp, Value, Wrap};
use spirv::{Op, OpenclStd100Op as Std};

use super::arithmetic::{bit_select, fold_lanes, is_negative, signed_max};
use super::body::{Body, Expression};
use super::convert::{reinterpret, saturate};

/// How an operation reads its integers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    Signed,
    Unsigned,
}

impl Sign {
    pub fn choose<T>(self, signed: T, unsigned: T) -> T {
        if self == Self::Signed { signed } else { unsigned }
    }

    pub fn extension(self) -> Cast {
        self.choose(Cast::SExt, Cast::ZExt)
    }

    pub fn min(self) -> BinOp {
        self.choose(BinOp::SMin, BinOp::UMin)
    }

    fn max(self) -> BinOp {
        self.choose(BinOp::SMax, BinOp::UMax)
    }

    pub fn shift_right(self) -> BinOp {
        self.choose(BinOp::AShr, BinOp::LShr)
    }

    fn multiply_high(self) -> BinOp {
        self.choose(BinOp::SMulHi, BinOp::UMulHi)
    }

    pub fn range(self, ty: Type) -> RangeInclusive<i128> {
        let max = i128::from(signed_max(ty));
        self.choose(-max - 1..=max, 0..=ty.lane_mask().into())
    }
}

/// The sign of `function`, if it is an integer function.
pub fn sign_of(function: Std) -> Option<Sign> {
    use Std::*;
    match function {
        s_abs | s_abs_diff | s_add_sat | s_sub_sat | s_hadd | s_rhadd | s_clamp | s_mad_hi
        | s_mad_sat | s_max | s_min | s_mul_hi | s_upsample | s_mad24 | s_mul24 => {
            Some(Sign::Signed)
        }
        u_abs | u_abs_diff | u_add_sat | u_sub_sat | u_hadd | u_rhadd | u_clamp | u_mad_hi
        | u_mad_sat | u_max | u_min | u_mul_hi | u_upsample | u_mad24 | u_mul24 | clz | ctz
        | rotate | popcount => Some(Sign::Unsigned),
        _ => None,
    }
}

pub fn function(b: &mut Builder, function: Std, sign: Sign, args: &[Value]) -> Result<Value> {
    // The 24-bit functions mostly compute indices, whose stride a wrapping operation would hide.
    let wrap = sign.choose(Wrap::NO_SIGNED, Wrap::MAY);
    Ok(match (function, args) {
        (Std::u_abs, &[x]) => x,
        (Std::s_abs, &[x]) => b.unary(UnOp::IAbs, x),
        (Std::clz, &[x]) => b.unary(UnOp::Clz, x),
        (Std::ctz, &[x]) => b.unary(UnOp::Ctz, x),
        (Std::popcount, &[x]) => b.unary(UnOp::Popcount, x),
        (Std::rotate, &[x, y]) => b.binary(BinOp::RotL, x, y),
        (Std::s_min | Std::u_min, &[x, y]) => b.binary(sign.min(), x, y),
        (Std::s_max | Std::u_max, &[x, y]) => b.binary(sign.max(), x, y),
        (Std::s_mul_hi | Std::u_mul_hi, &[x, y]) => b.binary(sign.multiply_high(), x, y),
        (Std::s_mul24 | Std::u_mul24, &[x, y]) => b.binary_with(BinOp::Mul, wrap, x, y),
        (Std::s_add_sat | Std::u_add_sat, &[x, y]) => saturating_add(b, sign, x, y),
        (Std::s_sub_sat | Std::u_sub_sat, &[x, y]) => saturating_sub(b, sign, x, y),
        (Std::s_mad_sat | Std::u_mad_sat, &[x, y, z]) => saturating_mad(b, sign, x, y, z),
        (Std::u_rhadd, &[x, y]) if b.ty(x).is_narrow() => b.binary(BinOp::UAverage, x, y),
        (Std::s_hadd | Std::u_hadd, &[x, y]) => average(b, sign, [BinOp::And, BinOp::Add], x, y),
        (Std::s_rhadd | Std::u_rhadd, &[x, y]) => average(b, sign, [BinOp::Or, BinOp::Sub], x, y),
        (Std::s_abs_diff | Std::u_abs_diff, &[x, y]) => {
            let (high, low) = (b.binary(sign.max(), x, y), b.binary(sign.min(), x, y));
            b.binary(BinOp::Sub, high, low)
        }
        (Std::s_clamp | Std::u_clamp, &[x, low, high]) => {
            let raised = b.binary(sign.max(), x, low);
            b.binary(sign.min(), raised, high)
        }
        (Std::s_mad_hi | Std::u_mad_hi, &[x, y, z]) => {
            let high = b.binary(sign.multiply_high(), x, y);
            b.binary(BinOp::Add, high, z)
        }
        (Std::s_mad24 | Std::u_mad24, &[x, y, z]) => {
            let product = b.binary_with(BinOp::Mul, wrap, x, y);
            b.binary_with(BinOp::Add, wrap, product, z)
        }
        (Std::s_upsample | Std::u_upsample, &[high, low]) => {
            let bits = b.ty(high).scalar.bits();
            let wide =
                Scalar::int(2 * bits).ok_or_else(|| invalid!("the operands are too wide"))?;
            let [high, low] = [high, low].map(|part| b.convert(Cast::ZExt, wide, part));
            let high = b.binary_imm(BinOp::Shl, high, bits.into());
            b.binary(BinOp::Or, high, low)
        }
        _ => return Err(invalid!("{function:?} does not take {} operands", args.len())),
    })
}

/// `x + y` is both `2 (x & y) + (x ^ y)` and `2 (x | y) - (x ^ y)`. Halving the first rounds down,
/// the second up.
fn average(b: &mut Builder, sign: Sign, [pair, join]: [BinOp; 2], x: Value, y: Value) -> Value {
    let (paired, different) = (b.binary(pair, x, y), b.binary(BinOp::Xor, x, y));
    let halved = b.binary_imm(sign.shift_right(), different, 1);
    b.binary(join, paired, halved)
}

/// All ones if `x` is negative, or else zero.
pub fn sign_fill(b: &mut Builder<'_>, x: Value) -> Value {
    b.binary_imm(BinOp::AShr, x, i64::from(b.ty(x).scalar.bits()) - 1)
}

/// `exact`, or the end of the signed range that `toward` points to if it `overflows`.
fn limit_signed(b: &mut Builder<'_>, overflows: Value, toward: Value, exact: Value) -> Value {
    let fill = sign_fill(b, toward);
    let limit = b.binary_imm(BinOp::Xor, fill, signed_max(b.ty(exact)));
    b.select(overflows, limit, exact)
}

fn saturating_add(b: &mut Builder<'_>, sign: Sign, x: Value, y: Value) -> Value {
    if b.ty(x).is_narrow() {
        return b.binary(sign.choose(BinOp::SAddSat, BinOp::UAddSat), x, y);
    }
    if sign == Sign::Unsigned {
        let room = b.not(x);
        let step = b.binary(BinOp::UMin, y, room);
        return b.binary(BinOp::Add, x, step);
    }
    let sum = b.binary(BinOp::Add, x, y);
    let (fell, should_fall) = (b.compare(Cond::SLt, sum, x), is_negative(b, y));
    let overflows = b.binary(BinOp::Xor, fell, should_fall);
    limit_signed(b, overflows, x, sum)
}

fn saturating_sub(b: &mut Builder<'_>, sign: Sign, x: Value, y: Value) -> Value {
    if b.ty(x).is_narrow() {
        return b.binary(sign.choose(BinOp::SSubSat, BinOp::USubSat), x, y);
    }
    if sign == Sign::Unsigned {
        let step = b.binary(BinOp::UMin, x, y);
        return b.binary(BinOp::Sub, x, step);
    }
    let difference = b.binary(BinOp::Sub, x, y);
    let (rose, should_rise) = (b.compare(Cond::SLt, x, difference), is_negative(b, y));
    let overflows = b.binary(BinOp::Xor, rose, should_rise);
    limit_signed(b, overflows, x, difference)
}

fn saturating_mad(b: &mut Builder<'_>, sign: Sign, x: Value, y: Value, z: Value) -> Value {
    let scalar = b.ty(x).scalar;
    if scalar.bits() < 32 {
        let [x, y, z] = [x, y, z].map(|value| b.convert(sign.extension(), Scalar::I32, value));
        let product = b.binary(BinOp::Mul, x, y);
        let sum = b.binary(BinOp::Add, product, z);
        return saturate(b, sum, sign, scalar, sign);
    }
    // The exact result in two words fits one if the high word only extends the low.
    let (product, high) = (b.binary(BinOp::Mul, x, y), b.binary(sign.multiply_high(), x, y));
    let low = b.binary(BinOp::Add, product, z);
    let carry = b.compare(Cond::ULt, low, z);
    let carry = b.convert(Cast::ZExt, scalar, carry);
    let high = b.binary(BinOp::Add, high, carry);
    if sign == Sign::Unsigned {
        let (overflows, max) = (b.compare_imm(Cond::Ne, high, 0), b.int(b.ty(low), -1));
        return b.select(overflows, max, low);
    }
    let (z_high, extension) = (sign_fill(b, z), sign_fill(b, low));
    let high = b.binary(BinOp::Add, high, z_high);
    let overflows = b.compare(Cond::Ne, high, extension);
    limit_signed(b, overflows, high, low)
}

/// The low `count` bits, where `count` may be zero or the whole width.
fn low_mask(b: &mut Builder<'_>, count: Value) -> Value {
    let ty = b.ty(count);
    let ones = b.int(ty, -1);
    let high = b.binary(BinOp::Shl, ones, count);
    let (low, is_partial) = (b.not(high), b.compare_imm(Cond::ULt, count, ty.scalar.bits().into()));
    b.select(is_partial, low, ones)
}

/// Swaps the halves of ever smaller pieces.
pub fn reverse_bits(b: &mut Builder<'_>, x: Value) -> Value {
    (0..b.ty(x).scalar.bits().ilog2()).fold(x, |x, level| {
        let width = 1 << level;
        let low_halves = b.int(b.ty(x), (u64::MAX / ((1 << width) + 1)) as i64);
        let (up, down) = (b.binary_imm(BinOp::Shl, x, width), b.binary_imm(BinOp::LShr, x, width));
        bit_select(b, up, down, low_halves)
    })
}

impl<'p> Body<'_, 'p> {
    pub fn bit_operation(&mut self, e: Expression<'p>) -> Result<Value> {
        let (ty, [base]) = (e.ty.ir()?, self.values(e.args)?);
        let field = match e.op {
            Op::BitReverse => return Ok(reverse_bits(&mut self.b, base)),
            Op::BitCount => {
                let count = self.b.unary(UnOp::Popcount, base);
                return Ok(self.b.resize(Cast::ZExt, ty.scalar, count));
            }
            Op::BitFieldInsert => e.args.skip(2),
            _ => e.args.skip(1),
        };
        let [offset, count] = field.words()?;
        let (offset, count) = (self.unsigned(offset, ty.scalar)?, self.unsigned(count, ty.scalar)?);
        let mask = low_mask(&mut self.b, count);
        let [offset, mask] = [offset, mask].map(|scalar| self.b.splat(ty.lanes, scalar));
        if e.op == Op::BitFieldInsert {
            let ([_, new], b) = (self.values(e.args)?, &mut self.b);
            let [new, mask] = [new, mask].map(|bits| b.binary(BinOp::Shl, bits, offset));
            return Ok(bit_select(b, base, new, mask));
        }
        let b = &mut self.b;
        let shifted = b.binary(BinOp::LShr, base, offset);
        let field = b.binary(BinOp::And, shifted, mask);
        if e.op == Op::BitFieldUExtract {
            return Ok(field);
        }
        let below_top = b.binary_imm(BinOp::LShr, mask, 1);
        let top = b.binary(BinOp::Xor, mask, below_top);
        let flipped = b.binary(BinOp::Xor, field, top);
        Ok(b.binary(BinOp::Sub, flipped, top))
    }

    pub fn integer_dot(&mut self, e: Expression<'p>) -> Result<Value> {
        let signs = match e.op {
            Op::SDot | Op::SDotAccSat => [Sign::Signed, Sign::Signed],
            Op::UDot | Op::UDotAccSat => [Sign::Unsigned, Sign::Unsigned],
            _ => [Sign::Signed, Sign::Unsigned],
        };
        let (scalar, mut factors) = (e.ty.ir()?.scalar, self.values::<2>(e.args)?);
        for (factor, sign) in factors.iter_mut().zip(signs) {
            if !self.b.ty(*factor).is_vector() {
                *factor = reinterpret(&mut self.b, *factor, Type::I8.with_lanes(4))?;
            }
            *factor = self.b.resize(sign.extension(), scalar, *factor);
        }
        let products = self.b.binary(BinOp::Mul, factors[0], factors[1]);
        let sum = fold_lanes(&mut self.b, BinOp::Add, products);
        if matches!(e.op, Op::SDot | Op::UDot | Op::SUDot) {
            return Ok(sum);
        }
        let accumulator = self.value(e.args.word(2)?)?;
        Ok(saturating_add(&mut self.b, signs[0], sum, accumulator))
    }
}
