//! Constant folding.
//!
//! Every operator tries to fold as its node is made, so an expression is constant exactly when its
//! node is, and no separate evaluator walks the tree. What has no defined value stays unfolded.

use smallvec::SmallVec;

use super::Checker;
use crate::ast::{BinaryOp, Expr, GlobalId, Initializer, Kind, Local, UnaryOp};
use crate::source::Span;
use crate::types::{Scalar, Space, Type};

/// `bits`, cut to the width of `scalar` and extended again.
pub(super) fn wrap(bits: u128, scalar: Scalar) -> u128 {
    let spare = 128 - scalar.bits();
    match scalar.is_signed() {
        true => ((bits << spare) as i128 >> spare) as u128,
        false => bits << spare >> spare,
    }
}

pub(super) fn convert(bits: u128, from: Scalar, to: Scalar) -> Option<u128> {
    let (is_negative, float) =
        (from.is_signed() && (bits as i128) < 0, from.float_value(bits as u64));
    let (sign, magnitude) = if is_negative { (-1.0, bits.wrapping_neg()) } else { (1.0, bits) };
    Some(match (from.is_float(), to) {
        (false, Scalar::Bool) => (bits != 0).into(),
        (true, Scalar::Bool) => (float != 0.0).into(),
        // Going through `double` would round twice.
        (false, Scalar::Float) => to.float_bits(sign * f64::from(magnitude as f32)).into(),
        (false, _) if to.is_float() => to.float_bits(sign * magnitude as f64).into(),
        (false, _) => wrap(bits, to),
        (true, _) if to.is_float() => to.float_bits(float).into(),
        (true, _) => {
            let bound = 2f64.powi(to.greatest().count_ones() as i32);
            let least = if to.is_signed() { -bound } else { 0.0 };
            let whole = Some(float.trunc()).filter(|whole| (least..bound).contains(whole))?;
            if to.is_signed() { whole as i128 as u128 } else { whole as u128 }
        }
    })
}

fn unary(op: UnaryOp, bits: u128, scalar: Scalar) -> u128 {
    match op {
        UnaryOp::Negate if scalar.is_float() => bits ^ 1 << (scalar.bits() - 1),
        UnaryOp::Negate => wrap(bits.wrapping_neg(), scalar),
        UnaryOp::Not if scalar == Scalar::Bool => bits ^ 1,
        UnaryOp::Not => wrap(!bits, scalar),
    }
}

fn compare<T: PartialOrd>(op: BinaryOp, a: T, b: T) -> Option<u128> {
    Some(u128::from(match op {
        BinaryOp::Eq => a == b,
        BinaryOp::Ne => a != b,
        BinaryOp::Lt => a < b,
        BinaryOp::Le => a <= b,
        BinaryOp::Gt => a > b,
        BinaryOp::Ge => a >= b,
        _ => return None,
    }))
}

fn binary(op: BinaryOp, a: u128, b: u128, scalar: Scalar) -> Option<u128> {
    if scalar.is_float() {
        // A double has over twice the digits of the narrower types, so rounding again is harmless.
        let (a, b) = (scalar.float_value(a as u64), scalar.float_value(b as u64));
        let result = match op {
            BinaryOp::Add => a + b,
            BinaryOp::Sub => a - b,
            BinaryOp::Mul => a * b,
            BinaryOp::Div => a / b,
            _ => return compare(op, a, b),
        };
        return Some(scalar.float_bits(result).into());
    }
    let is_signed = scalar.is_signed();
    let result = match op {
        BinaryOp::Add => a.wrapping_add(b),
        BinaryOp::Sub => a.wrapping_sub(b),
        BinaryOp::Mul => a.wrapping_mul(b),
        BinaryOp::Div if is_signed => (a as i128).checked_div(b as i128)? as u128,
        BinaryOp::Div => a.checked_div(b)?,
        BinaryOp::Rem if is_signed => (a as i128).checked_rem(b as i128)? as u128,
        BinaryOp::Rem => a.checked_rem(b)?,
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
        BinaryOp::Shl => a << b,
        BinaryOp::Shr if is_signed => (a as i128 >> b) as u128,
        BinaryOp::Shr => a >> b,
        _ if is_signed => return compare(op, a as i128, b as i128),
        _ => return compare(op, a, b),
    };
    Some(wrap(result, scalar))
}

/// What an address that is known before the program runs counts from.
#[derive(Clone, Copy)]
pub(super) enum Base<'a> {
    Null,
    Global(GlobalId),
    Local(&'a Local<'a>),
}

