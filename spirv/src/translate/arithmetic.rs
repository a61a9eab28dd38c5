//! The core instructions on numbers and truth values.

use std::ops::Range;

use gantry_ir::{BinOp, Builder, Cast, Cond, Op as Ir, Result, Scalar, Type, UnOp, Value, Wrap};
use spirv::Op;

use super::body::{Body, Expression, Form};
use crate::link::Origin;
use crate::parse::TypeInfo;

impl<'p> Body<'_, 'p> {
    pub fn integer_binary(&mut self, op: BinOp, e: Expression<'p>) -> Result<Value> {
        let [a, mut b] = self.values(e.args)?;
        if matches!(op, BinOp::Shl | BinOp::LShr | BinOp::AShr) {
            b = self.b.resize(Cast::ZExt, self.b.ty(a).scalar, b);
        }
        let wrap = match op {
            BinOp::Add | BinOp::Sub | BinOp::Mul | BinOp::Shl => self.module.decorations(e.id).wrap,
            _ => Wrap::MAY,
        };
        Ok(self.b.binary_with(op, wrap, a, b))
    }

    pub fn other_integer(&mut self, e: Expression<'p>) -> Result<Value> {
        let [a] = self.values(e.args)?;
        Ok(match e.op {
            Op::Any | Op::All => {
                // LLVM's own back end leaves them OpenCL C's integers, whose top bits count.
                let tests = if self.b.ty(a).is_bool() { a } else { is_negative(&mut self.b, a) };
                fold_lanes(&mut self.b, if e.op == Op::Any { BinOp::Or } else { BinOp::And }, tests)
            }
            Op::SNegate => {
                let zero = self.b.int(self.b.ty(a), 0);
                self.b.binary_with(BinOp::Sub, self.module.decorations(e.id).wrap, zero, a)
            }
            Op::SMod => {
                let ([_, divisor], b) = (self.values(e.args)?, &mut self.b);
                let rest = b.binary(BinOp::SRem, a, divisor);
                let signs = b.binary(BinOp::Xor, rest, divisor);
                let differs = b.compare_imm(Cond::SLt, signs, 0);
                let is_inexact = b.compare_imm(Cond::Ne, rest, 0);
                let wraps = b.binary(BinOp::And, differs, is_inexact);
                let wrapped = b.binary(BinOp::Add, rest, divisor);
                b.select(wraps, wrapped, rest)
            }
            _ => self.b.not(a),
        })
    }

    /// A struct of the result's low word and its carry, borrow or high word.
    pub fn two_word_result(&mut self, e: Expression<'p>) -> Result<Form<'p>> {
        let ([x, y], b) = (self.values(e.args)?, &mut self.b);
        let ty = b.ty(x);
        let words = match e.op {
            Op::UMulExtended => [b.binary(BinOp::Mul, x, y), b.binary(BinOp::UMulHi, x, y)],
            Op::SMulExtended => [b.binary(BinOp::Mul, x, y), b.binary(BinOp::SMulHi, x, y)],
            _ => {
                let is_sum = e.op == Op::IAddCarry;
                let low = b.binary(if is_sum { BinOp::Add } else { BinOp::Sub }, x, y);
                let wrapped = b.compare(Cond::ULt, if is_sum { low } else { x }, y);
                [low, b.convert(Cast::ZExt, ty.scalar, wrapped)]
            }
        };
        self.pair(e.ty, words)
    }

    /// A struct of two members.
    pub fn pair(&mut self, ty: &TypeInfo, words: [Value; 2]) -> Result<Form<'p>> {
        let pair = self.temporary(ty)?;
        for (index, word) in (0..).zip(words) {
            let member = self.module.member(ty, index)?;
            if self.module.ty(member.ty)?.carrier != Some(self.b.ty(word)) {
                return Err(invalid!("the result does not have the declared type"));
            }
            let to = self.b.ptr_offset(pair, member.offset as i64);
            self.b.store(to, word);
        }
        Ok(Form::Memory(pair))
    }

    /// `a * b + c`, fused if the target can.
    pub fn multiply_add(&mut self, a: Value, b: Value, c: Value) -> Value {
        if self.translation.program.settings.has_fma {
            return self.b.fma(a, b, c);
        }
        let product = self.b.binary(BinOp::FMul, a, b);
        self.b.binary(BinOp::FAdd, product, c)
    }

    pub fn float_arithmetic(&mut self, e: Expression<'p>) -> Result<Value> {
        if e.op == Op::FNegate {
            let [a] = self.values(e.args)?;
            return Ok(match e.ty.is_half() {
                true => self.b.binary_imm(BinOp::Xor, a, i16::MIN.into()),
                false => self.b.unary(UnOp::FNeg, a),
            });
        }
        let [a, b] = self.floats(e.args)?;
        let result = match e.op {
            Op::FAdd | Op::FSub => self.sum(e, a, b),
            Op::FMul => self.b.binary(BinOp::FMul, a, b),
            Op::FDiv => self.b.binary(BinOp::FDiv, a, b),
            Op::FRem => self.call_by_lane("fmod", a, b)?,
            Op::FMod => self.floored_remainder(a, b)?,
            Op::Dot => self.dot(a, b),
            _ => {
                let factor = self.b.splat(self.b.ty(a).lanes, b);
                self.b.binary(BinOp::FMul, a, factor)
            }
        };
        Ok(self.narrow(e.ty, result))
    }

    /// The library is never fused: it relies on each rounding that it writes.
    fn sum(&mut self, e: Expression<'p>, a: Value, b: Value) -> Value {
        let settings = self.translation.program.settings;
        let is_as_written = self.module.decorations(e.id).never_fuses;
        self.b.function.may_reassociate &= !is_as_written;
        let may_fuse = settings.fast_math
            && settings.has_fma
            && matches!(self.origin, Origin::Program(_))
            && !is_as_written;
        let factors = |value| match *self.b.function.args(value) {
            [x, y] if may_fuse && self.b.function.op(value) == Ir::Binary(BinOp::FMul) => {
                Some((x, y))
            }
            _ => None,
        };
        let is_difference = e.op == Op::FSub;
        let signed = |b: &mut Builder, x| if is_difference { b.unary(UnOp::FNeg, x) } else { x };
        let [x, y, z] = match (factors(a), factors(b)) {
            (_, Some((x, y))) => [signed(&mut self.b, x), y, a],
            (Some((x, y)), None) => [x, y, signed(&mut self.b, b)],
            (None, None) => {
                return self.b.binary(if is_difference { BinOp::FSub } else { BinOp::FAdd }, a, b);
            }
        };
        self.b.fma(x, y, z)
    }

    /// A program's products are each rounded, so that opposite ones cancel exactly. The library
    /// only adds up squares.
    fn dot(&mut self, a: Value, b: Value) -> Value {
        if matches!(self.origin, Origin::Program(_)) && !self.translation.program.settings.fast_math
        {
            let (products, lanes) = (self.b.binary(BinOp::FMul, a, b), self.b.ty(a).lanes);
            return add_in_pairs(&mut self.b, products, 0..lanes);
        }
        let [x, y] = [a, b].map(|vector| self.b.extract(vector, 0));
        let first = self.b.binary(BinOp::FMul, x, y);
        (1..self.b.ty(a).lanes).fold(first, |sum, lane| {
            let [x, y] = [a, b].map(|vector| self.b.extract(vector, lane));
            self.multiply_add(x, y, sum)
        })
    }

    /// The remainder with the sign of the divisor.
    fn floored_remainder(&mut self, a: Value, divisor: Value) -> Result<Value> {
        let (rest, b) = (self.call_by_lane("fmod", a, divisor)?, &mut self.b);
        let signed = copy_sign(b, rest, divisor);
        let differs = b.compare(Cond::FNe, signed, rest);
        let wrapped = b.binary(BinOp::FAdd, rest, divisor);
        Ok(b.select(differs, wrapped, signed))
    }

    pub fn float_comparison(&mut self, e: Expression<'p>) -> Result<Value> {
        let ([x, y], b) = (self.floats(e.args)?, &mut self.b);
        // An unordered relation is the negation of the opposite ordered one.
        let (holds, is_negated) = match e.op {
            Op::FOrdEqual => (b.compare(Cond::FEq, x, y), false),
            Op::FUnordNotEqual => (b.compare(Cond::FNe, x, y), false),
            Op::FOrdLessThan => (b.compare(Cond::FLt, x, y), false),
            Op::FOrdGreaterThan => (b.compare(Cond::FLt, y, x), false),
            Op::FOrdLessThanEqual => (b.compare(Cond::FLe, x, y), false),
            Op::FOrdGreaterThanEqual => (b.compare(Cond::FLe, y, x), false),
            Op::FUnordLessThan => (b.compare(Cond::FLe, y, x), true),
            Op::FUnordGreaterThan => (b.compare(Cond::FLe, x, y), true),
            Op::FUnordLessThanEqual => (b.compare(Cond::FLt, y, x), true),
            Op::FUnordGreaterThanEqual => (b.compare(Cond::FLt, x, y), true),
            Op::Ordered | Op::Unordered => (b.compare(Cond::FUnordered, x, y), e.op == Op::Ordered),
            _ => {
                let (less, greater) = (b.compare(Cond::FLt, x, y), b.compare(Cond::FLt, y, x));
                (b.binary(BinOp::Or, less, greater), e.op == Op::FUnordEqual)
            }
        };
        Ok(if is_negated { b.not(holds) } else { holds })
    }

    pub fn classify(&mut self, e: Expression<'p>) -> Result<Value> {
        if e.op == Op::SignBitSet {
            let [x] = self.values(e.args)?;
            return Ok(is_negative(&mut self.b, x));
        }
        let smallest_normal = match self.operand(e.args.word(0)?)?.ty.ir()?.scalar {
            Scalar::I16 => half::f16::MIN_POSITIVE.to_f64(),
            Scalar::F32 => f32::MIN_POSITIVE.into(),
            _ => f64::MIN_POSITIVE,
        };
        let ([x], b) = (self.floats(e.args)?, &mut self.b);
        if e.op == Op::IsNan {
            return Ok(b.compare(Cond::FUnordered, x, x));
        }
        let (size, infinity) = (b.unary(UnOp::FAbs, x), b.float(b.ty(x), f64::INFINITY));
        let holds =
            b.compare(if e.op == Op::IsInf { Cond::FEq } else { Cond::FLt }, size, infinity);
        if e.op != Op::IsNormal {
            return Ok(holds);
        }
        let smallest_normal = b.float(b.ty(x), smallest_normal);
        let is_large = b.compare(Cond::FLe, smallest_normal, size);
        Ok(b.binary(BinOp::And, holds, is_large))
    }
}

