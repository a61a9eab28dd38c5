//! Rules for floats. Each is exact: `x + 0.0` stays, since it turns `-0.0` into `0.0`.

use gantry_ir::BinOp::{self, FAdd, FDiv, FMax, FMin, FMul, FSub};
use gantry_ir::UnOp::{self, Ceil, FAbs, FNeg, Floor, IAbs, Rint, Trunc};
use gantry_ir::{Cast, Op, Type, Value, fold};

use super::Peephole;

impl Peephole<'_> {
    pub(super) fn rewrite_unary(&mut self, op: UnOp, a: Value) -> Option<Value> {
        let inner = *self.function.args(a).first()?;
        match (op, self.op(a)) {
            (FNeg, Op::Unary(FNeg)) => Some(inner),
            (FAbs, Op::Unary(FNeg)) => Some(self.unary(FAbs, inner)),
            (FAbs, Op::Unary(FAbs)) | (IAbs, Op::Unary(IAbs)) => Some(a),
            (
                Floor | Ceil | Trunc | Rint,
                Op::Unary(Floor | Ceil | Trunc | Rint)
                | Op::Convert(Cast::SIntToFloat | Cast::UIntToFloat),
            ) => Some(a),
            _ => None,
        }
    }

    pub(super) fn rewrite_float(&mut self, op: BinOp, a: Value, b: Value) -> Option<Value> {
        match (op, self.as_float_negation(a), self.as_float_negation(b)) {
            (FMin | FMax, ..) if a == b => Some(a),
            (FMul | FDiv, Some(x), Some(y)) => Some(self.binary(op, x, y)),
            (FAdd, _, Some(y)) => Some(self.binary(FSub, a, y)),
            (FAdd, Some(x), _) => Some(self.binary(FSub, b, x)),
            (FSub, _, Some(y)) => Some(self.binary(FAdd, a, y)),
            (FMul | FDiv, ..) if self.is_float(b, 1.0) => Some(a),
            (FMul | FDiv, ..) if self.is_float(b, -1.0) => Some(self.unary(FNeg, a)),
            (FAdd, ..) if self.is_float(b, -0.0) => Some(a),
            (FSub, ..) if self.is_float(b, 0.0) => Some(a),
            (FSub, ..) if self.is_float(a, -0.0) => Some(self.unary(FNeg, b)),
            (FMul | FDiv, Some(x), _) if self.bits(b).is_some() => {
                let negated = self.unary(FNeg, b);
                Some(self.binary(op, x, negated))
            }
            (FDiv, ..) => {
                let reciprocal = exact_reciprocal(self.ty(b), self.bits(b)?)?;
                Some(self.binary_imm(FMul, a, reciprocal))
            }
            _ => None,
        }
    }

    pub(super) fn rewrite_fma(&mut self, a: Value, b: Value, c: Value) -> Option<Value> {
        if self.is_float(c, -0.0) {
            return Some(self.binary(FMul, a, b));
        }
        let is_unit = |factor| self.is_float(factor, 1.0) || self.is_float(factor, -1.0);
        (is_unit(a) || is_unit(b)).then(|| {
            let exact_product = self.binary(FMul, a, b);
            self.binary(FAdd, exact_product, c)
        })
    }

    fn as_float_negation(&self, value: Value) -> Option<Value> {
        self.operands(value, Op::Unary(FNeg)).map(|[x]| x)
    }

    /// Tells the two zeros apart.
    fn is_float(&self, value: Value, number: f64) -> bool {
        let as_float = |bits| fold::float_value(self.ty(value), bits);
        self.bits(value).is_some_and(|bits| as_float(bits).to_bits() == number.to_bits())
    }

    /// The `f32` that the `f64` `value` is exactly equal to.
    pub(super) fn as_single(&mut self, value: Value) -> Option<Value> {
        let double = self.ty(value);
        let single = Type::F32.with_lanes(double.lanes);
        if double.lane() != Type::F64 {
            return None;
        }
        let Some(bits) = self.bits(value) else { return self.as_cast(value, Cast::FloatResize) };
        let narrow = fold::convert(Cast::FloatResize, double, single, bits);
        (fold::convert(Cast::FloatResize, single, double, narrow) == bits)
            .then(|| self.constant(single, narrow))
    }
}

/// The reciprocal of a power of two, if both are normal numbers.
fn exact_reciprocal(ty: Type, bits: u64) -> Option<u64> {
    let value = fold::float_value(ty, bits);
    let has_no_fraction = value.to_bits() << (u64::BITS + 1 - f64::MANTISSA_DIGITS) == 0;
    let (is_normal, reciprocal) = if ty.lane() == Type::F32 {
        let (value, reciprocal) = (value as f32, (value as f32).recip());
        (value.is_normal() && reciprocal.is_normal(), reciprocal.to_bits().into())
    } else {
        (value.is_normal() && value.recip().is_normal(), value.recip().to_bits())
    };
    (has_no_fraction && is_normal).then_some(reciprocal)
}
