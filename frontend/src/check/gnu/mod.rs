//! The built-ins of GNU C and clang.
//!
//! Each is spelled out in the language's own operators and functions. So it folds when its
//! arguments are constants, and the emitter need not know of it.

mod atomic;
mod integer;
mod math;
mod memory;
mod vector;

use super::{Checker, Name};
use crate::ast::{BinaryOp, Expr, Intrinsic, Kind, Stmt};
use crate::builtins;
use crate::gnu::{Builtin, Inquiry};
use crate::source::Span;
use crate::types::{RecordKind, Space, Type};

/// One call that is being spelled out.
struct Expansion<'c, 'a> {
    check: &'c mut Checker<'a>,
    name: Name,
    span: Span,
    /// What runs before the result is computed.
    steps: Vec<Stmt<'a>>,
}

impl<'a> Checker<'a> {
    pub(super) fn call_gnu(
        &mut self,
        name: Name,
        builtin: Builtin,
        args: &[Expr<'a>],
        span: Span,
    ) -> Expr<'a> {
        let arity = builtin.arity();
        if !arity.contains(&args.len()) {
            self.report_arity(args.len().clamp(*arity.start(), *arity.end()), args.len(), span);
            return self.poison(span);
        }
        let mut call = Expansion { check: self, name, span, steps: Vec::new() };
        let result = match builtin {
            Builtin::Syntactic(_) => unreachable!("the parser reads these itself"),
            Builtin::Inquiry(inquiry) => call.inquiry(inquiry, args),
            Builtin::Count(count, scalar) => call.count(count, scalar, args),
            Builtin::Bits(bits, scalar) => call.bits(bits, scalar, args),
            Builtin::Overflow(op, scalar) => call.overflow(op, scalar, args),
            Builtin::Carry(op, scalar) => call.carry(op, scalar, args),
            Builtin::Math(math) => call.math(math, args),
            Builtin::Shuffle => call.shuffle(args),
            Builtin::Reduce(update) => call.reduce(update, args[0]),
            Builtin::Elementwise(integer, float) => call.elementwise(integer, float, args),
            Builtin::Memory(memory) => call.memory(memory, args),
            Builtin::Atomic(dialect, atomic) => call.atomic(dialect, atomic, args),
            Builtin::Printf => Some(call.check.printf(args, span)),
        };
        let steps = call.steps;
        result.map_or_else(|| self.poison(span), |result| self.after(&steps, result))
    }

    /// Keeps the optimiser from moving accesses past it, and asks nothing of the processor.
    pub(super) fn compiler_fence(&mut self, span: Span) -> Expr<'a> {
        let name = Name { symbol: crate::symbol::Symbol::EMPTY, span };
        Expansion { check: self, name, span, steps: Vec::new() }.signal_fence()
    }
}

