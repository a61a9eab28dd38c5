//! Literals, and the other primary expressions that ask about a type.

use super::Checker;
use crate::ast::{Expr, Kind, Part};
use crate::literal::{self, Number, Precision};
use crate::source::Span;
use crate::symbol::Symbol;
use crate::types::{QualType, Scalar, Space, Type};

impl<'a> Checker<'a> {
    pub fn number(&mut self, spelling: Symbol, span: Span) -> Expr<'a> {
        let lacks_double = self.options.device.lacks("cl_khr_fp64");
        let unsuffixed = match self.options.single_precision_constant || lacks_double {
            true => Precision::Single,
            false => Precision::Double,
        };
        let (bits, scalar) = match literal::number(self.text(spelling), unsuffixed) {
            Ok(Number::Integer { value, ty }) => (value, ty),
            Ok(Number::Float { value, precision }) => {
                let scalar = match precision {
                    Precision::Half => Scalar::Half,
                    Precision::Single => Scalar::Float,
                    Precision::Double => Scalar::Double,
                };
                (scalar.float_bits(value).into(), scalar)
            }
            Err(message) => return self.reject(span, message),
        };
        self.constant(bits, Type::Scalar(scalar), span)
    }

    pub fn character(&mut self, spelling: Symbol, span: Span) -> Expr<'a> {
        match literal::character(self.text(spelling)) {
            Ok(value) => self.constant(value as u128, Type::INT, span),
            Err(message) => self.reject(span, message),
        }
    }

    /// The array in constant memory that holds `text` and a zero.
    pub fn string(&mut self, text: &[u8], span: Span) -> Expr<'a> {
        let ty = self
            .sized_array(Type::CHAR, Some(text.len() as u64 + 1), span)
            .in_space(Space::Constant);
        let id = self.strings.get(text).copied().unwrap_or_else(|| {
            let parts = self.arena.alloc_slice_fill_with(text.len() + 1, |index| {
                let byte = text.get(index).map_or(0, |&byte| byte as i8 as u128);
                Part { offset: index as u64, value: self.constant(byte, Type::CHAR, span) }
            });
            let id = self.literal_global(ty, parts, span);
            self.strings.insert(self.arena.alloc_slice_copy(text), id);
            id
        });
        self.place(Kind::Global(id), ty, span)
    }

    pub fn size_of(&mut self, ty: QualType, span: Span) -> Expr<'a> {
        self.measure(ty.ty, self.types.size(ty.ty), span)
    }

    pub fn align_of(&mut self, ty: QualType, span: Span) -> Expr<'a> {
        self.measure(ty.ty, self.types.align(ty).bytes(), span)
    }

    fn measure(&mut self, ty: Type, bytes: u64, span: Span) -> Expr<'a> {
        match ty {
            Type::Error => self.poison(span),
            _ if ty == Type::Void || self.types.is_complete(ty) => {
                self.constant(bytes.into(), Type::SIZE_T, span)
            }
            _ => self.reject(
                span,
                format!("cannot measure the incomplete type '{}'", self.types.name(ty)),
            ),
        }
    }

    pub fn vec_step(&mut self, QualType { ty, .. }: QualType, span: Span) -> Expr<'a> {
        match ty.element() {
            Some(_) if ty.lanes() == 3 => self.constant(4, Type::INT, span),
            Some(_) => self.constant(ty.lanes().into(), Type::INT, span),
            None => self.reject_type(
                self.value(Kind::Error, ty, span),
                "vec_step needs a scalar or vector, not",
            ),
        }
    }

    /// `_Generic`. The default has no type.
    pub fn generic_selection(
        &mut self,
        selector: Expr<'a>,
        arms: &[(Option<Type>, Expr<'a>)],
    ) -> Expr<'a> {
        let selector = self.rvalue(selector);
        let arm = |wanted| arms.iter().find(|&&(ty, _)| ty == wanted).map(|&(_, arm)| arm);
        (arm(Some(selector.ty)).or_else(|| arm(None)))
            .unwrap_or_else(|| self.reject_type(selector, "_Generic has no association for"))
    }
}
