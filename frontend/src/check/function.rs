//! Declarations and definitions of functions and kernels.

use super::block::Captures;
use super::scope::Meaning;
use super::statement::Flow;
use super::{Attributes, Checker, Declarator, Derivation, Name, Param, Specifiers, Storage};
use crate::ast::{Body, Function, FunctionAttributes, FunctionId, Local, Stmt};
use crate::symbol::Symbol;
use crate::types::{Scalar, SignatureId, Space, Type};

/// A function or block literal whose body is being read.
pub(super) struct Frame<'a> {
    pub function: FunctionId,
    /// None until a block's first `return` settles it.
    pub result: Option<Type>,
    pub params: Vec<&'a Local<'a>>,
    pub local_count: usize,
    /// The depth of the scope of its parameters and its outermost block.
    pub depth: usize,
    pub flow: Flow,
    pub captures: Option<Captures<'a>>,
}

impl FunctionAttributes {
    fn merge(&mut self, other: FunctionAttributes) {
        self.overloadable |= other.overloadable;
        self.always_inline |= other.always_inline;
        self.noinline |= other.noinline;
        self.unavailable |= other.unavailable;
        self.alias = other.alias.or(self.alias);
        self.label = other.label.or(self.label);
        self.required_size = other.required_size.or(self.required_size);
        self.size_hint = other.size_hint.or(self.size_hint);
        self.vector_hint = other.vector_hint.or(self.vector_hint);
        self.sub_group_size = other.sub_group_size.or(self.sub_group_size);
    }
}

