//! Does in 64 bits what C does in 128, where the result is the same.
//!
//! Programs write `ULL` after a constant and mean 64 bits, but the suffix makes the whole
//! expression `unsigned long long`. Two rewrites keep such code as cheap as it looks:
//!
//! ```text
//! (ulong)(x * 5ULL + 1)    =>  x * 5UL + 1         low bits depend only on low bits
//! (n * 16807ULL) % m       =>  (n * 16807UL) % m   for a uint n, every value fits
//! ```

use super::Checker;
use crate::ast::{BinaryOp, Expr, Kind};
use crate::source::Span;
use crate::types::{Scalar, Type};
use crate::with_stack;

/// How many operators deep [`Bounds::of`] looks, so that its cost is fixed.
const SEARCH_DEPTH: u32 = 6;

/// The least and the greatest value that an integer may have.
#[derive(Clone, Copy)]
struct Bounds(i128, i128);

impl Bounds {
    /// None for a wide value about which nothing is known.
    fn of(value: Expr<'_>, depth: u32) -> Option<Bounds> {
        let scalar = value.ty.element().filter(|_| value.ty.is_integer())?;
        let operand = |operand| Bounds::of(operand, depth.checked_sub(1)?);
        let exact = match value.kind {
            Kind::Constant(bits) => Some(Bounds(bits as i128, bits as i128)),
            Kind::Convert(inner) => operand(inner),
            Kind::Binary(op, left, right) => {
                operand(left).zip(operand(right)).and_then(|(a, b)| a.combined(op, b))
            }
            _ => None,
        };
        let whole = Bounds::of_type(scalar);
        exact.filter(|&exact| whole.contains(exact)).or((!value.ty.is_wide()).then_some(whole))
    }

    fn of_type(scalar: Scalar) -> Bounds {
        let greatest = i128::try_from(scalar.greatest()).unwrap_or(i128::MAX);
        Bounds(if scalar.is_signed() { !greatest } else { 0 }, greatest)
    }

    fn contains(self, other: Bounds) -> bool {
        self.0 <= other.0 && other.1 <= self.1
    }

    /// Those of the result, if nothing wraps.
    fn combined(self, op: BinaryOp, other: Bounds) -> Option<Bounds> {
        let (Bounds(a, b), Bounds(c, d)) = (self, other);
        Some(match op {
            BinaryOp::Add => Bounds(a.checked_add(c)?, b.checked_add(d)?),
            BinaryOp::Sub => Bounds(a.checked_sub(d)?, b.checked_sub(c)?),
            BinaryOp::Mul => {
                let corners =
                    [a.checked_mul(c)?, a.checked_mul(d)?, b.checked_mul(c)?, b.checked_mul(d)?];
                Bounds(corners.into_iter().min()?, corners.into_iter().max()?)
            }
            BinaryOp::And if c >= 0 => Bounds(0, if a >= 0 { b.min(d) } else { d }),
            _ if a < 0 || c < 0 => return None,
            BinaryOp::Shl if d < 64 => Bounds(a, b.checked_mul(1 << d)?),
            BinaryOp::Shr => Bounds(0, b >> c.min(127)),
            BinaryOp::Div if c > 0 => Bounds(0, b / c),
            BinaryOp::Rem if c > 0 => Bounds(0, d - 1),
            _ => return None,
        })
    }
}

/// The type of 64 bits that holds all of `values`.
fn half_for(values: &[Bounds]) -> Option<Type> {
    let holds = |&half: &Scalar| values.iter().all(|&value| Bounds::of_type(half).contains(value));
    [Scalar::ULong, Scalar::Long].into_iter().find(holds).map(Type::Scalar)
}

impl<'a> Checker<'a> {
    /// A narrower value that converts to `to` as the wide `value` does.
    pub(super) fn narrowed_operand(&self, value: Expr<'a>, to: Type) -> Option<Expr<'a>> {
        if to.is_integer() && to != Type::BOOL && !to.is_wide() {
            return self.rewritten_low_half(value);
        }
        Some(self.convert(value, half_for(&[Bounds::of(value, SEARCH_DEPTH)?])?))
    }

    /// The operation on wide operands, if 64 bits are enough for it.
    pub(super) fn narrowed_binary(
        &self,
        op: BinaryOp,
        left: Expr<'a>,
        right: Expr<'a>,
        span: Span,
    ) -> Option<Expr<'a>> {
        use BinaryOp::*;
        let bounds = [left, right].map(|side| Bounds::of(side, SEARCH_DEPTH));
        let is_mask = |side: &Bounds| Bounds::of_type(Scalar::ULong).contains(*side);
        let half = match (op, bounds) {
            (And, _) if bounds.iter().flatten().any(is_mask) => Type::ULONG,
            (_, [None, _] | [_, None]) | (Shr, [_, Some(Bounds(_, 64..))]) => return None,
            (Add | Sub | Mul | Shl, [Some(a), Some(b)]) => half_for(&[a, b, a.combined(op, b)?])?,
            // Dividing by -1 negates, which may not fit.
            (Div | Rem, [Some(a), Some(b)]) if b.contains(Bounds(-1, -1)) => {
                half_for(&[a, b, Bounds(0, 0).combined(Sub, a)?])?
            }
            (_, [Some(a), Some(b)]) => half_for(&[a, b])?,
        };
        let result =
            self.make_binary(op, self.convert(left, half), self.convert(right, half), span);
        Some(if op.is_comparison() { result } else { self.convert(result, left.ty) })
    }

    fn low_half(&self, value: Expr<'a>) -> Expr<'a> {
        self.convert(value, Type::ULONG)
    }

    /// The low half of `value`, if only the low halves of its operands decide it.
    fn rewritten_low_half(&self, value: Expr<'a>) -> Option<Expr<'a>> {
        use BinaryOp::*;
        with_stack(|| match value.kind {
            Kind::Convert(inner) if inner.ty.is_integer() => Some(self.low_half(inner)),
            Kind::Unary(op, operand) => {
                Some(self.make_unary(op, self.low_half(operand), value.span))
            }
            Kind::Binary(op, left, right)
                if matches!(
                    (op, right.kind),
                    (Add | Sub | Mul | And | Or | Xor, _) | (Shl, Kind::Constant(..64))
                ) =>
            {
                Some(self.make_binary(op, self.low_half(left), self.low_half(right), value.span))
            }
            _ => None,
        })
    }
}
