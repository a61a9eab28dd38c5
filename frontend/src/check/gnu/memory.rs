//! Blocks of bytes, alignment, and hints about memory.

use super::Expansion;
use crate::ast::{BinaryOp, Expr, Intrinsic, Kind, Stmt, UnaryOp};
use crate::check::fold::Base;
use crate::gnu::Memory;
use crate::types::{QualType, Qualifiers, Space, Type};

impl<'a> Expansion<'_, 'a> {
    pub(super) fn memory(&mut self, memory: Memory, args: &[Expr<'a>]) -> Option<Expr<'a>> {
        let span = self.span;
        match memory {
            Memory::AlignDown | Memory::AlignUp | Memory::IsAligned => {
                self.aligned(memory, args[0], args[1])
            }
            Memory::AssumeAligned => {
                let ty = self.pointer_like(args[0], Type::Void, false)?;
                Some(self.first_of(&[&[self.convert(args[0], ty)], &args[1..]].concat(), ty))
            }
            Memory::Compare => {
                let params = [self.bytes(args[0])?, self.bytes(args[1])?, Type::SIZE_T];
                Some(self.check.intrinsic(Intrinsic::Compare, args, &params, Type::INT, span))
            }
            Memory::Copy => {
                self.bytes(args[1]).and_then(|from| self.write(Intrinsic::Copy, from, args))
            }
            Memory::Move => {
                self.bytes(args[1]).and_then(|from| self.write(Intrinsic::Move, from, args))
            }
            Memory::Fill => self.write(Intrinsic::Fill, Type::UCHAR, args),
            Memory::Clear => {
                let args = [args[0], self.constant(0, Type::UCHAR), args[1]];
                self.write(Intrinsic::Fill, Type::UCHAR, &args).map(|_| self.nothing())
            }
            Memory::Load => {
                let place = self.check.deref(args[0], span);
                Some(self.check.rvalue(place))
            }
            Memory::Store => {
                self.store(args[1], args[0]);
                Some(self.nothing())
            }
            Memory::LoadHalf(scalar) => {
                let value = self.call("vload_half", &[self.constant(0, Type::SIZE_T), args[0]])?;
                Some(self.convert(value, Type::Scalar(scalar)))
            }
            Memory::StoreHalf(scalar) => {
                let value = self.argument(args[0], Type::Scalar(scalar))?;
                self.call("vstore_half", &[value, self.constant(0, Type::SIZE_T), args[1]])
            }
            Memory::Prefetch => {
                self.steps.extend(args.iter().map(|&arg| Stmt::Expr(arg)));
                Some(self.nothing())
            }
        }
    }

    /// The type of a pointer to `pointee` in the address space that `pointer` points to.
    pub(super) fn pointer_like(
        &mut self,
        pointer: Expr<'a>,
        pointee: Type,
        is_const: bool,
    ) -> Option<Type> {
        let Some(space) = self.check.types.pointee(pointer.ty).map(QualType::space) else {
            return self.expected("a pointer", pointer);
        };
        let quals = Qualifiers { is_const, space: Some(space), ..Qualifiers::default() };
        Some(self.check.types.pointer(QualType { ty: pointee, quals }))
    }

    fn bytes(&mut self, pointer: Expr<'a>) -> Option<Type> {
        self.pointer_like(pointer, Type::Void, true)
    }

    /// Writes `args[2]` bytes at `args[0]`, and gives that address.
    fn write(&mut self, intrinsic: Intrinsic, source: Type, args: &[Expr<'a>]) -> Option<Expr<'a>> {
        if self.check.types.pointee(args[0].ty).is_some_and(|to| to.space() == Space::Constant) {
            return self.expected("a pointer to memory that can be written", args[0]);
        }
        let params = [self.pointer_like(args[0], Type::Void, false)?, source, Type::SIZE_T];
        let args = [self.argument(args[0], params[0])?, args[1], args[2]];
        self.steps.push(Stmt::Expr(self.check.intrinsic(
            intrinsic,
            &args,
            &params,
            Type::Void,
            self.span,
        )));
        Some(args[0])
    }

    fn aligned(
        &mut self,
        memory: Memory,
        value: Expr<'a>,
        alignment: Expr<'a>,
    ) -> Option<Expr<'a>> {
        let word = match value.ty {
            Type::Pointer(_) => Type::ULONG,
            Type::Scalar(scalar) if scalar.is_integer() => Type::Scalar(scalar.unsigned()),
            _ => return self.expected("a pointer or an integer", value),
        };
        let (value, alignment) = (self.keep(value), self.argument(alignment, word)?);
        let (bits, mask) =
            (self.convert(value, word), self.with_number(BinaryOp::Sub, alignment, 1));
        let negated = |value| self.check.make_unary(UnaryOp::Negate, value, self.span);
        let distance = match memory {
            Memory::AlignUp => self.binary(BinaryOp::And, negated(bits), mask),
            Memory::AlignDown => negated(self.binary(BinaryOp::And, bits, mask)),
            _ => {
                return Some(self.with_number(
                    BinaryOp::Eq,
                    self.binary(BinaryOp::And, bits, mask),
                    0,
                ));
            }
        };
        // A pointer is moved, so that it is still known what it points into.
        let moved = match value.ty {
            Type::Pointer(_) => {
                let bytes = self.pointer_like(value, Type::UCHAR, false)?;
                self.check.offset(self.convert(value, bytes), distance, self.span)
            }
            _ => self.binary(BinaryOp::Add, bits, distance),
        };
        Some(self.convert(moved, value.ty))
    }

    /// The bytes from `pointer` to the end of its variable. If that is not plain to see, the
    /// greatest number, or zero for the kinds that ask for a lower bound.
    pub(super) fn object_size(&mut self, pointer: Expr<'a>, kind: Expr<'a>) -> Option<Expr<'a>> {
        let place = match pointer.kind {
            Kind::AddressOf(place) => place,
            _ => self.check.deref(pointer, self.span),
        };
        let kind = self.check.integer_constant(kind)?;
        let known = self.check.locate(place).filter(|_| kind != 3).and_then(|(base, offset)| {
            let whole = match base {
                Base::Null => return None,
                Base::Global(id) => self.check.program.globals[id].ty,
                Base::Local(local) => local.ty.get(),
            };
            let size = self.check.types.size(whole.ty).saturating_sub(offset);
            self.check.types.is_complete(whole.ty).then_some(size)
        });
        let unknown = if kind < 2 { u64::MAX } else { 0 };
        Some(self.constant(known.unwrap_or(unknown).into(), Type::SIZE_T))
    }
}
