//! Shuffles, reductions, and functions of each lane.

use smallvec::SmallVec;

use super::Expansion;
use crate::ast::{BinaryOp, Expr, UnaryOp};
use crate::check::operator::common_type;
use crate::gnu::Update;
use crate::types::Type;

impl<'a> Expansion<'_, 'a> {
    /// `(a, b, constant...)`, or `(a, mask)`.
    pub(super) fn shuffle(&mut self, args: &[Expr<'a>]) -> Option<Expr<'a>> {
        let (Type::Vector(element, width), span) = (args[0].ty, self.span) else {
            return self.expected("a vector", args[0]);
        };
        let sources = [self.keep(args[0]), self.keep(args[1])];
        let mut lanes = SmallVec::<[Expr<'a>; 16]>::new();
        if args.len() == 2 {
            if sources[1].ty.has_floats() || sources[1].ty.lanes() != width {
                return self.expected("a vector of as many integers", args[1]);
            }
            for lane in 0..width {
                let index = self.check.make_swizzle(sources[1], &[lane], span);
                let index = self.with_number(
                    BinaryOp::And,
                    index,
                    u32::from(width.next_power_of_two()) - 1,
                );
                lanes.push(self.check.lane(sources[0], index, span));
            }
        } else if sources[1].ty != sources[0].ty {
            return self.expected("a second vector of the same type", args[1]);
        }
        for index in &args[2..] {
            // -1 stands for any lane.
            let lane = match self.check.integer_constant(index)? {
                -1 => 0,
                lane if (0..2 * i128::from(width)).contains(&lane) => lane as u8,
                _ => return Some(self.check.reject(index.span, "the vectors have no such lane")),
            };
            lanes.push(self.check.make_swizzle(
                sources[usize::from(lane / width)],
                &[lane % width],
                span,
            ));
        }
        Some(match lanes.len() as u8 {
            1 => lanes[0],
            count => self.check.vector_literal(Type::Vector(element, count), &lanes, span),
        })
    }

    pub(super) fn reduce(&mut self, update: Update, vector: Expr<'a>) -> Option<Expr<'a>> {
        let takes_floats = matches!(update, Update::Extreme(..));
        if !vector.ty.is_vector() || vector.ty.has_floats() && !takes_floats {
            return self.expected("a vector of integers", vector);
        }
        let (vector, span) = (self.keep(vector), self.span);
        (1..vector.ty.lanes()).try_fold(
            self.check.make_swizzle(vector, &[0], span),
            |total, lane| {
                self.updated(update, total, self.check.make_swizzle(vector, &[lane], span))
            },
        )
    }

    /// Combines two scalars of one type. Integers wrap.
    pub(super) fn updated(
        &mut self,
        update: Update,
        old: Expr<'a>,
        operand: Expr<'a>,
    ) -> Option<Expr<'a>> {
        let element = old.ty.element()?;
        let wrapping = if element.is_float() { old.ty } else { Type::Scalar(element.unsigned()) };
        match update {
            Update::Binary(op) => {
                Some(self.convert(self.binary(op, self.convert(old, wrapping), operand), old.ty))
            }
            Update::Nand => {
                let both = self.binary(BinaryOp::And, old, operand);
                Some(self.check.make_unary(UnaryOp::Not, both, self.span))
            }
            Update::Extreme(name, _) if element.is_float() => {
                self.call(&format!("f{name}"), &[old, operand])
            }
            Update::Extreme(name, _) => self.call(name, &[old, operand]),
        }
    }

    pub(super) fn elementwise(
        &mut self,
        integer: &str,
        float: &str,
        args: &[Expr<'a>],
    ) -> Option<Expr<'a>> {
        let (first, last) = (args[0], args[args.len() - 1]);
        let ty = if first.ty == last.ty { Some(first.ty) } else { common_type(first, last) };
        let Some(ty) = ty.filter(|ty| ty.element().is_some()) else {
            return self.expected("numbers of one type", last);
        };
        let args: SmallVec<[_; 3]> = args.iter().map(|arg| self.check.coerce(arg, ty)).collect();
        let result = self.call(if ty.has_floats() { float } else { integer }, &args)?;
        Some(self.convert(result, ty))
    }
}
