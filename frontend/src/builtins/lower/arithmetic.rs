//! Conversions, dot products, `any` and `all`.

use spirv::{Capability, Decoration, Op, PackedVectorFormat};

use super::Call;
use crate::builder::Value;
use crate::types::{Scalar, Type};

impl Call<'_> {
    pub(super) fn sign_bits(&mut self, reduction: Op) -> Value {
        let Value { id, ty } = self.args[0];
        let zero = self.b.null(ty);
        let mut negative = self.b.op(Op::SLessThan, ty.with_element(Scalar::Bool), &[id, zero.id]);
        if ty.is_vector() {
            negative = self.b.op(reduction, Type::BOOL, &[negative.id]);
        }
        self.b.truth_value(negative, self.result)
    }

    pub(super) fn convert(&mut self) -> Value {
        let (source, from, to) = (self.args[0], self.element, self.variant.element);
        let between_integers = from.is_integer() && to.is_integer();
        let always_fits = between_integers
            && match (from.is_signed(), to.is_signed()) {
                (true, false) => false,
                (false, true) => from.size() < to.size(),
                _ => from.size() <= to.size(),
            };
        let saturate = self.variant.saturate && !always_fits;
        if saturate && between_integers {
            match (from.is_signed(), to.is_signed()) {
                (true, false) => return self.emit(Op::SatConvertSToU, &[source.id]),
                (false, true) => return self.emit(Op::SatConvertUToS, &[source.id]),
                (true, true) => {
                    let narrowed = self.emit(Op::SConvert, &[source.id]);
                    self.b.decorate(narrowed.id, Decoration::SaturatedConversion, &[]);
                    return narrowed;
                }
                (false, false) => {}
            }
        }
        let converted = self.b.convert(source, self.result);
        if saturate {
            self.b.decorate(converted.id, Decoration::SaturatedConversion, &[]);
        }
        if let Some(mode) = self.variant.rounding.filter(|_| from != to && !between_integers) {
            self.b.decorate(converted.id, Decoration::FPRoundingMode, &[mode as u32]);
        }
        converted
    }

    pub(super) fn dot(&mut self) -> Value {
        match (self.args[0].ty, self.args[1].ty) {
            (Type::Vector(left, _), Type::Vector(right, _)) if left.is_integer() => {
                self.integer_dot(left, right)
            }
            (Type::Vector(..), _) => self.plain(Op::Dot, &[]),
            _ => self.plain(Op::FMul, &[]),
        }
    }

    pub(super) fn integer_dot(&mut self, left: Scalar, right: Scalar) -> Value {
        let mut operands = self.operands(&[]);
        let (plain, accumulating) = match (left.is_signed(), right.is_signed()) {
            (true, true) => (Op::SDot, Op::SDotAccSat),
            (false, false) => (Op::UDot, Op::UDotAccSat),
            _ => (Op::SUDot, Op::SUDotAccSat),
        };
        if right.is_signed() && !left.is_signed() {
            operands.swap(0, 1);
        }
        self.b.extension("SPV_KHR_integer_dot_product");
        self.b.capability(Capability::DotProduct);
        if self.args[0].ty.is_vector() {
            self.b.capability(Capability::DotProductInput4x8Bit);
        } else {
            self.b.capability(Capability::DotProductInput4x8BitPacked);
            operands.push(PackedVectorFormat::PackedVectorFormat4x8Bit as u32);
        }
        self.emit(if self.args.len() == 2 { plain } else { accumulating }, &operands)
    }
}
