//! The operations on floats that a constant expression may have.
//!
//! They are done on doubles. A double has more than twice the digits of a float, and a float of a
//! half, so that rounding a sum, product or quotient again does no harm.

use gantry_ir::{Cast, Scalar, Type, fold};
use spirv::Op;

/// The bits of the result, a `to`. `None` unless `op` is one of them. Halves are 16-bit integers.
pub fn evaluate(op: Op, from: Type, to: Type, operands: &[u64]) -> Option<u64> {
    let number = |bits| match from.scalar {
        Scalar::I16 => {
            fold::float_value(Type::F32, fold::convert(Cast::HalfToFloat, from, Type::F32, bits))
        }
        _ => fold::float_value(from, bits),
    };
    let arithmetic = |a: f64, b: f64| match op {
        Op::FAdd => Some(a + b),
        Op::FSub => Some(a - b),
        Op::FMul => Some(a * b),
        Op::FDiv => Some(a / b),
        Op::FMod if a % b != 0.0 && (a < 0.0) != (b < 0.0) => Some(a % b + b),
        Op::FRem | Op::FMod => Some(a % b),
        _ => None,
    };
    match (op, operands) {
        (Op::FNegate, &[a]) => Some(a ^ 1 << (from.scalar.bits() - 1)),
        (Op::FConvert, &[a]) => Some(round(to, number(a))),
        (Op::ConvertFToS, &[a]) => Some(number(a) as i64 as u64),
        (Op::ConvertFToU, &[a]) => Some(number(a) as u64),
        (Op::ConvertSToF | Op::ConvertUToF, &[a]) => {
            let cast = if op == Op::ConvertSToF { Cast::SIntToFloat } else { Cast::UIntToFloat };
            // An integer that a double cannot hold is far beyond any half.
            let exact = || f64::from_bits(fold::convert(cast, from, Type::F64, a));
            Some(if to.is_float() { fold::convert(cast, from, to, a) } else { round(to, exact()) })
        }
        (_, &[a, b]) => Some(round(to, arithmetic(number(a), number(b))?)),
        _ => None,
    }
}

fn round(to: Type, number: f64) -> u64 {
    let single = number as f32;
    match to.scalar {
        Scalar::F32 => single.to_bits().into(),
        Scalar::I16 => {
            // Rounded to odd, the float on the way keeps what the second rounding needs to know.
            let away = u32::from(f64::from(single).abs() > number.abs());
            let odd = (single.to_bits() - away) | u32::from(f64::from(single) != number);
            fold::convert(Cast::FloatToHalf, Type::F32, to, odd.into())
        }
        _ => number.to_bits(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HALF: Type = Type::I16;

    #[test]
    fn remainders_take_their_signs_from_either_operand() {
        let operands = [-7.5, 2.0].map(f64::to_bits);
        let result = |op| evaluate(op, Type::F64, Type::F64, &operands).map(f64::from_bits);
        assert_eq!([Op::FRem, Op::FMod].map(result), [Some(-1.5), Some(0.5)]);
    }

    #[test]
    fn conversions_round_once() {
        let just_above_a_tie = 1.0 + 0.5_f64.powi(11) + 0.5_f64.powi(40);
        for (op, from, to, operand, result) in [
            (Op::FConvert, Type::F64, HALF, just_above_a_tie.to_bits(), 0x3c01),
            (Op::FConvert, Type::F64, HALF, (-1e300_f64).to_bits(), 0xfc00),
            (Op::FConvert, HALF, Type::F32, 0xc100, 0xc020_0000),
            (Op::ConvertFToS, HALF, Type::I64, 0xc100, -2_i64 as u64),
            (Op::ConvertFToU, Type::F32, Type::I32, 0x4f00_0000, 1 << 31),
            (Op::ConvertSToF, Type::I8, HALF, 0xfe, 0xc000),
            (Op::ConvertUToF, Type::I64, Type::F32, (1 << 60) + (1 << 36) + 1, 0x5d80_0001),
        ] {
            assert_eq!(evaluate(op, from, to, &[operand]), Some(result), "{op:?}");
        }
    }
}
