//! The one evaluator of pure operations. Every emitter must agree with it.
//!
//! A lane is its bits, zero-extended to a `u64`, as in [`Op::Const`].

use half::f16;
use smallvec::SmallVec;

use crate::{BinOp, Cast, Cond, Function, Inst, Op, Scalar, Type, UnOp};

/// The bits in every lane of `inst`, if it is pure and its operands are constants that decide them.
pub fn inst(function: &Function, inst: &Inst) -> Option<u64> {
    let operand = function.ty(*inst.args.first()?);
    let args: SmallVec<[u64; 4]> =
        inst.args.iter().map(|&arg| function.bits(arg)).collect::<Option<_>>()?;
    match inst.op {
        Op::Splat | Op::Extract(_) | Op::Permute => Some(args[0]),
        Op::Build | Op::Insert(_) | Op::Shuffle(_) => {
            args.iter().all(|&part| part == args[0]).then_some(args[0])
        }
        Op::MaskBits => Some(args[0] * (u64::MAX >> (64 - operand.lanes))),
        op => lane(op, inst.ty, operand, &args),
    }
}

/// One lane of an operation that works lane by lane. `operand` is the type of the first operand.
pub fn lane(op: Op, result: Type, operand: Type, args: &[u64]) -> Option<u64> {
    Some(match (op, args) {
        (Op::Unary(op), &[a]) => unary(op, result, a),
        (Op::Binary(op), &[a, b]) => binary(op, result, a, b),
        (Op::Fma, &[a, b, c]) => fma(result, a, b, c),
        (Op::Compare(cond), &[a, b]) => compare(cond, operand, a, b).into(),
        (Op::Convert(cast), &[a]) => convert(cast, operand, result, a),
        (Op::Select, &[0, _, if_false]) => if_false,
        (Op::Select, &[_, if_true, _]) => if_true,
        (Op::PtrAdd, &[pointer, offset]) => pointer.wrapping_add(offset),
        _ => return None,
    })
}

/// For an operation that only moves lanes, which lane of its operands, joined end to end, goes to
/// `lane` of the result.
pub fn moved_lane(op: Op, result: Type, lane: usize) -> Option<usize> {
    Some(match op {
        Op::Splat => 0,
        Op::Extract(first) => usize::from(first) + lane,
        Op::Insert(at) if usize::from(at) == lane => result.lanes.into(),
        Op::Build | Op::Insert(_) => lane,
        Op::Shuffle(picks) => picks.0[lane].into(),
        _ => return None,
    })
}

/// Evaluates an expression with the named lanes read as floats of `$ty`, and gives its bits.
macro_rules! in_floats {
    ($ty:expr, |$($lane:ident),*| $body:expr) => {
        if $ty.scalar == Scalar::F32 {
            $(let $lane = f32::from_bits($lane as u32);)*
            u64::from($body.to_bits())
        } else {
            $(let $lane = f64::from_bits($lane);)*
            $body.to_bits()
        }
    };
}

