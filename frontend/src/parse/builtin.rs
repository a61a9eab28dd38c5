//! The built-ins that take a type or an object, which no argument list can hold.

use super::{Parsed, Parser};
use crate::ast::Expr;
use crate::check::Designator;
use crate::gnu::Syntactic;
use crate::source::Span;
use crate::token::Punct;
use crate::types::Type;

impl<'a> Parser<'a, '_> {
    /// What stands in the parentheses of `builtin`.
    pub(super) fn builtin(&mut self, builtin: Syntactic, span: Span) -> Parsed<Expr<'a>> {
        Ok(match builtin {
            Syntactic::AddressOf => {
                let place = self.assignment()?;
                self.check.address_of(place, span)
            }
            Syntactic::AsType => {
                let (value, ty) = (self.assignment()?, self.after_comma(Self::type_name)?);
                self.check.reinterpret(value, ty.ty, span)
            }
            Syntactic::BitCast => {
                let (ty, value) = (self.type_name()?, self.after_comma(Self::assignment)?);
                self.check.bit_cast(value, ty.ty, span)
            }
            Syntactic::ChooseExpr => {
                let condition = self.assignment()?;
                let arms =
                    [self.after_comma(Self::assignment)?, self.after_comma(Self::assignment)?];
                arms[usize::from(self.check.integer_constant(condition) == Some(0))]
            }
            Syntactic::ConvertVector => {
                let (value, ty) = (self.assignment()?, self.after_comma(Self::type_name)?);
                self.check.convert_vector(value, ty.ty, span)
            }
            Syntactic::OffsetOf => {
                let (ty, first) = (self.type_name()?, self.after_comma(Self::name)?);
                let (designators, _) = self.designators(vec![Designator::Member(first)])?;
                self.check.offset_of(ty.ty, designators, span)
            }
            Syntactic::TypesCompatible => {
                let (a, b) = (self.type_name()?, self.after_comma(Self::type_name)?);
                let agree = self.check.types.are_compatible(a.ty, b.ty);
                self.check.constant(agree.into(), Type::INT, span)
            }
            Syntactic::VectorElements => {
                let ty = self.type_or_expression()?.ty;
                self.check.constant(ty.lanes().into(), Type::SIZE_T, span)
            }
        })
    }

    fn after_comma<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect(Punct::Comma)?;
        rule(self)
    }
}
