//! Declarations of variables: where each one lives, and what it may start as.

use std::cell::Cell;

use super::scope::Meaning;
use super::{Checker, Declarator, Init, Name, Specifiers, Storage};
use crate::ast::{Expr, Global, GlobalId, Initializer, Kind, Local, Part, Stmt};
use crate::source::Span;
use crate::symbol::Symbol;
use crate::types::{QualType, Space, Type};

const GLOBAL_VARIABLES: &str = "__opencl_c_program_scope_global_variables";

/// What a declarator declared. Its name is in scope before its initialiser is read.
#[derive(Clone, Copy)]
pub enum Declared<'a> {
    Local(&'a Local<'a>),
    Global(GlobalId, Name),
    /// A typedef or a function.
    Other(Span),
}

impl<'a> Checker<'a> {
    pub fn declare(
        &mut self,
        specifiers: &Specifiers,
        declarator: &Declarator<'a>,
        is_initialized: bool,
    ) -> Declared<'a> {
        let name = declarator.name;
        let mut ty = self.declared_type(specifiers, declarator);
        if specifiers.storage == Some(Storage::Typedef) {
            self.declare_typedef(declarator, ty);
            return Declared::Other(name.span);
        }
        if let Type::Function(signature) = ty.ty {
            self.declare_function(specifiers, declarator, signature);
            return Declared::Other(name.span);
        }
        if specifiers.is_kernel {
            self.error(name.span, "only a function can be a kernel");
        }
        let attributes = &declarator.attributes;
        if attributes.function.alias.or(attributes.function.label).is_some() {
            self.error(name.span, "only a function can be an alias or have an assembler name");
        }
        if let Some(align) = declarator.attributes.aligned {
            ty.quals.align = Some(align);
        }
        let is_static = self.frames.is_empty() || specifiers.storage.is_some();
        let is_definition = is_initialized || specifiers.storage != Some(Storage::Extern);
        let space = match is_static {
            true => self.static_space(ty, name.span),
            false => self.automatic_space(ty, name.span),
        };
        ty.quals.space = Some(space);
        if is_definition && !self.is_definable(ty, name, is_initialized) {
            ty.ty = Type::Error;
        }
        if space == Space::Private {
            let local = self.new_local(name, ty);
            self.bind(name, Meaning::Local(local));
            return Declared::Local(local);
        }
        let id = self.declare_global(name, ty, specifiers.storage);
        let global = &mut self.program.globals[id];
        global.is_defined |= is_definition;
        global.is_external &= !attributes.is_internal;
        global.is_weak |= attributes.is_weak;
        self.bind(name, Meaning::Global(id));
        Declared::Global(id, name)
    }

    /// Declares and initialises a variable of `__auto_type`, and perhaps a pointer to that.
    pub fn declare_deduced(
        &mut self,
        specifiers: &Specifiers,
        declarator: &Declarator<'a>,
        init: Option<Expr<'a>>,
    ) -> Option<Stmt<'a>> {
        let value = match init {
            Some(init) => self.rvalue(init),
            None => self.reject(declarator.name.span, "'__auto_type' needs an initialiser"),
        };
        let mut ty = QualType::from(value.ty);
        for _ in &declarator.derivations {
            ty = self.types.pointee(ty.ty).unwrap_or(ty);
        }
        let ty = self.qualified(ty, specifiers.ty.quals, None, false, specifiers.span);
        let declared = self.declare(&Specifiers { ty, ..*specifiers }, declarator, true);
        self.initialize(declared, Some(Init::Expr(value)))
    }

    /// Appends to `statements` one that evaluates `expr`, and returns an expression that gives
    /// that value as often as it is used.
    pub(super) fn keep(&mut self, expr: Expr<'a>, statements: &mut Vec<Stmt<'a>>) -> Expr<'a> {
        let value = self.rvalue(expr);
        if value.is_constant() || value.is_error() {
            return value;
        }
        if !self.in_function() {
            // Out here it is never evaluated. Its uses must only not share a tree that is walked.
            return self.after(&[Stmt::EMPTY], value);
        }
        if value.ty == Type::Void {
            return self.reject_type(value, "expected a value, found");
        }
        let ty = value.ty.in_space(Space::Private);
        let kept = self.new_local(Name { symbol: Symbol::EMPTY, span: value.span }, ty);
        statements.push(Stmt::Declare(kept, Some(self.arena.alloc([Part { offset: 0, value }]))));
        self.value(Kind::Load(self.place(Kind::Local(kept), ty, value.span)), value.ty, value.span)
    }

    /// `({ statements; result; })`.
    pub(super) fn after(&self, statements: &[Stmt<'a>], result: Expr<'a>) -> Expr<'a> {
        if statements.is_empty() || result.is_error() {
            return result;
        }
        let block = Stmt::Block(self.arena.alloc_slice_copy(statements));
        self.value(
            Kind::Statements(self.arena.alloc((block, Some(result)))),
            result.ty,
            result.span,
        )
    }

    fn static_space(&mut self, ty: QualType, span: Span) -> Space {
        let has_global_variables = self.options.has_feature(GLOBAL_VARIABLES);
        match ty.quals.space {
            Some(Space::Constant) => {}
            None if matches!(ty.ty, Type::Sampler | Type::Error) => {}
            None | Some(Space::Global) if has_global_variables => return Space::Global,
            _ => {
                let spaces = if has_global_variables { "global or constant" } else { "constant" };
                let what =
                    if self.frames.is_empty() { "program-scope" } else { "static or extern" };
                self.error(span, format!("a {what} variable must be in {spaces} memory"))
                    .help("declare it 'constant'");
                return Space::Global;
            }
        }
        Space::Constant
    }

    fn automatic_space(&mut self, ty: QualType, span: Span) -> Space {
        match ty.space() {
            Space::Local if !self.at_kernel_scope() => {
                self.error(span, "a local variable must be in the outermost block of a kernel");
            }
            Space::Constant if !self.at_kernel_scope() => {
                self.unportable(span, "constant variable outside the outermost block of a kernel");
            }
            space @ (Space::Global | Space::Generic) => {
                self.error(span, format!("a variable in a function cannot be in {space} memory"))
                    .help("an address space before a '*' says where a pointer points");
                return Space::Private;
            }
            _ => {}
        }
        ty.space()
    }

    fn is_definable(&mut self, ty: QualType, name: Name, is_initialized: bool) -> bool {
        let (inner, space) = (self.types.innermost(ty.ty), ty.space());
        let problem = match ty.ty {
            Type::Error => return false,
            Type::Image(..) | Type::Pipe(..) => "can only be a parameter",
            Type::Block(_) if !is_initialized => "must be initialised",
            _ if space == Space::Constant && !is_initialized => "must be initialised",
            _ if space == Space::Local && is_initialized => "cannot be initialised",
            _ if inner == Type::Event && space != Space::Private => "must be in private memory",
            Type::Sampler if matches!(space, Space::Global | Space::Local) => {
                "must be in private or constant memory"
            }
            Type::Array(_) if is_initialized => return true,
            _ if !self.types.is_complete(ty.ty) => "has an incomplete type",
            _ => return true,
        };
        let mut shown = ty;
        shown.quals.space = shown.quals.space.filter(|&space| space != Space::Private);
        let (text, shown) = (self.text(name.symbol), self.types.name(shown));
        self.error(name.span, format!("variable '{text}' of type '{shown}' {problem}"));
        false
    }

    pub(super) fn new_local(&mut self, name: Name, ty: QualType) -> &'a Local<'a> {
        self.require_type(ty.ty, name.span);
        let arena = self.arena;
        let frame = self.frame();
        frame.local_count += 1;
        arena.alloc(Local {
            name: name.symbol,
            span: name.span,
            ty: Cell::new(ty),
            function: frame.function,
            index: frame.local_count - 1,
            in_switch: frame.flow.in_switch(),
            other_uses: Cell::new(0),
            is_addressed: Cell::new(false),
            fixed: Cell::new(None),
        })
    }

    fn declare_global(&mut self, name: Name, ty: QualType, storage: Option<Storage>) -> GlobalId {
        let has_linkage = self.frames.is_empty() || storage == Some(Storage::Extern);
        if let Some(&id) = self.globals.get(&name.symbol).filter(|_| has_linkage) {
            let Global { ty: earlier, span, .. } = self.program.globals[id];
            if earlier.space() != ty.space() || !self.types.are_compatible(earlier.ty, ty.ty) {
                self.report_conflict(name, ty, span, earlier);
            } else if !self.types.is_complete(earlier.ty) {
                self.program.globals[id].ty = ty;
            }
            return id;
        }
        let id = self.program.globals.push(Global {
            name: name.symbol,
            span: name.span,
            ty,
            is_external: has_linkage && storage != Some(Storage::Static),
            // Every unit that includes a header has its own copy of a sampler there.
            is_weak: ty.ty == Type::Sampler,
            is_defined: false,
            init: None,
        });
        if has_linkage {
            self.globals.insert(name.symbol, id);
        }
        id
    }

    pub(super) fn report_conflict(
        &mut self,
        name: Name,
        ty: QualType,
        span: Span,
        earlier: QualType,
    ) {
        let (text, ty) = (self.text(name.symbol), self.types.name(ty));
        let earlier = format!("declared as '{}' here", self.types.name(earlier));
        self.error(name.span, format!("conflicting type '{ty}' for '{text}'")).label(span, earlier);
    }

    /// Completes a declaration, and returns what it does when control reaches it.
    pub fn initialize(
        &mut self,
        declared: Declared<'a>,
        init: Option<Init<'a>>,
    ) -> Option<Stmt<'a>> {
        match (declared, init) {
            (Declared::Local(local), None) => return Some(Stmt::Declare(local, None)),
            (Declared::Local(local), Some(init)) => {
                let (ty, parts) = self.initializer(local.ty.get(), init);
                local.ty.set(ty);
                local.fixed.set(Some(parts).filter(|_| ty.quals.is_const));
                return Some(Stmt::Declare(local, Some(parts)));
            }
            (Declared::Global(id, name), Some(init)) => {
                let Global { ty, span, init: earlier, .. } = self.program.globals[id];
                if earlier.is_some() {
                    self.report_redefinition(name, span);
                }
                let (ty, parts) = self.initializer(ty, init);
                let parts = self.static_initializer(parts);
                let global = &mut self.program.globals[id];
                (global.ty, global.init) = (ty, Some(parts));
            }
            (Declared::Other(span), Some(_)) => {
                self.error(span, "only a variable can be initialised");
            }
            (_, None) => {}
        }
        None
    }

    /// `(ty){ init }`.
    pub fn compound_literal(&mut self, mut ty: QualType, init: Init<'a>, span: Span) -> Expr<'a> {
        if !matches!(ty.ty, Type::Array(_)) && !self.is_storable(ty.ty) {
            return self
                .reject(span, format!("a literal cannot have type '{}'", self.types.name(ty)));
        }
        let space = match ty.quals.space {
            Some(Space::Constant) => Space::Constant,
            _ if !self.frames.is_empty() => Space::Private,
            _ if self.options.has_feature(GLOBAL_VARIABLES) => Space::Global,
            _ => Space::Constant,
        };
        ty.quals.space = Some(space);
        let (ty, parts) = self.initializer(ty, init);
        if space == Space::Private {
            return self.place(Kind::Temporary(parts), ty, span);
        }
        let parts = self.static_initializer(parts);
        let id = self.literal_global(ty, parts, span);
        self.place(Kind::Global(id), ty, span)
    }

    pub(super) fn literal_global(
        &mut self,
        ty: QualType,
        init: Initializer<'a>,
        span: Span,
    ) -> GlobalId {
        let (name, init) = (Symbol::EMPTY, Some(init));
        self.program.globals.push(Global {
            name,
            span,
            ty,
            is_external: false,
            is_weak: false,
            is_defined: true,
            init,
        })
    }
}