/// A float lane's exact value.
pub fn float_value(ty: Type, bits: u64) -> f64 {
    match ty.scalar {
        Scalar::F32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

pub fn unary(op: UnOp, ty: Type, a: u64) -> u64 {
    let width = ty.scalar.bits();
    let sign = 1 << (width - 1);
    match op {
        UnOp::IAbs => ty.sign_extend(a).unsigned_abs(),
        UnOp::Clz => (a.leading_zeros() - (64 - width)).into(),
        UnOp::Ctz => a.trailing_zeros().min(width).into(),
        UnOp::Popcount => a.count_ones().into(),
        UnOp::FNeg => a ^ sign,
        UnOp::FAbs => a & !sign,
        UnOp::Sqrt => in_floats!(ty, |a| a.sqrt()),
        UnOp::Floor => in_floats!(ty, |a| a.floor()),
        UnOp::Ceil => in_floats!(ty, |a| a.ceil()),
        UnOp::Trunc => in_floats!(ty, |a| a.trunc()),
        UnOp::Rint => in_floats!(ty, |a| a.round_ties_even()),
    }
}

pub fn binary(op: BinOp, ty: Type, a: u64, b: u64) -> u64 {
    let width = u64::from(ty.scalar.bits());
    let (signed_a, signed_b) = (ty.sign_extend(a), ty.sign_extend(b));
    let signed_divisor = if b == 0 { 1 } else { signed_b };
    let (count, largest) = (b % width, (ty.lane_mask() / 2) as i64);
    let bits = match op {
        BinOp::Add => a.wrapping_add(b),
        BinOp::Sub => a.wrapping_sub(b),
        BinOp::Mul => a.wrapping_mul(b),
        BinOp::SMulHi => ((i128::from(signed_a) * i128::from(signed_b)) >> width) as u64,
        BinOp::UMulHi => ((u128::from(a) * u128::from(b)) >> width) as u64,
        BinOp::SDiv => signed_a.wrapping_div(signed_divisor) as u64,
        BinOp::UDiv => a / b.max(1),
        BinOp::SRem => signed_a.wrapping_rem(signed_divisor) as u64,
        BinOp::URem => a % b.max(1),
        BinOp::And => a & b,
        BinOp::Or => a | b,
        BinOp::Xor => a ^ b,
        BinOp::Shl => a << count,
        BinOp::LShr => a >> count,
        BinOp::AShr => (signed_a >> count) as u64,
        BinOp::RotL => a << count | a >> ((width - count) % width),
        BinOp::SMin => signed_a.min(signed_b) as u64,
        BinOp::SMax => signed_a.max(signed_b) as u64,
        BinOp::UMin => a.min(b),
        BinOp::UMax => a.max(b),
        BinOp::SAddSat => (signed_a + signed_b).clamp(!largest, largest) as u64,
        BinOp::UAddSat => (a + b).min(ty.lane_mask()),
        BinOp::SSubSat => (signed_a - signed_b).clamp(!largest, largest) as u64,
        BinOp::USubSat => a.saturating_sub(b),
        BinOp::UAverage => (a + b).div_ceil(2),
        BinOp::FAdd => in_floats!(ty, |a, b| a + b),
        BinOp::FSub => in_floats!(ty, |a, b| a - b),
        BinOp::FMul => in_floats!(ty, |a, b| a * b),
        BinOp::FDiv => in_floats!(ty, |a, b| a / b),
        BinOp::FMin => in_floats!(ty, |a, b| if a < b { a } else { b }),
        BinOp::FMax => in_floats!(ty, |a, b| if a > b { a } else { b }),
        BinOp::FScale => {
            // Each half of the exponent is in range, and the first product is exact.
            let (exponent, half) = (float_value(ty, b) as i32, float_value(ty, b) as i32 / 2);
            let scaled = float_value(ty, a) * 2f64.powi(half) * 2f64.powi(exponent - half);
            convert(Cast::FloatResize, Type::F64, ty, scaled.to_bits())
        }
    };
    bits & ty.lane_mask()
}

pub fn fma(ty: Type, a: u64, b: u64, c: u64) -> u64 {
    in_floats!(ty, |a, b, c| a.mul_add(b, c))
}

/// `ty` is the type of the operands.
pub fn compare(cond: Cond, ty: Type, a: u64, b: u64) -> bool {
    let float = |bits| float_value(ty, bits);
    match cond {
        Cond::Eq => a == b,
        Cond::Ne => a != b,
        Cond::SLt => ty.sign_extend(a) < ty.sign_extend(b),
        Cond::SLe => ty.sign_extend(a) <= ty.sign_extend(b),
        Cond::ULt => a < b,
        Cond::ULe => a <= b,
        Cond::FEq => float(a) == float(b),
        Cond::FNe => float(a) != float(b),
        Cond::FLt => float(a) < float(b),
        Cond::FLe => float(a) <= float(b),
        Cond::FUnordered => float(a).is_nan() || float(b).is_nan(),
    }
}

pub fn convert(cast: Cast, from: Type, to: Type, a: u64) -> u64 {
    // Straight to the target: by way of `f64`, a wide integer would be rounded twice.
    macro_rules! to_float {
        ($number:expr) => {
            match to.scalar {
                Scalar::F32 => u64::from(($number as f32).to_bits()),
                _ => ($number as f64).to_bits(),
            }
        };
    }
    let bits = match cast {
        Cast::Trunc | Cast::ZExt | Cast::Bitcast => a,
        Cast::SExt => from.sign_extend(a) as u64,
        Cast::FloatResize => to_float!(float_value(from, a)),
        Cast::SIntToFloat => to_float!(from.sign_extend(a)),
        Cast::UIntToFloat => to_float!(a),
        Cast::FloatToInt => {
            let most_negative = 1u64 << (to.scalar.bits() - 1);
            let (whole, limit) = (float_value(from, a).trunc(), most_negative as f64);
            if (-limit..limit).contains(&whole) { whole as i64 as u64 } else { most_negative }
        }
        Cast::HalfToFloat => f16::from_bits(a as u16).to_f32().to_bits().into(),
        Cast::FloatToHalf => f16::from_f32(f32::from_bits(a as u32)).to_bits().into(),
    };
    bits & to.lane_mask()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn division_never_traps() {
        assert_eq!(binary(BinOp::SDiv, Type::I32, 7, 0), 7);
        assert_eq!(binary(BinOp::URem, Type::I32, 7, 0), 0);
        assert_eq!(binary(BinOp::SDiv, Type::I8, 0x80, 0xff), 0x80);
        assert_eq!(binary(BinOp::SDiv, Type::I64, 1 << 63, u64::MAX), 1 << 63);
        assert_eq!(binary(BinOp::SRem, Type::I64, 1 << 63, u64::MAX), 0);
    }

    #[test]
    fn narrow_lanes_keep_to_their_width() {
        assert_eq!(binary(BinOp::Shl, Type::I8, 0x81, 9), 0x02);
        assert_eq!(binary(BinOp::RotL, Type::I8, 0x81, 1), 0x03);
        assert_eq!(binary(BinOp::AShr, Type::I16, 0x8000, 4), 0xf800);
        assert_eq!(binary(BinOp::SMulHi, Type::I8, 0xff, 2), 0xff);
        assert_eq!(unary(UnOp::Clz, Type::I16, 0), 16);
        assert_eq!(unary(UnOp::IAbs, Type::I8, 0x80), 0x80);
    }

    #[test]
    fn floats_out_of_range_give_the_most_negative() {
        let to_int = |x: f64| convert(Cast::FloatToInt, Type::F64, Type::I32, x.to_bits());
        assert_eq!(to_int(2147483647.9), 0x7fff_ffff);
        assert_eq!(to_int(-1.9), 0xffff_ffff);
        assert_eq!(to_int(2147483648.0), 0x8000_0000);
        assert_eq!(to_int(f64::NAN), 0x8000_0000);
    }

    #[test]
    fn wide_integers_are_rounded_once() {
        let just_above_a_tie = (1 << 60) + (1 << 36) + 1;
        let bits = convert(Cast::UIntToFloat, Type::I64, Type::F32, just_above_a_tie);
        assert_eq!(float_value(Type::F32, bits), ((1u64 << 60) + (1 << 37)) as f64);
    }
}