pub fn fold_lanes(b: &mut Builder<'_>, op: BinOp, vector: Value) -> Value {
    let first = b.extract(vector, 0);
    (1..b.ty(vector).lanes).fold(first, |total, lane| {
        let next = b.extract(vector, lane);
        b.binary(op, total, next)
    })
}

/// `(x + y) + (z + w)`, which is the order of other drivers.
fn add_in_pairs(b: &mut Builder<'_>, vector: Value, lanes: Range<u8>) -> Value {
    if lanes.len() == 1 {
        return b.extract(vector, lanes.start);
    }
    let middle = (lanes.start + lanes.end).div_ceil(2);
    let [low, high] =
        [lanes.start..middle, middle..lanes.end].map(|half| add_in_pairs(b, vector, half));
    b.binary(BinOp::FAdd, low, high)
}

pub fn bits_of(b: &mut Builder<'_>, value: Value) -> Value {
    b.bitcast(b.ty(value).as_int().scalar, value)
}

/// Whether the top bit is set.
pub fn is_negative(b: &mut Builder<'_>, value: Value) -> Value {
    let bits = bits_of(b, value);
    b.compare_imm(Cond::SLt, bits, 0)
}

pub fn signed_max(ty: Type) -> i64 {
    (ty.lane_mask() >> 1) as i64
}

/// The bits of `ones` where `mask` has ones, and of `zeros` elsewhere.
pub fn bit_select(b: &mut Builder<'_>, zeros: Value, ones: Value, mask: Value) -> Value {
    let scalar = b.ty(zeros).scalar;
    let [zeros, ones, mask] = [zeros, ones, mask].map(|value| bits_of(b, value));
    let difference = b.binary(BinOp::Xor, zeros, ones);
    let flips = b.binary(BinOp::And, difference, mask);
    let bits = b.binary(BinOp::Xor, zeros, flips);
    b.bitcast(scalar, bits)
}

pub fn copy_sign(b: &mut Builder<'_>, size: Value, sign: Value) -> Value {
    let ty = b.ty(size).as_int();
    let all_but_sign = b.int(ty, signed_max(ty));
    bit_select(b, sign, size, all_but_sign)
}
