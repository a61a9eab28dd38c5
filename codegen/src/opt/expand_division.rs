//! Divides by constants with a multiplication and shifts, after Granlund and Montgomery.
//!
//! ```text
//! v1 = udiv.i32 v0, 3   =>   v2 = umulhi v0, 0xaaaaaaab;  v1 = lshr v2, 1
//! ```
//!
//! Needs: to run after `narrow`, which reads bounds off a remainder and finds cheaper divisions.
//! Leaves: the edges unchanged.

use gantry_ir::BinOp::{self, *};
use gantry_ir::{Builder, Cast, Cfg, Function, Op, Scalar, Type, Value};

pub fn expand_division(function: &mut Function) {
    let division = |function: &Function, value| match (function.op(value), function.args(value)) {
        (Op::Binary(op @ (SDiv | UDiv | SRem | URem)), &[dividend, divisor]) => {
            Some((op, dividend, function.bits(divisor).filter(|&bits| bits > 1)?))
        }
        _ => None,
    };
    if !function.values.keys().any(|value| division(function, value).is_some()) {
        return;
    }
    for &block in Cfg::new(function).order() {
        let insts = std::mem::take(&mut function.blocks[block].insts);
        let mut out = Builder::new(function, block);
        for value in insts {
            let Some((op, dividend, divisor)) = division(out.function, value) else {
                out.keep(value);
                continue;
            };
            out.location = out.function.values[value].location;
            let result = expand(&mut out, op, dividend, divisor);
            out.function.replace(value, result);
        }
    }
    function.forward_copies();
}

fn expand(out: &mut Builder<'_>, op: BinOp, dividend: Value, divisor: u64) -> Value {
    let ty = out.ty(dividend);
    let is_signed = matches!(op, SDiv | SRem);
    // Narrow integers have no high multiplication of their own on any target.
    let wide = if ty.scalar == Scalar::I64 { Scalar::I64 } else { Scalar::I32 };
    let x = out.resize(if is_signed { Cast::SExt } else { Cast::ZExt }, wide, dividend);
    let quotient = match is_signed {
        true => signed_quotient(out, x, ty.sign_extend(divisor)),
        false => unsigned_quotient(out, x, divisor),
    };
    let quotient = out.resize(Cast::ZExt, ty.scalar, quotient);
    if matches!(op, SDiv | UDiv) {
        return quotient;
    }
    let multiple = out.binary_imm(Mul, quotient, divisor as i64);
    out.binary(Sub, dividend, multiple)
}

/// The least `shift`, with the multiplier `ceil(2^(width + shift) / divisor)`, that divides every
/// number of `significant` bits exactly. The multiplier may have one bit more than those numbers.
fn magic(ty: Type, significant: u32, divisor: u64) -> (u128, i64) {
    let (width, divisor) = (ty.scalar.bits(), u128::from(divisor));
    let candidates = (0..=width).map(|shift| {
        let multiplier = (u128::MAX >> (128 - width - shift)) / divisor + 1;
        let excess = multiplier.wrapping_mul(divisor) & u128::from(ty.lane_mask());
        (multiplier, shift, excess)
    });
    let mut exact =
        candidates.filter(|&(_, shift, excess)| excess <= 1 << (width + shift - significant));
    let (multiplier, shift, _) =
        exact.next().expect("the divisor's own length is a shift that does");
    (multiplier, shift.into())
}

fn unsigned_quotient(out: &mut Builder<'_>, x: Value, divisor: u64) -> Value {
    let ty = out.ty(x);
    if divisor.is_power_of_two() {
        return out.binary_imm(LShr, x, divisor.ilog2().into());
    }
    let (multiplier, shift) = magic(ty, ty.scalar.bits(), divisor);
    let high = out.binary_imm(UMulHi, x, multiplier as i64);
    if multiplier <= ty.lane_mask().into() {
        return out.binary_imm(LShr, high, shift);
    }
    // The multiplier's top bit adds `x`. The sum is halved in a way that cannot overflow.
    let rest = out.binary(Sub, x, high);
    let half = out.binary_imm(LShr, rest, 1);
    let sum = out.binary(Add, half, high);
    out.binary_imm(LShr, sum, shift - 1)
}

fn signed_quotient(out: &mut Builder<'_>, x: Value, divisor: i64) -> Value {
    let ty = out.ty(x);
    let (width, magnitude) = (i64::from(ty.scalar.bits()), divisor.unsigned_abs());
    let sign = out.binary_imm(AShr, x, width - 1);
    let quotient = if magnitude.is_power_of_two() {
        let bias = out.binary_imm(And, sign, (magnitude - 1) as i64);
        let biased = out.binary(Add, x, bias);
        out.binary_imm(AShr, biased, magnitude.ilog2().into())
    } else {
        let (multiplier, shift) = magic(ty, ty.scalar.bits() - 1, magnitude);
        let mut high = out.binary_imm(SMulHi, x, multiplier as i64);
        if ty.sign_extend(multiplier as u64) < 0 {
            high = out.binary(Add, high, x);
        }
        let rounded_down = out.binary_imm(AShr, high, shift);
        out.binary(Sub, rounded_down, sign)
    };
    if divisor > 0 {
        return quotient;
    }
    let zero = out.int(ty, 0);
    out.binary(Sub, zero, quotient)
}

#[cfg(test)]
mod tests {
    use gantry_ir::fold;

    use super::*;

    /// Small numbers, and those around each power of two and each third of one, of either sign.
    fn samples(ty: Type) -> Vec<u64> {
        let powers =
            (4..ty.scalar.bits()).step_by(3).chain([ty.scalar.bits() - 1]).map(|n| 1u64 << n);
        let near = powers.flat_map(|power| [power - 1, power, power + 1, power / 3]);
        let signed = (2..15).chain(near).flat_map(|bits| [bits, (bits - 1).wrapping_neg()]);
        signed.map(|bits| bits & ty.lane_mask()).collect()
    }

    fn evaluate(op: BinOp, ty: Type, dividend: u64, divisor: u64) -> Option<u64> {
        let mut function = Function::new("", &[], ty);
        let (entry, dividend) = (function.entry, function.constant(ty, dividend));
        let result = expand(&mut Builder::new(&mut function, entry), op, dividend, divisor);
        for value in function.blocks[entry].insts.clone() {
            function.values[value].op = Op::Const(fold::inst(&function, &function.values[value])?);
        }
        function.bits(result)
    }

    #[test]
    fn expansions_agree_with_division() {
        for ty in [Type::I8, Type::I32, Type::I64] {
            let samples = samples(ty);
            for (&a, &b) in samples.iter().flat_map(|a| samples.iter().map(move |b| (a, b))) {
                for op in [SDiv, UDiv, SRem] {
                    let expected = fold::binary(op, ty, a, b);
                    assert_eq!(evaluate(op, ty, a, b), Some(expected), "{a} {op:?} {b} as {ty}");
                }
            }
        }
    }
}
