//! Counts and permutations of bits, and arithmetic that tells of overflow.

use super::Expansion;
use crate::ast::BinaryOp::{self, *};
use crate::ast::{Expr, Kind, UnaryOp};
use crate::check::fold;
use crate::gnu::{Bits, Count};
use crate::types::{Scalar, Type};

impl<'a> Expansion<'_, 'a> {
    pub(super) fn count(
        &mut self,
        count: Count,
        scalar: Option<Scalar>,
        args: &[Expr<'a>],
    ) -> Option<Expr<'a>> {
        let Some(scalar) = scalar.or(args[0].ty.element().filter(|_| args[0].ty.is_integer()))
        else {
            return self.expected("an integer", args[0]);
        };
        let value = self.argument(args[0], Type::Scalar(scalar.unsigned()))?;
        let counted = self.counted(count, value)?;
        let Some(for_zero) = args.get(1) else { return Some(counted) };
        let for_zero = self.argument(for_zero, Type::INT)?;
        Some(self.choose(value, counted, for_zero))
    }

    /// Counts in the unsigned `value`, and gives an `int`.
    fn counted(&mut self, count: Count, value: Expr<'a>) -> Option<Expr<'a>> {
        let scalar = value.ty.element()?;
        let function = match count {
            Count::LeadingZeros => "clz",
            Count::TrailingZeros => "ctz",
            Count::Ones => "popcount",
            Count::Parity => {
                return self.counted(Count::Ones, value).map(|ones| self.with_number(And, ones, 1));
            }
            Count::FirstSet => {
                let zeros = self.counted(Count::TrailingZeros, value)?;
                let none = self.constant(0, Type::INT);
                return Some(self.choose(value, self.with_number(Add, zeros, 1), none));
            }
            Count::RedundantSigns => {
                let signs =
                    self.signs(self.convert(value, Type::Scalar(scalar.signed())), value.ty);
                let magnitude = self.keep(self.binary(Xor, value, signs));
                let zeros = self.counted(Count::LeadingZeros, magnitude)?;
                return Some(self.with_number(Sub, zeros, 1));
            }
        };
        if let Kind::Constant(bits) = value.kind {
            let number = match count {
                Count::LeadingZeros => bits.leading_zeros() - (128 - scalar.bits()),
                Count::TrailingZeros => bits.trailing_zeros().min(scalar.bits()),
                _ => bits.count_ones(),
            };
            return Some(self.constant(number.into(), Type::INT));
        }
        if !value.ty.is_wide() {
            return self.call(function, &[value]).map(|number| self.convert(number, Type::INT));
        }
        let [low, high] = self.halves(value);
        let (first, second) = if count == Count::LeadingZeros { (high, low) } else { (low, high) };
        let (near, far) = (self.counted(count, first)?, self.counted(count, second)?);
        Some(match count {
            Count::Ones => self.binary(Add, near, far),
            _ => self.choose(first, near, self.with_number(Add, far, 64)),
        })
    }

    fn halves(&self, wide: Expr<'a>) -> [Expr<'a>; 2] {
        [wide, self.with_number(Shr, wide, 64)].map(|half| self.convert(half, Type::ULONG))
    }

    /// A `ty` with every bit set if `value` is negative, and otherwise zero.
    fn signs(&self, value: Expr<'a>, ty: Type) -> Expr<'a> {
        match value.ty.element().filter(|scalar| scalar.is_signed()) {
            Some(scalar) => self.convert(self.with_number(Shr, value, scalar.bits() - 1), ty),
            None => self.constant(0, ty),
        }
    }

    pub(super) fn bits(
        &mut self,
        bits: Bits,
        scalar: Scalar,
        args: &[Expr<'a>],
    ) -> Option<Expr<'a>> {
        let (ty, span) = (Type::Scalar(scalar), self.span);
        let value = self.argument(args[0], ty)?;
        match (bits, value.kind) {
            (Bits::Abs, _) => {
                let signs = self.signs(value, Type::Scalar(scalar.unsigned()));
                Some(self.convert(self.binary(Sub, self.binary(Xor, signs, value), signs), ty))
            }
            (Bits::Reverse, Kind::Constant(known)) => {
                Some(self.constant(known.reverse_bits() >> (128 - scalar.bits()), ty))
            }
            (Bits::Reverse, _) => self.call("bit_reverse", &[value]),
            (Bits::SwapBytes, _) => {
                let size = scalar.size() as u8;
                let bytes = self.check.reinterpret(value, Type::Vector(Scalar::UChar, size), span);
                let reversed: Vec<u8> = (0..size).rev().collect();
                Some(self.check.reinterpret(
                    self.check.make_swizzle(bytes, &reversed, span),
                    ty,
                    span,
                ))
            }
            (Bits::RotateLeft | Bits::RotateRight, _) => {
                let mut count = self.argument(args[1], ty)?;
                if bits == Bits::RotateRight {
                    count = self.check.make_unary(UnaryOp::Negate, count, span);
                }
                let (Kind::Constant(known), Kind::Constant(count)) = (value.kind, count.kind)
                else {
                    return self.call("rotate", &[value, count]);
                };
                let shifted = known << (count % u128::from(scalar.bits()));
                Some(self.constant(fold::wrap(shifted | shifted >> scalar.bits(), scalar), ty))
            }
        }
    }

    /// Works out the exact result in two words, each as wide as the widest type involved. It fits
    /// if what is stored extends to the same two words.
    pub(super) fn overflow(
        &mut self,
        op: BinaryOp,
        scalar: Option<Scalar>,
        args: &[Expr<'a>],
    ) -> Option<Expr<'a>> {
        let output = match scalar {
            Some(scalar) => self.output(args[2], scalar)?,
            None => args[2],
        };
        let pointee = self.check.types.pointee(output.ty).map(|pointee| pointee.ty);
        let Some(pointee) = pointee.filter(|ty| ty.is_integer()) else {
            return self.expected("a pointer to an integer", output);
        };
        let types = scalar.map_or([args[0].ty, args[1].ty, pointee], |it| [Type::Scalar(it); 3]);
        if let Some(at) = types.iter().position(|ty| !ty.is_integer()) {
            return self.expected("an integer", args[at]);
        }
        let word =
            Type::Scalar(types.iter().filter_map(|ty| ty.element()).max()?.promoted().unsigned());
        let (left, right) = (self.argument(args[0], types[0])?, self.argument(args[1], types[1])?);
        let [a, b] = [left, right].map(|operand| self.convert(operand, word));
        let [a_high, b_high] = [left, right].map(|operand| self.signs(operand, word));
        let low = self.keep(self.binary(op, a, b));
        let high = match op {
            Mul => {
                let unsigned = self.high_product(a, b)?;
                let excess =
                    self.binary(Add, self.binary(And, a_high, b), self.binary(And, b_high, a));
                self.binary(Sub, unsigned, excess)
            }
            _ => self.binary(op, self.binary(op, a_high, b_high), self.carried(op, a, low)),
        };
        let stored = self.convert(low, types[2]);
        self.store(output, stored);
        let differences = [(low, stored), (high, self.signs(stored, word))]
            .map(|(exact, extended)| self.binary(Xor, exact, extended));
        Some(self.convert(self.binary(Or, differences[0], differences[1]), Type::BOOL))
    }

    /// `pointer` as an argument for a parameter that points to a `scalar`.
    fn output(&mut self, pointer: Expr<'a>, scalar: Scalar) -> Option<Expr<'a>> {
        let ty = self.pointer_like(pointer, Type::Scalar(scalar), false)?;
        Some(self.check.coerce(pointer, ty))
    }

    /// Whether adding to the unsigned `start`, or subtracting from it, wrapped to give `result`.
    fn carried(&self, op: BinaryOp, start: Expr<'a>, result: Expr<'a>) -> Expr<'a> {
        self.binary(if op == Add { Lt } else { Gt }, result, start)
    }

    fn high_product(&mut self, a: Expr<'a>, b: Expr<'a>) -> Option<Expr<'a>> {
        if !a.ty.is_wide() {
            return self.call("mul_hi", &[a, b]);
        }
        let [[a_low, a_high], [b_low, b_high]] =
            [a, b].map(|factor| self.halves(factor).map(|half| self.convert(half, a.ty)));
        let carry = self.with_number(Shr, self.binary(Mul, a_low, b_low), 64);
        let first = self.keep(self.binary(Add, self.binary(Mul, a_high, b_low), carry));
        let second = self.binary(Add, self.binary(Mul, a_low, b_high), self.halves(first)[0]);
        let carries =
            self.binary(Add, self.with_number(Shr, first, 64), self.with_number(Shr, second, 64));
        Some(self.binary(Add, self.binary(Mul, a_high, b_high), carries))
    }

    /// `addc(a, b, carry_in, &carry_out)` and `subc`.
    pub(super) fn carry(
        &mut self,
        op: BinaryOp,
        scalar: Scalar,
        args: &[Expr<'a>],
    ) -> Option<Expr<'a>> {
        let ty = Type::Scalar(scalar);
        let (a, b) = (self.argument(args[0], ty)?, self.argument(args[1], ty)?);
        let carry_in = self.argument(args[2], ty)?;
        let partial = self.keep(self.binary(op, a, b));
        let whole = self.keep(self.binary(op, partial, carry_in));
        let carry_out =
            self.binary(Or, self.carried(op, a, partial), self.carried(op, partial, whole));
        let output = self.output(args[3], scalar)?;
        self.store(output, self.convert(carry_out, ty));
        Some(whole)
    }
}
