//! Blocks, and the functions that enqueue them.
//!
//! OpenCL C lets no block be chosen at run time. So each literal gets a record type of its own that
//! holds what it captures, a block variable takes the type of its initialiser, and a call finds its
//! function from that type. The function's first parameter points to the record.

use rustc_hash::FxHashMap;
use spirv::Op;

use super::{Checker, Name, Param};
use crate::ast::{Expr, FunctionId, Intrinsic, Kind, Local, Part, Stmt};
use crate::source::Span;
use crate::symbol::Symbol;
use crate::types::{
    Field, QualType, Record, RecordId, RecordKind, Signature, SignatureId, Space, Type,
};

pub(super) const FEATURE: &str = "__opencl_c_device_enqueue";

pub(super) struct Captures<'a> {
    record: RecordId,
    /// By the function and index of the variable.
    fields: FxHashMap<(FunctionId, usize), Field>,
    parts: Vec<Part<'a>>,
}

impl<'a> Checker<'a> {
    fn closure_pointer_type(&mut self) -> Type {
        self.types.pointer(Type::UCHAR.in_space(Space::Generic))
    }

    /// Opens the body of a block literal.
    pub fn begin_block(&mut self, result: Option<Type>, params: &[Param], span: Span) {
        self.require_feature(span, "blocks", FEATURE);
        let name = Name { symbol: Symbol::EMPTY, span };
        let provisional = self.signature_of(result.unwrap_or(Type::Void), params, span);
        let function = self.new_function(name, provisional);
        let record = self.types.records.push(Record::new(RecordKind::Closure, "block"));
        self.open_frame(function, result);
        let pointer = self.closure_pointer_type();
        let closure = self.new_local(name, pointer.in_space(Space::Private));
        let frame = self.frame();
        frame.params.push(closure);
        frame.captures = Some(Captures { record, fields: FxHashMap::default(), parts: Vec::new() });
        self.add_params(params);
    }