/// Whatever returns an option has reported an error if it returns none.
impl<'a> Expansion<'_, 'a> {
    fn inquiry(&mut self, inquiry: Inquiry, args: &[Expr<'a>]) -> Option<Expr<'a>> {
        let (check, span) = (&mut *self.check, self.span);
        let position = check.sources.position(span);
        Some(match inquiry {
            Inquiry::Arbitrary if args[0].ty.element().is_none() => {
                return self.expected("a number", args[0]);
            }
            Inquiry::Arbitrary => self.convert(self.constant(0, Type::INT), args[0].ty),
            Inquiry::Identity => args[0],
            Inquiry::Assume => self.nothing(),
            Inquiry::ClassifyType => {
                let class = match args[0].ty {
                    Type::Void => 0,
                    Type::BOOL => 4,
                    ty if ty.is_integer() => 1,
                    Type::Pointer(_) => 5,
                    Type::Scalar(_) => 8,
                    Type::Record(id) if check.types[id].kind == RecordKind::Union => 13,
                    Type::Record(_) => 12,
                    Type::Vector(..) => 19,
                    _ => u128::MAX,
                };
                self.constant(class, Type::INT)
            }
            Inquiry::Column => self.constant(position.map_or(0, |at| at.column).into(), Type::UINT),
            Inquiry::ObjectSize => return self.object_size(args[0], args[1]),
            // To nearest.
            Inquiry::RoundingMode => self.constant(1, Type::INT),
            Inquiry::StringLength => {
                let length = self.text(args[0])?.len();
                self.constant(length as u128, Type::SIZE_T)
            }
            Inquiry::StringOrder => {
                let order = self.text(args[0])?.cmp(&self.text(args[1])?);
                self.constant(order as i128 as u128, Type::INT)
            }
            Inquiry::Expect => self.first_of(args, Type::LONG),
            Inquiry::File => check.string(position.map_or("", |at| at.file).as_bytes(), span),
            Inquiry::FileName => {
                let name = position.and_then(|at| at.file.rsplit(std::path::is_separator).next());
                check.string(name.unwrap_or("").as_bytes(), span)
            }
            Inquiry::Function => {
                let function = check.frames.first().map(|frame| frame.function);
                let name = function.map_or("", |id| check.text(check.program.functions[id].name));
                check.string(name.as_bytes(), span)
            }
            Inquiry::IsConstant => self.constant(args[0].is_constant().into(), Type::INT),
            Inquiry::IsLockFree => {
                let is_free = matches!(args[0].kind, Kind::Constant(1 | 2 | 4 | 8));
                self.constant(is_free.into(), Type::BOOL)
            }
            Inquiry::Line => self.constant(position.map_or(0, |at| at.line).into(), Type::UINT),
            Inquiry::Unreachable => {
                check.intrinsic(Intrinsic::Unreachable, args, &[], Type::Void, span)
            }
        })
    }

    /// The bytes of a constant string, up to its terminating zero.
    fn text(&mut self, string: Expr<'a>) -> Option<Vec<u8>> {
        let place = self.check.deref(string, self.span);
        let Some((parts, start)) = self
            .check
            .fixed_contents(place)
            .filter(|_| place.ty == Type::CHAR && place.qual_type().space() == Space::Constant)
        else {
            return self.expected("a constant string", string);
        };
        let parts = &parts[parts.partition_point(|part| part.offset < start)..];
        let bytes = (start..).zip(parts).map_while(|(offset, part)| match part.value.kind {
            Kind::Constant(byte @ 1..) if part.offset == offset => Some(byte as u8),
            _ => None,
        });
        Some(bytes.collect())
    }

    /// The first argument as a `ty`. The others are evaluated for their effects.
    fn first_of(&mut self, args: &[Expr<'a>], ty: Type) -> Expr<'a> {
        let first = self.check.coerce(args[0], ty);
        if args[1..].iter().all(|hint| hint.is_constant()) {
            return first;
        }
        let first = self.keep(first);
        self.steps.extend(args[1..].iter().map(|&hint| Stmt::Expr(hint)));
        first
    }

    /// Evaluates `value` now, and gives an expression for it that may be used many times.
    fn keep(&mut self, value: Expr<'a>) -> Expr<'a> {
        self.check.keep(value, &mut self.steps)
    }

    /// The same for an argument that becomes a `ty`.
    fn argument(&mut self, arg: Expr<'a>, ty: Type) -> Option<Expr<'a>> {
        let value = self.check.coerce(arg, ty);
        (!value.is_error()).then(|| self.keep(value))
    }

    /// Reports an argument that is not `what` is wanted.
    fn expected<T>(&mut self, what: &str, arg: Expr<'a>) -> Option<T> {
        let name = self.check.text(self.name.symbol);
        self.check.reject_type(arg, &format!("'{name}' takes {what} here, not"));
        None
    }

    /// Stores `value` where `pointer` points.
    fn store(&mut self, pointer: Expr<'a>, value: Expr<'a>) {
        let place = self.check.deref(pointer, self.span);
        self.steps.push(Stmt::Expr(self.check.assign(None, place, value, self.span)));
    }

    /// Calls a built-in function of OpenCL C.
    fn call(&mut self, function: &str, args: &[Expr<'a>]) -> Option<Expr<'a>> {
        let family = builtins::find(function).expect("the table has this name");
        Some(self.check.call_builtin(self.name, family, args, self.span))
            .filter(|it| !it.is_error())
    }

    fn constant(&self, bits: u128, ty: Type) -> Expr<'a> {
        self.check.constant(bits, ty, self.span)
    }

    fn nothing(&self) -> Expr<'a> {
        self.convert(self.constant(0, Type::INT), Type::Void)
    }

    fn convert(&self, value: Expr<'a>, to: Type) -> Expr<'a> {
        self.check.convert(value, to)
    }

    /// An operation in the type of `left`, without promotion.
    fn binary(&self, op: BinaryOp, left: Expr<'a>, right: Expr<'a>) -> Expr<'a> {
        self.check.make_binary(op, left, self.convert(right, left.ty), self.span)
    }

    fn with_number(&self, op: BinaryOp, left: Expr<'a>, number: u32) -> Expr<'a> {
        self.binary(op, left, self.constant(number.into(), Type::UINT))
    }

    fn choose(&self, condition: Expr<'a>, then: Expr<'a>, otherwise: Expr<'a>) -> Expr<'a> {
        self.check.make_conditional(self.convert(condition, Type::BOOL), then, otherwise, self.span)
    }
}
