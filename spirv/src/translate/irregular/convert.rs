//! Conversions from and to irregular integers.

use gantry_ir::{BinOp, Builder, Cast, Cond, Result, Scalar, UnOp, Value};
use spirv::{FPRoundingMode as Rounding, Op};

use super::limbs::{self, LIMB_BITS, Limbs};
use super::{unsupported, width};
use crate::parse::{Id, TypeInfo};
use crate::translate::arithmetic::bits_of;
use crate::translate::body::{Body, Expression, by_lane};
use crate::translate::convert::{integer_to_float, resize_float, round_to_whole, truncate_to_word};
use crate::translate::integer::{Sign, sign_fill};

impl<'p> Body<'_, 'p> {
    pub(super) fn irregular_conversion(&mut self, e: Expression<'p>) -> Result<Value> {
        let (source, decorations) = (e.args.word(0)?, self.module.decorations(e.id));
        let sign = match e.op {
            Op::ConvertFToS | Op::ConvertSToF | Op::SConvert => Sign::Signed,
            _ => Sign::Unsigned,
        };
        let result = match e.op {
            _ if decorations.saturates => return Err(unsupported()),
            Op::Bitcast => return self.regroup_bits(source, e.ty),
            Op::ConvertSToF | Op::ConvertUToF => {
                let (x, mode) = (self.limbs(source, sign)?, decorations.rounding);
                let to = e.ty.ir()?.scalar;
                return Ok(to_float(&mut self.b, &x, sign, to, mode.unwrap_or(Rounding::RTE)));
            }
            Op::ConvertUToPtr => {
                let address = self.low_limb(source, sign)?;
                return Ok(self.b.bitcast(e.ty.ir()?.scalar, address));
            }
            Op::ConvertFToS | Op::ConvertFToU => {
                let (x, mode) = (self.float(source)?, decorations.rounding);
                let x = round_to_whole(&mut self.b, x, mode.unwrap_or(Rounding::RTZ));
                from_float(&mut self.b, x, width(e.ty)?.div_ceil(LIMB_BITS))
            }
            Op::ConvertPtrToU => {
                let pointer = self.value(source)?;
                vec![bits_of(&mut self.b, pointer)]
            }
            Op::SConvert | Op::UConvert => self.limbs(source, sign)?,
            _ => return Err(unsupported()),
        };
        self.pack_limbs(e.ty, &result, sign)
    }

    /// A bit cast between a scalar integer and a vector, in which a truth value is one bit.
    pub fn regroup_bits(&mut self, source: Id, to: &TypeInfo) -> Result<Value> {
        let from = self.operand(source)?.ty;
        let total = |ty: &TypeInfo| match (ty.irregular_bits, ty.ir()?) {
            (None, carrier) => Ok(carrier.scalar.bits() * u32::from(carrier.lanes)),
            (Some(bits), _) if ty.depth == 0 => Ok(bits),
            _ => Err(unsupported()),
        };
        if total(from)? != total(to)? {
            return Err(invalid!("{} bits cannot be read as {}", total(from)?, total(to)?));
        }
        if from.depth == 0 {
            let (x, carrier) = (self.limbs(source, Sign::Unsigned)?, to.ir()?);
            if to.depth == 0 {
                return self.pack_limbs(to, &x, Sign::Unsigned);
            }
            return Ok(by_lane(&mut self.b, carrier.lanes, |b, lane| {
                field(b, &x, u32::from(lane) * carrier.scalar.bits(), carrier.scalar)
            }));
        }
        let (vector, b) = (self.value(source)?, &mut self.b);
        let lanes: Vec<_> = (0..b.ty(vector).lanes).map(|lane| b.extract(vector, lane)).collect();
        let joined = join(b, &lanes);
        self.pack_limbs(to, &joined, Sign::Unsigned)
    }
}