    pub fn end_block(&mut self, statements: &'a [Stmt<'a>], span: Span) -> Expr<'a> {
        let frame = self.close_frame(statements, &[]);
        let Captures { record, parts, .. } = frame.captures.expect("a block is open");
        let mut signature = Signature {
            result: frame.result.unwrap_or(Type::Void),
            params: frame.params.iter().map(|param| param.ty.get().ty).collect(),
        };
        self.program.functions[frame.function].signature = self.types.signature(signature.clone());
        signature.params.remove(0);
        self.closures.insert(record, (frame.function, self.types.signature(signature)));
        self.types.records[record].complete();
        let ty = Type::Record(record).in_space(Space::Private);
        self.place(Kind::Temporary(self.arena.alloc_slice_copy(&parts)), ty, span)
    }

    /// The copy of `local` that the block at `depth` holds.
    pub(super) fn captured(&mut self, depth: usize, local: &'a Local<'a>, span: Span) -> Expr<'a> {
        let key = (local.function, local.index);
        if matches!(local.ty.get().ty, Type::Block(_)) {
            return self.reject(span, "a block cannot refer to itself");
        }
        // A constant needs no capture, and so stays usable in constant expressions.
        if let Some(parts @ [Part { value, .. }]) = local.fixed.get()
            && value.is_constant()
        {
            return self.place(Kind::Temporary(parts), local.ty.get(), span);
        }
        let (record, known) = {
            let captures = self.captures(depth);
            (captures.record, captures.fields.get(&key).copied())
        };
        let field = known.unwrap_or_else(|| {
            let original = self.variable_in(depth - 1, local, span);
            let mut ty = QualType::from(original.ty);
            ty.quals.is_const = true;
            let layout = self.types.layout(ty.ty);
            let offset = self.types.records[record].reserve(layout);
            let value = self.value(Kind::Load(original), ty.ty, span);
            let field = Field { name: local.name, ty, offset, span };
            let captures = self.captures(depth);
            captures.parts.push(Part { offset, value });
            captures.fields.insert(key, field);
            field
        });
        let closure = self.variable_in(depth, self.frames[depth].params[0], span);
        let closure = self.rvalue(closure);
        let whole = self.place(Kind::Deref(closure), Type::UCHAR.in_space(Space::Generic), span);
        self.field_of(whole, &field, span)
    }

    fn captures(&mut self, depth: usize) -> &mut Captures<'a> {
        self.frames[depth].captures.as_mut().expect("only a block sees another frame's variables")
    }

    pub(super) fn block_signature(&self, record: RecordId) -> Option<SignatureId> {
        self.closures.get(&record).map(|&(_, signature)| signature)
    }

    /// Checks the initialiser of a block variable, and gives the variable its type.
    pub(super) fn block_value(
        &mut self,
        init: Expr<'a>,
        signature: SignatureId,
        ty: &mut QualType,
    ) -> Expr<'a> {
        let value = self.rvalue(init);
        let value = match value.ty {
            Type::Record(id) if let Some(found) = self.block_signature(id) => {
                let fits = found == signature;
                if fits {
                    value
                } else {
                    self.coerce(self.value(Kind::Error, Type::Block(found), value.span), ty.ty)
                }
            }
            _ => self.reject_type(value, "a block variable cannot be initialised with"),
        };
        ty.ty = value.ty;
        ty.quals.is_const = true;
        value
    }

    /// The function and signature of the block `value`, and the address of what it captured.
    fn open_block(&mut self, value: Expr<'a>) -> Option<(FunctionId, SignatureId, Expr<'a>)> {
        let Type::Record(id) = value.ty else { return None };
        let &(invoke, signature) = self.closures.get(&id)?;
        let copy = self.in_memory(value, value.ty);
        let (address, pointer) =
            (self.address(copy, value.ty, value.span), self.closure_pointer_type());
        Some((invoke, signature, self.convert(address, pointer)))
    }

    pub(super) fn call_block(
        &mut self,
        block: Expr<'a>,
        args: &[Expr<'a>],
        span: Span,
    ) -> Expr<'a> {
        let block = self.rvalue(block);
        let Some((invoke, signature, closure)) = self.open_block(block) else {
            return self.reject_type(block, "cannot call a value of type");
        };
        let wanted = self.types[signature].params.len();
        if args.len() != wanted {
            self.report_arity(wanted, args.len(), span);
            return self.poison(span);
        }
        self.call_function(invoke, &[&[closure], args].concat(), span)
    }

    /// The operands that stand for a block that is to run as a kernel, with its function and the
    /// number of its parameters.
    fn kernel_block(&mut self, block: Expr<'a>) -> Option<(FunctionId, usize, [Expr<'a>; 3])> {
        let Some((invoke, signature, closure)) = self.open_block(block) else {
            self.reject_type(block, "expected a block, found");
            return None;
        };
        let Signature { result, params } = &self.types[signature];
        let is_local =
            |&param: &Type| self.types.pointee(param).is_some_and(|to| to.space() == Space::Local);
        if *result != Type::Void || !params.iter().all(is_local) {
            self.error(
                block.span,
                "an enqueued block must return void and take only pointers to local memory",
            );
            return None;
        }
        let layout = self.types.layout(block.ty);
        let [size, align] = [layout.size, layout.align.bytes()]
            .map(|bytes| self.constant(bytes.into(), Type::UINT, block.span));
        Some((invoke, params.len(), [closure, size, align]))
    }

    /// `enqueue_kernel(queue, flags, range, [count, wait_list, event,] block, local_sizes...)`.
    pub(super) fn enqueue(&mut self, args: &[Expr<'a>], span: Span) -> Expr<'a> {
        let zero = self.constant(0, Type::INT, span);
        let (launch, events, block, sizes) = match args {
            [a, b, c, block, sizes @ ..] if !block.ty.is_integer() => {
                ([*a, *b, *c], [zero; 3], block, sizes)
            }
            [a, b, c, count, waits, event, block, sizes @ ..] => {
                ([*a, *b, *c], [*count, *waits, *event], block, sizes)
            }
            _ => {
                return self
                    .reject(span, "enqueue_kernel needs a queue, flags, a range and a block");
            }
        };
        let Some((invoke, local_count, closure)) = self.kernel_block(block) else {
            return self.poison(span);
        };
        if sizes.len() != local_count {
            let message = format!(
                "expected a size for each parameter of the block: {local_count}, not {}",
                sizes.len()
            );
            return self.reject(span, message);
        }
        let mut event = Type::ClkEvent.in_space(Space::Generic);
        let result_event = self.types.pointer(event);
        event.quals.is_const = true;
        let mut params = vec![
            Type::Queue,
            Type::INT,
            Type::NdRange,
            Type::UINT,
            self.types.pointer(event),
            result_event,
        ];
        let intrinsic =
            Intrinsic::OnBlock { op: Op::EnqueueKernel, invoke, position: params.len() };
        params.extend(closure.map(|operand| operand.ty));
        params.extend(sizes.iter().map(|_| Type::UINT));
        self.intrinsic(
            intrinsic,
            &[&launch, &events, &closure, sizes].concat(),
            &params,
            Type::INT,
            span,
        )
    }

    pub(super) fn query_block(
        &mut self,
        op: Op,
        ranges: usize,
        args: &[Expr<'a>],
        span: Span,
    ) -> Expr<'a> {
        if args.len() != ranges + 1 {
            self.report_arity(ranges + 1, args.len(), span);
            return self.poison(span);
        }
        let Some((invoke, _, closure)) = self.kernel_block(args[ranges]) else {
            return self.poison(span);
        };
        let params = [&[Type::NdRange][..ranges], &closure.map(|operand| operand.ty)].concat();
        let intrinsic = Intrinsic::OnBlock { op, invoke, position: ranges };
        self.intrinsic(intrinsic, &[&args[..ranges], &closure].concat(), &params, Type::UINT, span)
    }
}