impl<'a> Checker<'a> {
    pub fn constant(&self, bits: u128, ty: Type, span: Span) -> Expr<'a> {
        match ty {
            Type::Vector(_, lanes) => {
                self.constant_of(&SmallVec::<[_; 16]>::from_elem(bits, lanes.into()), ty, span)
            }
            _ => self.value(Kind::Constant(bits), ty, span),
        }
    }

    pub(super) fn constant_of(&self, lanes: &[u128], ty: Type, span: Span) -> Expr<'a> {
        match *lanes {
            [bits] if !ty.is_vector() => self.value(Kind::Constant(bits), ty, span),
            _ => self.value(Kind::ConstantVector(self.arena.alloc_slice_copy(lanes)), ty, span),
        }
    }

    /// The constant whose lanes `lane` gives; failing that, the node `kind`.
    pub(super) fn fold(
        &self,
        kind: Kind<'a>,
        ty: Type,
        span: Span,
        lane: impl Fn(usize) -> Option<u128>,
    ) -> Expr<'a> {
        match lane(0) {
            None => self.value(kind, ty, span),
            Some(bits) if !ty.is_vector() => self.value(Kind::Constant(bits), ty, span),
            Some(_) => {
                match (0..ty.lanes().into()).map(lane).collect::<Option<SmallVec<[_; 16]>>>() {
                    Some(lanes) => self.constant_of(&lanes, ty, span),
                    None => self.value(kind, ty, span),
                }
            }
        }
    }

    pub(super) fn make_unary(&self, op: UnaryOp, operand: Expr<'a>, span: Span) -> Expr<'a> {
        self.fold(Kind::Unary(op, operand), operand.ty, span, |lane| {
            Some(unary(op, operand.constant_lanes()?[lane], operand.ty.element()?))
        })
    }

    /// An operation on two scalars or vectors of one type.
    pub(super) fn make_binary(
        &self,
        op: BinaryOp,
        left: Expr<'a>,
        right: Expr<'a>,
        span: Span,
    ) -> Expr<'a> {
        if left.ty.is_wide()
            && let Some(narrowed) = self.narrowed_binary(op, left, right, span)
        {
            return narrowed;
        }
        let ty = if op.is_comparison() { left.ty.with_element(Scalar::Bool) } else { left.ty };
        self.fold(Kind::Binary(op, left, right), ty, span, |lane| {
            let (a, b) = (left.constant_lanes()?[lane], right.constant_lanes()?[lane]);
            binary(op, a, b, left.ty.element()?)
        })
    }

    /// The value of an integer constant expression; anything else is reported. Values beyond
    /// `i128` become its greatest, which nothing that takes a constant accepts.
    pub fn integer_constant(&mut self, expr: Expr<'a>) -> Option<i128> {
        let expr = self.rvalue(expr);
        match (expr.kind, expr.ty) {
            (Kind::Constant(bits), Type::Scalar(scalar)) if scalar.is_integer() => {
                let most = if scalar.is_signed() { u128::MAX } else { i128::MAX as u128 };
                return Some(bits.min(most) as i128);
            }
            (_, ty) if ty.is_integer() => self.reject(expr.span, "expected a constant expression"),
            _ => self.reject_type(expr, "expected an integer constant, found"),
        };
        None
    }

    /// Where `place` lies, if that is known before the program runs.
    pub(super) fn locate(&self, mut place: Expr<'a>) -> Option<(Base<'a>, u64)> {
        let mut offset = 0u64;
        loop {
            let (base, start) = match place.kind {
                Kind::Member(whole, at) => {
                    (place, offset) = (whole, offset.wrapping_add(at));
                    continue;
                }
                Kind::Local(local) => (Base::Local(local), 0),
                Kind::Global(id) => (Base::Global(id), 0),
                Kind::Deref(pointer) => match pointer.kind {
                    Kind::Address(id, at) => (Base::Global(id), at),
                    Kind::Constant(address) => (Base::Null, address as u64),
                    _ => return None,
                },
                _ => return None,
            };
            return Some((base, start.wrapping_add(offset)));
        }
    }

    /// The initialiser of the unchanging object that `place` lies in, and its offset there.
    pub(super) fn fixed_contents(&self, place: Expr<'a>) -> Option<(Initializer<'a>, u64)> {
        if let Kind::Temporary(parts) = place.kind {
            return Some((parts, 0));
        }
        let (base, offset) = self.locate(place).filter(|_| !place.quals.is_volatile)?;
        let parts = match base {
            Base::Null => None,
            Base::Local(local) => local.fixed.get(),
            Base::Global(id) => {
                let global = &self.program.globals[id];
                let is_fixed = global.ty.quals.is_const || global.ty.space() == Space::Constant;
                let may_be_replaced = global.is_weak && global.ty.ty != Type::Sampler;
                global.init.filter(|_| is_fixed && !may_be_replaced)
            }
        };
        Some((parts?, offset))
    }

    /// What reading `place` gives, if that is a constant.
    pub(super) fn fixed_value(&self, place: Expr<'a>) -> Option<Expr<'a>> {
        if !place.quals.is_const && place.quals.space != Some(Space::Constant) {
            return None;
        }
        let (parts, offset) = self.fixed_contents(place)?;
        let value = parts[parts.binary_search_by_key(&offset, |part| part.offset).ok()?].value;
        (value.ty == place.ty && value.is_constant())
            .then(|| self.value(value.kind, value.ty, place.span))
    }

    /// What clang makes of a floating constant that the integer type `to` cannot hold.
    pub(super) fn saturated(&self, number: Expr<'a>, to: Type) -> Option<Expr<'a>> {
        let (Kind::Constant(bits), Type::Scalar(from), Type::Scalar(scalar)) =
            (number.kind, number.ty, to)
        else {
            return None;
        };
        let value = from.float_value(bits as u64);
        let bits = match scalar.is_signed() {
            _ if value > 0.0 => scalar.greatest(),
            true if value < 0.0 => !scalar.greatest(),
            _ => 0,
        };
        Some(self.constant(bits, to, number.span))
    }
}
