//! `__atomic_*`, `__sync_*` and `__c11_atomic_*`, as the atomics of OpenCL C on words of any size.

use super::Expansion;
use crate::ast::{BinaryOp, Expr, Intrinsic, Kind, Loop, Stmt};
use crate::builtins::Lowering;
use crate::check::Name;
use crate::gnu::{Atomic, Dialect, Update};
use crate::symbol::Symbol;
use crate::types::{Scalar, Space, Type};

/// As `memory_order`, `memory_scope` and `cl_mem_fence_flags` number them.
const RELAXED: u128 = 0;
const ACQUIRE_RELEASE: u128 = 4;
const SEQUENTIALLY_CONSISTENT: u128 = 5;
const WORK_ITEM: u128 = 0;
const DEVICE: u128 = 2;
const LOCAL_AND_GLOBAL: u128 = 3;

/// The object of one atomic access.
#[derive(Clone, Copy)]
struct Object<'a> {
    /// A pointer to a `word`.
    address: Expr<'a>,
    /// Its type in the program, and the type that the instruction works on.
    ty: Type,
    word: Scalar,
    order: Expr<'a>,
}

impl<'a> Expansion<'_, 'a> {
    pub(super) fn atomic(
        &mut self,
        dialect: Dialect,
        atomic: Atomic,
        args: &[Expr<'a>],
    ) -> Option<Expr<'a>> {
        let args: Vec<_> = args.iter().map(|arg| self.keep(arg)).collect();
        let order = match args.get(atomic.operand_count(dialect)) {
            Some(order) if dialect != Dialect::Sync => self.argument(order, Type::UINT)?,
            _ => self.constant(SEQUENTIALLY_CONSISTENT, Type::UINT),
        };
        match atomic {
            Atomic::ThreadFence => Some(self.fence(order, DEVICE)),
            Atomic::SignalFence => Some(self.signal_fence()),
            _ => {
                let object = self.object(dialect, atomic, args[0], order)?;
                self.access(dialect, atomic, object, &args[1..])
            }
        }
    }

    pub(super) fn signal_fence(&mut self) -> Expr<'a> {
        self.fence(self.constant(ACQUIRE_RELEASE, Type::UINT), WORK_ITEM)
    }

    fn fence(&mut self, order: Expr<'a>, scope: u128) -> Expr<'a> {
        let [flags, scope] = [LOCAL_AND_GLOBAL, scope].map(|bits| self.constant(bits, Type::UINT));
        self.instruction("atomic_work_item_fence", Scalar::Int, &[flags, order, scope], Type::Void)
    }

    fn object(
        &mut self,
        dialect: Dialect,
        atomic: Atomic,
        pointer: Expr<'a>,
        order: Expr<'a>,
    ) -> Option<Object<'a>> {
        let pointee =
            self.check.types.pointee(pointer.ty).filter(|to| to.space() != Space::Constant);
        let ty = match (atomic, pointee.map(|pointee| pointee.ty)) {
            (Atomic::TestAndSet | Atomic::Clear, Some(_)) if dialect != Dialect::Sync => {
                Type::UCHAR
            }
            (_, Some(Type::Atomic(scalar))) => Type::Scalar(scalar),
            (_, pointee) => pointee.unwrap_or(Type::Void),
        };
        let size = self.check.types.size(ty);
        let is_number = matches!(ty, Type::Scalar(_) | Type::Pointer(_));
        let is_data = is_number || dialect == Dialect::Indirect && self.check.is_storable(ty);
        if !is_data || !matches!(size, 1 | 2 | 4 | 8) {
            return self.expected("a pointer to a writable scalar of up to 8 bytes", pointer);
        }
        let unsigned = Scalar::unsigned_of_size(size);
        let word = match (atomic, ty) {
            (Atomic::Update { update, .. }, Type::Scalar(scalar)) if scalar != Scalar::Bool => {
                match update {
                    Update::Extreme(_, Some(true)) if scalar.is_integer() => scalar.signed(),
                    Update::Extreme(_, Some(false)) if scalar.is_integer() => unsigned,
                    Update::Extreme(_, None) | Update::Binary(BinaryOp::Add | BinaryOp::Sub) => {
                        scalar
                    }
                    _ if scalar.is_float() => {
                        return self.expected("a pointer to an integer", pointer);
                    }
                    _ => scalar,
                }
            }
            _ => unsigned,
        };
        Some(Object { address: self.word_address(pointer, word)?, ty, word, order })
    }

    fn word_address(&mut self, pointer: Expr<'a>, word: Scalar) -> Option<Expr<'a>> {
        let ty = self.pointer_like(pointer, Type::Scalar(word), false)?;
        Some(self.convert(pointer, ty))
    }

    /// `operands` are the arguments after the object.
    fn access(
        &mut self,
        dialect: Dialect,
        atomic: Atomic,
        object: Object<'a>,
        operands: &[Expr<'a>],
    ) -> Option<Expr<'a>> {
        let word = Type::Scalar(object.word);
        let (old, output) = match atomic {
            Atomic::Load => (self.on(object, "atomic_load_explicit", &[]), operands.first()),
            Atomic::Exchange => {
                let value = self.operand(dialect, object, operands[0])?;
                (self.on(object, "atomic_exchange_explicit", &[value]), operands.get(1))
            }
            Atomic::Store | Atomic::Clear => {
                let value = match atomic {
                    Atomic::Store => self.operand(dialect, object, operands[0])?,
                    _ => self.constant(0, word),
                };
                let args = [object.address, value, object.order];
                return Some(self.instruction(
                    "atomic_store_explicit",
                    object.word,
                    &args,
                    Type::Void,
                ));
            }
            Atomic::TestAndSet => {
                let old = self.on(object, "atomic_exchange_explicit", &[self.constant(1, word)]);
                return Some(self.convert(old, Type::BOOL));
            }
            Atomic::CompareExchange => {
                let expected_at = self.word_address(operands[0], object.word)?;
                let expected = self.operand(Dialect::Indirect, object, operands[0])?;
                let desired = self.operand(dialect, object, operands[1])?;
                let found = self.swap_if_equal(object, expected, desired);
                let found = self.keep(found);
                let place = self.check.deref(expected_at, self.span);
                let update = Stmt::Expr(self.check.assign(None, place, found, self.span));
                let failed = self.binary(BinaryOp::Ne, found, expected);
                self.steps.push(self.check.if_statement(failed, update, None, false));
                return Some(self.binary(BinaryOp::Eq, found, expected));
            }
            Atomic::CompareAndSwap { gives_old } => {
                let expected = self.operand(dialect, object, operands[0])?;
                let desired = self.operand(dialect, object, operands[1])?;
                let found = self.swap_if_equal(object, expected, desired);
                if !gives_old {
                    return Some(self.binary(BinaryOp::Eq, found, expected));
                }
                (found, None)
            }
            Atomic::Update { update, gives_old } => {
                // What is added to a pointer counts bytes.
                let value = match object.ty {
                    Type::Pointer(_) if operands[0].ty.is_integer() => {
                        self.convert(operands[0], word)
                    }
                    _ => self.operand(dialect, object, operands[0])?,
                };
                let old = self.fetch(object, update, value)?;
                (if gives_old { old } else { self.updated(update, old, value)? }, None)
            }
            Atomic::ThreadFence | Atomic::SignalFence => unreachable!("a fence has no object"),
        };
        match output.filter(|_| dialect == Dialect::Indirect) {
            Some(output) => {
                let output = self.word_address(output, object.word)?;
                self.store(output, old);
                Some(self.nothing())
            }
            None => Some(self.recast(old, object.ty)),
        }
    }

    /// The word that `arg` gives, or points to.
    fn operand(&mut self, dialect: Dialect, object: Object<'a>, arg: Expr<'a>) -> Option<Expr<'a>> {
        let value = if dialect == Dialect::Indirect {
            let address = self.word_address(arg, object.word)?;
            self.check.deref(address, self.span)
        } else {
            let value = self.argument(arg, object.ty)?;
            self.recast(value, Type::Scalar(object.word))
        };
        Some(self.keep(value))
    }

    /// Between an object's type and its word.
    fn recast(&mut self, value: Expr<'a>, to: Type) -> Expr<'a> {
        match value.ty.has_floats() == to.has_floats() {
            true => self.convert(value, to),
            false => self.check.reinterpret(value, to, self.span),
        }
    }

    fn fetch(&mut self, object: Object<'a>, update: Update, value: Expr<'a>) -> Option<Expr<'a>> {
        let name = match update {
            Update::Binary(BinaryOp::Add) => "add",
            Update::Binary(BinaryOp::Sub) => "sub",
            Update::Binary(BinaryOp::And) => "and",
            Update::Binary(BinaryOp::Or) => "or",
            Update::Binary(BinaryOp::Xor) => "xor",
            Update::Extreme(name, _) => name,
            Update::Binary(_) | Update::Nand => return self.retry(object, update, value),
        };
        Some(self.on(object, &format!("atomic_fetch_{name}_explicit"), &[value]))
    }

    /// `old = 0; while (old != (old = cmpxchg(object, old, update(old, value))));`
    fn retry(&mut self, object: Object<'a>, update: Update, value: Expr<'a>) -> Option<Expr<'a>> {
        let (span, word) = (self.span, Type::Scalar(object.word));
        if !self.check.in_function() {
            return Some(self.check.reject(span, "expected a constant expression"));
        }
        let local = self
            .check
            .new_local(Name { symbol: Symbol::EMPTY, span }, word.in_space(Space::Private));
        let place = self.check.variable(local, span);
        let old = self.check.value(Kind::Load(place), word, span);
        let desired = self.updated(update, old, value)?;
        let found = self.swap_if_equal(object, old, desired);
        let next = self.check.assign(None, place, found, span);
        let condition = Some(self.binary(BinaryOp::Ne, old, next));
        let repetition =
            Loop { condition, tests_first: true, step: None, body: Stmt::EMPTY, unroll: None };
        self.steps.extend([
            Stmt::Declare(local, Some(&[])),
            Stmt::Loop(self.check.arena.alloc(repetition)),
        ]);
        Some(old)
    }

    /// One order serves for success and failure, and failure cannot release: so any order but the
    /// weakest becomes the strongest.
    fn swap_if_equal(
        &mut self,
        object: Object<'a>,
        expected: Expr<'a>,
        desired: Expr<'a>,
    ) -> Expr<'a> {
        let order = match object.order.kind {
            Kind::Constant(RELAXED) => RELAXED,
            _ => SEQUENTIALLY_CONSISTENT,
        };
        let order = self.constant(order, Type::UINT);
        let args = [object.address, expected, desired, order, order];
        self.instruction("atomic_cmpxchg", object.word, &args, Type::Scalar(object.word))
    }

    /// `function(object, values..., order)`, which gives the old word.
    fn on(&mut self, object: Object<'a>, function: &str, values: &[Expr<'a>]) -> Expr<'a> {
        let args = [&[object.address], values, &[object.order]].concat();
        self.instruction(function, object.word, &args, Type::Scalar(object.word))
    }

    fn instruction(
        &mut self,
        function: &str,
        word: Scalar,
        args: &[Expr<'a>],
        result: Type,
    ) -> Expr<'a> {
        let params: Vec<_> = args.iter().map(|arg| arg.ty).collect();
        self.check.intrinsic(
            Intrinsic::Builtin(Lowering::of(function, word)),
            args,
            &params,
            result,
            self.span,
        )
    }
}
