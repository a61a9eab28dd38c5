//! Does in 64 bits what C does in 128, where the result is the same.
//!
//! Programs write `ULL` after a constant and mean 64 bits, but the suffix makes the whole
//! expression `unsigned long long`. This keeps `x * 5ULL` and `x % 7ULL` as cheap as they look.

use super::Checker;
use crate::ast::{BinaryOp, Expr, Kind};
use crate::source::Span;
use crate::types::{Scalar, Type};
use crate::with_stack;

impl<'a> Checker<'a> {
    /// A narrower value that converts to `to` as the wide `value` does.
    pub(super) fn narrowed_operand(&self, value: Expr<'a>, to: Type) -> Option<Expr<'a>> {
        if to.is_integer() && to != Type::BOOL && !to.is_wide() {
            return self.rewritten_low_half(value);
        }
        self.extended_from(value, Scalar::ULong).filter(|_| !value.is_constant())
    }

    /// The operation on wide operands, if both are extensions and its result is one too.
    pub(super) fn narrowed_binary(
        &self,
        op: BinaryOp,
        left: Expr<'a>,
        right: Expr<'a>,
        span: Span,
    ) -> Option<Expr<'a>> {
        use BinaryOp::*;
        let both = |half| self.extended_from(left, half).zip(self.extended_from(right, half));
        let is_signed = left.ty.element()?.is_signed();
        let (a, b) = match (op, right.kind) {
            (Add | Sub | Mul | Shl, _) => return None,
            (Shr, Kind::Constant(64..)) => return None,
            (Shr, count) if !matches!(count, Kind::Constant(_)) => return None,
            _ if let Some(halves) = both(Scalar::ULong) => halves,
            (And, _)
                if [left, right]
                    .iter()
                    .any(|side| self.extended_from(side, Scalar::ULong).is_some()) =>
            {
                (self.low_half(left), self.low_half(right))
            }
            // Only the least `long` divided by -1 has a quotient that does not fit.
            (Div | Rem, divisor) if !matches!(divisor, Kind::Constant(by) if by != u128::MAX) => {
                return None;
            }
            _ => both(Scalar::Long).filter(|_| is_signed)?,
        };
        let result = self.make_binary(op, a, b, span);
        Some(if op.is_comparison() { result } else { self.convert(result, left.ty) })
    }

    /// The value of type `half` that `value` is the extension of.
    fn extended_from(&self, value: Expr<'a>, half: Scalar) -> Option<Expr<'a>> {
        match value.kind {
            Kind::Constant(bits) if super::fold::wrap(bits, half) == bits => {
                Some(self.constant(bits, Type::Scalar(half), value.span))
            }
            Kind::Convert(inner) if inner.ty.is_integer() => {
                let own = inner.ty.element()?;
                let fits = own <= half && (half.is_signed() || !own.is_signed());
                fits.then(|| self.convert(inner, Type::Scalar(half)))
            }
            _ => None,
        }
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