impl<'a> Checker<'a> {
    pub(super) fn frame(&mut self) -> &mut Frame<'a> {
        self.frames.last_mut().expect("the parser reads statements only within a body")
    }

    pub fn in_function(&self) -> bool {
        !self.frames.is_empty()
    }

    pub(super) fn at_kernel_scope(&self) -> bool {
        matches!(&self.frames[..], [frame]
            if self.program.functions[frame.function].is_kernel && frame.depth == self.scopes.depth)
    }

    /// `latest` and the earlier functions of its name.
    pub(super) fn overloads(&self, latest: Option<FunctionId>) -> impl Iterator<Item = FunctionId> {
        std::iter::successors(latest, |&id| self.program.functions[id].overload)
    }

    pub(super) fn declare_function(
        &mut self,
        specifiers: &Specifiers,
        declarator: &Declarator<'a>,
        signature: SignatureId,
    ) -> FunctionId {
        let Attributes { is_weak, is_internal, is_gnu_inline, function: mut attributes, .. } =
            declarator.attributes;
        attributes.overloadable |= self.all_overloadable && !specifiers.is_kernel;
        let name = declarator.name;
        let latest = self.functions.get(&name.symbol).copied();
        let earlier = self.overloads(latest).find(|&id| {
            let earlier = &self.program.functions[id];
            self.types[earlier.signature].params == self.types[signature].params
                || !(attributes.overloadable || earlier.attributes.overloadable)
        });
        let earlier = earlier.filter(|&id| {
            let Function { signature: known, span, .. } = self.program.functions[id];
            if known != signature {
                let (ty, known) = (Type::Function(signature), Type::Function(known));
                self.report_conflict(name, ty.into(), span, known.into());
            }
            known == signature
        });
        let id = earlier.unwrap_or_else(|| {
            let id = self.new_function(name, signature);
            self.program.functions[id].overload = latest;
            self.functions.insert(name.symbol, id);
            id
        });
        let function = &mut self.program.functions[id];
        function.is_kernel |= specifiers.is_kernel;
        function.is_static |= specifiers.storage == Some(Storage::Static) || is_internal;
        function.is_weak |= is_weak;
        function.is_inline_only &=
            specifiers.is_inline && (specifiers.storage.is_none() || is_gnu_inline);
        function.attributes.merge(attributes);
        if function.is_kernel {
            self.check_kernel(id, name, declarator.params());
        }
        self.bind(name, Meaning::Function);
        id
    }

    pub(super) fn new_function(&mut self, name: Name, signature: SignatureId) -> FunctionId {
        self.program.functions.push(Function {
            name: name.symbol,
            span: name.span,
            signature,
            is_kernel: false,
            is_static: name.symbol == Symbol::EMPTY,
            is_inline_only: true,
            is_weak: false,
            is_called: false,
            attributes: FunctionAttributes::default(),
            overload: None,
            body: None,
        })
    }

    fn check_kernel(&mut self, id: FunctionId, name: Name, params: &[Param]) {
        let Function { signature, is_static, overload, .. } = self.program.functions[id];
        if !matches!(self.types[signature].result, Type::Void | Type::Error) {
            self.error(name.span, "a kernel must return void");
        }
        if is_static {
            self.error(name.span, "a kernel cannot be static");
        }
        if self.overloads(overload).any(|other| self.program.functions[other].is_kernel) {
            self.error(name.span, "two kernels cannot have the same name");
        }
        for param @ Param { name, ty, .. } in params {
            self.note_kernel_parameter(param);
            match ty.ty {
                Type::Pointer(to)
                    if matches!(self.types[to].space(), Space::Private | Space::Generic) =>
                {
                    self.error(name.span, "a kernel's pointer parameter must point to global, constant or local memory")
                        .help("write 'global' before its type");
                }
                Type::BOOL
                | Type::Atomic(_)
                | Type::Event
                | Type::ClkEvent
                | Type::ReserveId
                | Type::NdRange => {
                    let message = format!(
                        "a kernel's parameter cannot have type '{}'",
                        self.types.name(ty.ty)
                    );
                    self.error(name.span, message);
                }
                _ => {}
            }
        }
    }

    /// Declares a function and opens its body, which shares a scope with its parameters.
    pub fn begin_function(&mut self, specifiers: &Specifiers, declarator: &Declarator<'a>) {
        let name = declarator.name;
        let Type::Function(signature) = self.declared_type(specifiers, declarator).ty else {
            unreachable!("the parser starts a body only after a parameter list");
        };
        if self.text(name.symbol) == "main" {
            self.unportable(name.span, "function called 'main'");
        }
        let id = self.declare_function(specifiers, declarator, signature);
        let function = &mut self.program.functions[id];
        let earlier = std::mem::replace(&mut function.span, name.span);
        if function.body.is_some() {
            self.report_redefinition(name, earlier);
        }
        let result = self.types[signature].result;
        if result != Type::Void && !self.types.is_complete(result) {
            let message = format!(
                "a function cannot return the incomplete type '{}'",
                self.types.name(result)
            );
            self.error(name.span, message);
        }
        self.open_frame(id, Some(result));
        self.add_params(declarator.params());
    }

    pub(super) fn open_frame(&mut self, function: FunctionId, result: Option<Type>) {
        self.enter_scope();
        self.frames.push(Frame {
            function,
            result,
            params: Vec::new(),
            local_count: 0,
            depth: self.scopes.depth,
            flow: Flow::default(),
            captures: None,
        });
    }

    pub(super) fn add_params(&mut self, params: &[Param]) {
        for &Param { name, ty, .. } in params {
            if !self.types.is_complete(ty.ty) {
                let message =
                    format!("a parameter cannot have incomplete type '{}'", self.types.name(ty.ty));
                self.error(name.span, message);
            }
            let local = self.new_local(name, ty);
            self.frame().params.push(local);
            self.bind(name, Meaning::Local(local));
        }
    }

    pub fn end_function(&mut self, declarator: &Declarator<'a>, statements: &'a [Stmt<'a>]) {
        self.close_frame(statements, declarator.params());
    }

    pub(super) fn close_frame(
        &mut self,
        statements: &'a [Stmt<'a>],
        params: &[Param],
    ) -> Frame<'a> {
        self.check_jumps();
        self.leave_scope();
        let frame = self.frames.pop().expect("a body is open");
        let named = if self.program.functions[frame.function].is_kernel { params } else { &[] };
        self.program.functions[frame.function].body = Some(Body {
            params: self.arena.alloc_slice_copy(&frame.params),
            param_type_names: self
                .arena
                .alloc_slice_fill_iter(named.iter().map(|param| self.type_name(param))),
            statements,
            local_count: frame.local_count,
            has_goto: frame.flow.has_goto(),
        });
        frame
    }

    /// The name that `CL_KERNEL_ARG_TYPE_NAME` gives.
    fn type_name(&self, param: &Param) -> &'a str {
        let base = match param.spelling {
            Ok((keyword, symbol)) => format!("{keyword}{}", self.text(symbol)),
            Err(Type::Pipe(packet, _)) => self.types.name(self.types[packet]),
            Err(Type::Scalar(Scalar::SChar)) => "char".into(),
            Err(ty) => self.types.name(ty),
        };
        self.arena.alloc_str(&(base + &"*".repeat(param.indirections)))
    }
}

impl<'a> Declarator<'a> {
    pub fn is_function(&self) -> bool {
        matches!(self.derivations.first(), Some(Derivation::Function(_)))
    }

    pub fn params(&self) -> &'a [Param] {
        match self.derivations.first() {
            Some(Derivation::Function(params)) => params,
            _ => &[],
        }
    }
}