/// The `scalar` that starts at bit `start` of `x`, and lies within one limb.
pub fn field(b: &mut Builder<'_>, x: &[Value], start: u32, scalar: Scalar) -> Value {
    let limb = x[(start / LIMB_BITS) as usize];
    let shifted = b.binary_imm(BinOp::LShr, limb, (start % LIMB_BITS).into());
    let Some(integer) = Scalar::int(scalar.bits()) else {
        let bit = b.binary_imm(BinOp::And, shifted, 1);
        return b.compare_imm(Cond::Ne, bit, 0);
    };
    let bits = b.resize(Cast::ZExt, integer, shifted);
    b.bitcast(scalar, bits)
}

/// The bits of the `fields`, end to end. None may straddle two limbs.
pub fn join(b: &mut Builder<'_>, fields: &[Value]) -> Limbs {
    let (mut limbs, mut start) = (Limbs::new(), 0);
    for &field in fields {
        let bits = bits_of(b, field);
        let bits = b.resize(Cast::ZExt, Scalar::I64, bits);
        match (limbs.last_mut(), start % LIMB_BITS) {
            (Some(limb), offset @ 1..) => {
                let shifted = b.binary_imm(BinOp::Shl, bits, offset.into());
                *limb = b.binary(BinOp::Or, *limb, shifted);
            }
            _ => limbs.push(bits),
        }
        start += b.ty(field).scalar.bits();
    }
    limbs
}

/// Keeps the leading bits, with the last one set if any were lost. Rounding those to `to` gives
/// what rounding the whole number would.
fn to_float(b: &mut Builder<'_>, x: &[Value], sign: Sign, to: Scalar, mode: Rounding) -> Value {
    if let [only] = *x {
        return integer_to_float(b, only, sign, to, mode);
    }
    // On the way to a narrower float, the double must be exact.
    let kept = if to == Scalar::F64 { LIMB_BITS - 1 } else { f64::MANTISSA_DIGITS };
    let fill = vec![limbs::extension(b, x, sign); x.len()];
    let size = limbs::bitwise(b, BinOp::Xor, x, &fill);
    let unused = limbs::count_bits(b, UnOp::Clz, &size);
    let most = b.int(b.ty(unused), (x.len() as u32 * LIMB_BITS - kept).into());
    let excess = b.binary(BinOp::Sub, most, unused);
    let lost = b.binary_imm(BinOp::SMax, excess, 0);

    let leading = limbs::shift(b, sign.shift_right(), x, lost)[0];
    let lowest_one = limbs::count_bits(b, UnOp::Ctz, x);
    let is_inexact = b.compare(Cond::ULt, lowest_one, lost);
    let sticky = b.convert(Cast::ZExt, Scalar::I64, is_inexact);
    let odd = b.binary(BinOp::Or, leading, sticky);

    let exponent = b.binary_imm(BinOp::Shl, lost, (f64::MANTISSA_DIGITS - 1).into());
    let scale = b.binary_imm(BinOp::Add, exponent, 1_f64.to_bits() as i64);
    let scale = b.bitcast(Scalar::F64, scale);
    let mantissa = integer_to_float(b, odd, Sign::Signed, Scalar::F64, mode);
    let double = b.binary(BinOp::FMul, mantissa, scale);
    resize_float(b, double, to, mode)
}

/// Peels the limbs off the magnitude from the top. Every step is exact.
fn from_float(b: &mut Builder<'_>, x: Value, count: u32) -> Limbs {
    let x = resize_float(b, x, Scalar::F64, Rounding::RTE);
    let (mut rest, mut limbs) = (b.unary(UnOp::FAbs, x), Limbs::new());
    for place in (0..count).rev() {
        let unit = 2_f64.powi((place * LIMB_BITS) as i32);
        let [unit, inverse] = [unit, 1.0 / unit].map(|factor| b.float(b.ty(x), factor));
        let units = b.binary(BinOp::FMul, rest, inverse);
        let units = b.unary(UnOp::Trunc, units);
        limbs.insert(0, truncate_to_word(b, units, Scalar::I64, Sign::Unsigned));
        let taken = b.binary(BinOp::FMul, units, unit);
        rest = b.binary(BinOp::FSub, rest, taken);
    }
    let bits = bits_of(b, x);
    let is_negative = sign_fill(b, bits);
    limbs::negate_if(b, is_negative, &limbs)
}
