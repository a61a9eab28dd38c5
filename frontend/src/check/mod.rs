//! The rules of the language: names, types and constant values.
//!
//! The parser calls the [`Checker`] for each construct as soon as it has read it, and gets back a
//! piece of the checked tree. The checker never looks at a token. It never fails either: it
//! reports, returns something of type [`Type::Error`], and says no more about that.

mod assembly;
mod block;
mod call;
mod convert;
mod declarator;
mod fold;
mod function;
mod gnu;
mod initializer;
mod intrinsic;
mod literal;
mod operator;
mod place;
mod portability;
mod predeclared;
mod scope;
mod statement;
mod switch;
mod tag;
mod variable;
mod vector;
mod wide;

use bumpalo::Bump;
use rustc_hash::FxHashMap;

pub use assembly::{Assembly, Operand};
pub use call::Callee;
pub use declarator::{Attributes, Declarator, Derivation, Name, Param, Specifiers, Storage};
pub use initializer::{Designator, Init, InitItem};
pub use tag::{Enumeration, Member, TagKind};

use crate::ast::{Expr, FunctionId, GlobalId, Kind, Node, Program};
use crate::diagnostics::{Diagnostic, Diagnostics};
use crate::options::Options;
use crate::source::{SourceMap, Span};
use crate::symbol::{Interner, Symbol};
use crate::types::{Align, QualType, Qualifiers, RecordId, SignatureId, Type, Types};
use crate::warning::Warning;

/// How many values and cases a program may imply, through ranges and copies of constants.
const MAX_IMPLIED: u64 = 1 << 20;

pub struct Checker<'a> {
    pub arena: &'a Bump,
    pub symbols: &'a Interner,
    pub diagnostics: &'a mut Diagnostics,
    pub types: Types,
    /// Whether `a * b + c` may fuse.
    pub contracts: bool,
    /// What `#pragma pack` allows.
    pub max_member_align: Option<Align>,
    /// Whether `#pragma clang attribute` makes functions overloadable.
    pub all_overloadable: bool,
    /// What `#pragma weak` has named, before or after its declaration.
    pub weak_names: Vec<Symbol>,
    sources: &'a SourceMap<'a>,
    options: &'a Options,
    has_generic_space: bool,
    program: Program<'a>,
    scopes: scope::Scopes<'a>,
    /// The function being defined, and then the block literals open within it.
    frames: Vec<function::Frame<'a>>,
    /// What has linkage, in scope or not. Of overloads, the latest.
    functions: FxHashMap<Symbol, FunctionId>,
    globals: FxHashMap<Symbol, GlobalId>,
    strings: FxHashMap<&'a [u8], GlobalId>,
    /// For the record of each block literal, its body and its declared signature.
    closures: FxHashMap<RecordId, (FunctionId, SignatureId)>,
    /// How many values and cases were made that the source does not spell out.
    implied: u64,
    /// What the device lacks and the program has been told about.
    missed: Vec<&'static str>,
}

impl<'a> Checker<'a> {
    pub fn new(
        arena: &'a Bump,
        symbols: &'a Interner,
        sources: &'a SourceMap<'a>,
        options: &'a Options,
        diagnostics: &'a mut Diagnostics,
    ) -> Self {
        Checker {
            arena,
            symbols,
            diagnostics,
            types: Types::default(),
            contracts: true,
            max_member_align: None,
            all_overloadable: false,
            weak_names: Vec::new(),
            sources,
            options,
            has_generic_space: options.has_generic_address_space(),
            program: Program::default(),
            scopes: scope::Scopes::new(symbols.count()),
            frames: Vec::new(),
            functions: FxHashMap::default(),
            globals: FxHashMap::default(),
            strings: FxHashMap::default(),
            closures: FxHashMap::default(),
            implied: 0,
            missed: Vec::new(),
        }
    }

    pub fn finish(mut self) -> (Program<'a>, Types, &'a mut Diagnostics) {
        for name in &self.weak_names {
            if let Some(&id) = self.functions.get(name) {
                self.program.functions[id].is_weak = true;
            } else if let Some(&id) = self.globals.get(name) {
                self.program.globals[id].is_weak = true;
            }
        }
        (self.program, self.types, self.diagnostics)
    }

    pub fn error(&mut self, span: Span, message: impl Into<String>) -> &mut Diagnostic {
        self.diagnostics.error(span, message)
    }

    pub fn warning(
        &mut self,
        kind: Warning,
        span: Span,
        message: impl Into<String>,
    ) -> &mut Diagnostic {
        self.diagnostics.warning(kind, span, message)
    }

    /// Reports an error, and returns an expression to carry on with.
    pub fn reject(&mut self, span: Span, message: impl Into<String>) -> Expr<'a> {
        self.error(span, message);
        self.poison(span)
    }

    /// Rejects `expr` for its type, which ends the message, unless that was reported before.
    fn reject_type(&mut self, expr: Expr<'a>, message: &str) -> Expr<'a> {
        if expr.is_error() {
            return expr;
        }
        self.reject(expr.span, format!("{message} '{}'", self.types.name(expr.ty)))
    }

    /// Reports the use of `what`, unless the language version has `feature`.
    pub fn require_feature(&mut self, span: Span, what: &str, feature: &str) {
        if self.options.device.lacks(feature) {
            self.error(span, format!("the device has no {what}, since it lacks {feature}"));
        } else if !self.options.has_feature(feature) {
            let message = format!("OpenCL C {} has no {what}", self.options.version);
            self.error(span, message).help(format!("build with a -cl-std that has {feature}"));
        }
    }

    /// Whether `count` more values or cases may be implied; if not, says so.
    fn may_imply(&mut self, count: u64, span: Span) -> bool {
        self.implied = self.implied.saturating_add(count);
        if self.implied > MAX_IMPLIED {
            self.error(
                span,
                format!("ranges and copied constants make more than {MAX_IMPLIED} values"),
            );
        }
        self.implied <= MAX_IMPLIED
    }

    fn poison(&self, span: Span) -> Expr<'a> {
        self.value(Kind::Error, Type::Error, span)
    }

    fn value(&self, kind: Kind<'a>, ty: Type, span: Span) -> Expr<'a> {
        self.arena.alloc(Node { kind, ty, quals: Qualifiers::default(), span })
    }

    /// A place, if `ty` names an address space.
    fn place(&self, kind: Kind<'a>, QualType { ty, quals }: QualType, span: Span) -> Expr<'a> {
        self.arena.alloc(Node { kind, ty, quals, span })
    }

    fn text(&self, symbol: Symbol) -> &'a str {
        self.symbols.text(symbol)
    }
}
