//! Arithmetic on integers that are lists of `i64` limbs, the least significant first.
//!
//! Both operands have the same number of limbs, and so has the result, which wraps. Nothing here
//! branches or looks for constants: the optimiser folds the limbs that are known.

use gantry_ir::{BinOp, Builder, Cast, Cond, Scalar, UnOp, Value};

use crate::translate::integer::{Sign, reverse_bits, sign_fill};

pub type Limbs = Vec<Value>;

pub const LIMB_BITS: u32 = 64;

fn top(x: &[Value]) -> Value {
    x[x.len() - 1]
}

/// The limb that continues `x` upwards.
pub fn extension(b: &mut Builder<'_>, x: &[Value], sign: Sign) -> Value {
    match sign {
        Sign::Signed => sign_fill(b, top(x)),
        Sign::Unsigned => b.int(b.ty(x[0]), 0),
    }
}

/// Extends or truncates `x` to `count` limbs.
pub fn resize(b: &mut Builder<'_>, x: &[Value], sign: Sign, count: usize) -> Limbs {
    let mut limbs = x.to_vec();
    limbs.resize(count, extension(b, x, sign));
    limbs
}

/// The number that the low `bits` of `x` stand for, in as few limbs as hold it.
pub fn wrap(b: &mut Builder<'_>, x: &[Value], sign: Sign, bits: u32) -> Limbs {
    let mut limbs = x[..bits.div_ceil(LIMB_BITS) as usize].to_vec();
    let unused = i64::from(bits.wrapping_neg() % LIMB_BITS);
    if let (Some(top), 1..) = (limbs.last_mut(), unused) {
        *top = match sign {
            Sign::Unsigned => b.binary_imm(BinOp::And, *top, (u64::MAX >> unused) as i64),
            Sign::Signed => {
                let raised = b.binary_imm(BinOp::Shl, *top, unused);
                b.binary_imm(BinOp::AShr, raised, unused)
            }
        };
    }
    limbs
}

pub fn bitwise(b: &mut Builder<'_>, op: BinOp, x: &[Value], y: &[Value]) -> Limbs {
    x.iter().zip(y).map(|(&x, &y)| b.binary(op, x, y)).collect()
}

pub fn select(b: &mut Builder<'_>, condition: Value, x: &[Value], y: &[Value]) -> Limbs {
    x.iter().zip(y).map(|(&x, &y)| b.select(condition, x, y)).collect()
}

/// `op` is `Add` or `Sub`.
pub fn sum(b: &mut Builder<'_>, op: BinOp, x: &[Value], y: &[Value]) -> Limbs {
    let step = |b: &mut Builder, x, y| {
        let result = b.binary(op, x, y);
        let wraps = b.compare(Cond::ULt, if op == BinOp::Add { result } else { x }, y);
        (result, b.convert(Cast::ZExt, Scalar::I64, wraps))
    };
    let mut carry = None;
    let limbs = x.iter().zip(y).map(|(&x, &y)| {
        let (mut limb, mut carry_out) = step(b, x, y);
        if let Some(carry_in) = carry {
            let (carried, wraps) = step(b, limb, carry_in);
            (limb, carry_out) = (carried, b.binary(BinOp::Or, carry_out, wraps));
        }
        carry = Some(carry_out);
        limb
    });
    limbs.collect()
}

/// `-x` if `mask` is all ones, and `x` if it is zero.
pub fn negate_if(b: &mut Builder<'_>, mask: Value, x: &[Value]) -> Limbs {
    let mask = vec![mask; x.len()];
    let flipped = bitwise(b, BinOp::Xor, x, &mask);
    sum(b, BinOp::Sub, &flipped, &mask)
}

pub fn multiply(b: &mut Builder<'_>, x: &[Value], y: &[Value]) -> Limbs {
    let mut product: Limbs = y.iter().map(|&y| b.binary(BinOp::Mul, x[0], y)).collect();
    for place in 1..x.len() {
        for (op, factor) in [(BinOp::UMulHi, x[place - 1]), (BinOp::Mul, x[place])] {
            let row: Limbs =
                y[..x.len() - place].iter().map(|&y| b.binary(op, factor, y)).collect();
            let upper = sum(b, BinOp::Add, &product[place..], &row);
            product.splice(place.., upper);
        }
    }
    product
}

/// The highest limb that differs decides.
pub fn compare(b: &mut Builder<'_>, cond: Cond, x: &[Value], y: &[Value]) -> Value {
    let unsigned = match cond {
        Cond::SLt => Cond::ULt,
        Cond::SLe => Cond::ULe,
        other => other,
    };
    let at = |b: &mut Builder, place: usize| {
        b.compare(if place + 1 == x.len() { cond } else { unsigned }, x[place], y[place])
    };
    let lowest = at(b, 0);
    (1..x.len()).fold(lowest, |below, place| {
        let (is_tied, here) = (b.compare(Cond::Eq, x[place], y[place]), at(b, place));
        b.select(is_tied, below, here)
    })
}

/// `op` is a shift. The `i64` count is taken modulo the width, rounded up to a power of two.
pub fn shift(b: &mut Builder<'_>, op: BinOp, x: &[Value], count: Value) -> Limbs {
    let sign = if op == BinOp::AShr { Sign::Signed } else { Sign::Unsigned };
    let (is_left, fill) = (op == BinOp::Shl, extension(b, x, sign));
    let (along, against) = if is_left { (op, BinOp::LShr) } else { (BinOp::LShr, BinOp::Shl) };
    // The limbs that `distance` whole limbs of shifting bring to each place.
    let moved = |limbs: &[Value], distance: usize| -> Limbs {
        let source = |place: usize| match is_left {
            true => limbs.get(place.checked_sub(distance)?).copied(),
            false => limbs.get(place + distance).copied(),
        };
        (0..limbs.len()).map(|place| source(place).unwrap_or(fill)).collect()
    };
    let mut limbs = x.to_vec();
    for distance in (0..x.len().next_power_of_two().ilog2()).map(|level| 1 << level) {
        let bit = b.binary_imm(BinOp::And, count, distance as i64 * i64::from(LIMB_BITS));
        let moves = b.compare_imm(Cond::Ne, bit, 0);
        limbs = select(b, moves, &moved(&limbs, distance), &limbs);
    }
    // A neighbour moves by `64 - count` in two steps, since that may be the whole limb.
    let rest = b.not(count);
    let shifted = limbs.iter().zip(moved(&limbs, 1)).map(|(&own, neighbour)| {
        let (own, neighbour) = (b.binary(along, own, count), b.binary_imm(against, neighbour, 1));
        let entering = b.binary(against, neighbour, rest);
        b.binary(BinOp::Or, own, entering)
    });
    shifted.collect()
}

/// `op` is `Clz`, `Ctz` or `Popcount`. The count is one limb.
pub fn count_bits(b: &mut Builder<'_>, op: UnOp, x: &[Value]) -> Value {
    let mut limbs = x.to_vec();
    if op == UnOp::Ctz {
        limbs.reverse();
    }
    let farthest = b.unary(op, limbs[0]);
    limbs[1..].iter().fold(farthest, |beyond, &limb| {
        let own = b.unary(op, limb);
        let total = b.binary(BinOp::Add, own, beyond);
        if op == UnOp::Popcount {
            return total;
        }
        let is_zero = b.compare_imm(Cond::Eq, limb, 0);
        b.select(is_zero, total, own)
    })
}

pub fn reverse(b: &mut Builder<'_>, x: &[Value]) -> Limbs {
    x.iter().rev().map(|&limb| reverse_bits(b, limb)).collect()
}
