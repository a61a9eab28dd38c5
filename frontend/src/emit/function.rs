//! Functions and calls.
//!
//! A record argument is passed as a `ByVal` pointer to private memory, and a record result is
//! written through an `Sret` pointer that comes before the other parameters.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;
use spirv::{Decoration, FunctionControl, FunctionParameterAttribute, Op};

use super::Emitter;
use super::graph::Reference;
use super::place::{Place, Storage};
use crate::ast::{Body, Expr, FunctionId, LabelId};
use crate::builder::{Id, Label, Value};
use crate::source::Span;
use crate::symbol::Symbol;
use crate::types::{Signature, Space, Type};

/// The function being emitted.
#[derive(Default)]
pub(super) struct Frame<'a> {
    pub id: Id,
    /// Where a record result goes.
    pub result: Option<Value>,
    pub has_goto: bool,
    /// By index; none until the declaration is reached.
    pub locals: Vec<Option<Storage>>,
    pub labels: SecondaryMap<LabelId, Option<Label>>,
    pub breaks: Vec<Label>,
    pub continues: Vec<Label>,
    /// The targets of the assignments being evaluated. Once one is read, where it is and what it held.
    pub targets: Vec<(Expr<'a>, Option<(Place<'a>, Value)>)>,
}

impl<'a> Emitter<'a> {
    /// The id of a function, whose code will follow.
    pub(super) fn function_id(&mut self, function: FunctionId) -> Id {
        *self.function_ids[function].get_or_insert_with(|| {
            self.pending.push(function);
            self.b.fresh_id()
        })
    }

    pub(super) fn refer_to_function(
        &mut self,
        function: FunctionId,
        kind: Reference,
        span: Span,
    ) -> Id {
        let id = self.function_id(function);
        self.graph.add(self.frame.id, id, kind, span);
        id
    }

    pub(super) fn function(&mut self, id: FunctionId) {
        let (function, result_id) = (&self.input.program.functions[id], self.function_id(id));
        let mut control = FunctionControl::NONE;
        control.set(FunctionControl::DONT_INLINE, function.attributes.noinline);
        control.set(
            FunctionControl::INLINE,
            function.attributes.always_inline && !function.attributes.noinline,
        );
        let target = self.definition_elsewhere(id);
        if self.is_exported(id) && (function.body.is_some() || function.attributes.alias.is_some())
        {
            self.export(result_id, &self.linkage_name(id), function.is_weak);
        }
        if let Some(target) = target {
            let target = self.function_id(target);
            return self.forward(id, result_id, target);
        }
        let params = self.begin_function(id, result_id, control);
        match function.body {
            Some(body) => {
                self.describe_function(function, result_id);
                self.body(result_id, &body, &params, self.b.types[function.signature].result);
            }
            None => self.missing_body(id, result_id),
        }
        self.b.end_function();
    }

    /// Defines `result_id`, with the parameters of `id`, as a call to `target`.
    pub(super) fn forward(&mut self, id: FunctionId, result_id: Id, target: Id) {
        let function = &self.input.program.functions[id];
        let params = self.begin_function(id, result_id, FunctionControl::NONE);
        let start = self.b.label();
        self.b.start(start);
        let operands: Vec<Id> =
            [target].into_iter().chain(params.iter().map(|param| param.id)).collect();
        let result = self.b.types[function.signature].result;
        if result == Type::Void || result.is_aggregate() {
            self.b.op(Op::FunctionCall, Type::Void, &operands);
            self.b.leave(Op::Return, &[]);
        } else {
            let value = self.b.op(Op::FunctionCall, result, &operands);
            self.b.leave(Op::ReturnValue, &[value.id]);
        }
        self.b.end_function();
        self.graph.add(result_id, target, Reference::Call, function.span);
    }

    /// Opens `result_id` with the parameters of `id`, and returns them.
    fn begin_function(
        &mut self,
        id: FunctionId,
        result_id: Id,
        control: FunctionControl,
    ) -> Vec<Value> {
        let function = &self.input.program.functions[id];
        let Signature { result, params } = self.b.types[function.signature].clone();
        let returned = Some(result).filter(|result| result.is_aggregate());
        let passed: Vec<Type> = (returned.iter().chain(&params))
            .map(|&ty| {
                if ty.is_aggregate() {
                    self.b.types.pointer(ty.in_space(Space::Private))
                } else {
                    ty
                }
            })
            .collect();
        let result = if returned.is_some() { Type::Void } else { result };
        let values = self.b.begin_function(result_id, control, result, &passed);
        let name = self.text(function.name);
        self.b.name(result_id, if name.is_empty() { "block" } else { name });

        let (result, declared) = values.split_at(values.len() - params.len());
        if let [result] = result {
            self.annotate_param(result.id, FunctionParameterAttribute::Sret);
        }
        for (value, ty) in declared.iter().zip(params).filter(|(_, ty)| ty.is_aggregate()) {
            self.annotate_param(value.id, FunctionParameterAttribute::ByVal);
            self.align(value.id, ty.into());
        }
        for (value, local) in declared.iter().zip(function.body.map_or(&[][..], |body| body.params))
        {
            let ty = local.ty.get();
            if function.is_kernel && local.name != Symbol::EMPTY {
                self.b.name(value.id, self.text(local.name));
            }
            if ty.quals.is_restrict && ty.ty.is_pointer() {
                self.annotate_param(value.id, FunctionParameterAttribute::NoAlias);
            }
            if function.is_kernel && self.b.types.pointee(ty.ty).is_some_and(|to| to.quals.is_const)
            {
                self.annotate_param(value.id, FunctionParameterAttribute::NoWrite);
            }
        }
        values
    }

    fn annotate_param(&mut self, id: Id, attribute: FunctionParameterAttribute) {
        self.b.annotate(id, Decoration::FuncParamAttr, &[attribute as u32]);
    }

    fn body(&mut self, id: Id, body: &Body<'a>, params: &[Value], result: Type) {
        self.frame = Frame {
            id,
            result: result.is_aggregate().then(|| params[0]),
            has_goto: body.has_goto,
            locals: vec![None; body.local_count],
            ..Frame::default()
        };
        let entry = self.b.label();
        self.b.start(entry);
        let arguments = body.params.iter().zip(&params[params.len() - body.params.len()..]);
        for (number, (local, &value)) in (1..).zip(arguments) {
            self.receive(local, value);
            self.describe_local(local, Some(number));
        }
        for statement in body.statements {
            self.statement(statement);
        }
        self.return_nothing(result);
    }

    pub(super) fn return_nothing(&mut self, result: Type) {
        if result == Type::Void || result.is_aggregate() {
            self.b.leave(Op::Return, &[]);
        } else {
            let nothing = self.b.null(result);
            self.b.leave(Op::ReturnValue, &[nothing.id]);
        }
    }

    pub(super) fn call(
        &mut self,
        function: FunctionId,
        args: &[Expr<'a>],
        ty: Type,
        span: Span,
    ) -> Value {
        let mut operands = SmallVec::<[Id; 8]>::new();
        operands.push(self.refer_to_function(function, Reference::Call, span));
        let result = ty.is_aggregate().then(|| self.temporary(ty.into()));
        operands.extend(result.map(|result| result.id));
        for arg in args {
            operands.push(self.private_value(arg).id);
        }
        let call =
            self.b.op(Op::FunctionCall, if result.is_some() { Type::Void } else { ty }, &operands);
        result.unwrap_or(call)
    }
}
