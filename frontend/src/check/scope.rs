//! What each name means at the current point.
//!
//! A table indexed by symbol holds the innermost meaning, and leaving a scope undoes its entries.
//! Built-in names lie in a scope around the file's, and are only entered when first looked up.

use super::{Checker, Name, TagKind, intrinsic};
use crate::ast::{GlobalId, Local};
use crate::builtins::{self, Family};
use crate::diagnostics::nearest;
use crate::source::Span;
use crate::symbol::Symbol;
use crate::types::{QualType, Type};

const FILE_DEPTH: usize = 1;

#[derive(Clone, Copy)]
pub(super) enum Meaning<'a> {
    Undeclared,
    /// Reported as undeclared or wrongly declared.
    Poisoned,
    Typedef(QualType),
    Enumerator(u128, Type),
    Local(&'a Local<'a>),
    Global(GlobalId),
    /// The checker keeps the functions of each name.
    Function,
    Builtin(Family),
    Intrinsic(intrinsic::Special),
}

#[derive(Clone, Copy)]
pub(super) struct Tag {
    pub kind: TagKind,
    pub ty: QualType,
    /// Whether it is an enum whose type is known and whose enumerators are still to come.
    pub is_forward: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Entry<T> {
    pub meaning: T,
    pub span: Span,
    symbol: Symbol,
    depth: usize,
    /// One more than the index of the entry that this hides.
    hidden: u32,
}

/// One of C's name spaces.
pub(super) struct NameSpace<T> {
    /// For each symbol, one more than the index of its innermost entry.
    innermost: Vec<u32>,
    entries: Vec<Entry<T>>,
}

impl<T: Copy> NameSpace<T> {
    fn new(symbols: usize) -> Self {
        NameSpace { innermost: vec![0; symbols], entries: Vec::new() }
    }

    pub fn get(&self, symbol: Symbol) -> Option<&Entry<T>> {
        self.entries.get((self.innermost[symbol.index()] as usize).wrapping_sub(1))
    }

    pub fn get_at(&self, symbol: Symbol, depth: usize) -> Option<Entry<T>> {
        self.get(symbol).filter(|entry| entry.depth == depth).copied()
    }

    pub fn insert(&mut self, Name { symbol, span }: Name, meaning: T, depth: usize) {
        let slot = &mut self.innermost[symbol.index()];
        self.entries.push(Entry { meaning, span, symbol, depth, hidden: *slot });
        *slot = self.entries.len() as u32;
    }

    fn leave(&mut self, depth: usize) {
        while let Some(entry) = self.entries.pop_if(|entry| entry.depth == depth) {
            self.innermost[entry.symbol.index()] = entry.hidden;
        }
    }
}

pub(super) struct Scopes<'a> {
    pub depth: usize,
    pub names: NameSpace<Meaning<'a>>,
    pub tags: NameSpace<Tag>,
    /// For each symbol, one more than its index in `predeclared`.
    looked_up: Vec<u32>,
    predeclared: Vec<Meaning<'a>>,
}

impl Scopes<'_> {
    pub fn new(symbols: usize) -> Self {
        Scopes {
            depth: FILE_DEPTH,
            names: NameSpace::new(symbols),
            tags: NameSpace::new(symbols),
            looked_up: vec![0; symbols],
            predeclared: Vec::new(),
        }
    }
}

impl<'a> Checker<'a> {
    pub fn enter_scope(&mut self) {
        self.scopes.depth += 1;
    }

    pub fn leave_scope(&mut self) {
        self.scopes.names.leave(self.scopes.depth);
        self.scopes.tags.leave(self.scopes.depth);
        self.scopes.depth -= 1;
    }

    pub fn at_file_scope(&self) -> bool {
        self.scopes.depth == FILE_DEPTH
    }

    pub(super) fn meaning(&mut self, symbol: Symbol) -> Meaning<'a> {
        match self.scopes.names.get(symbol) {
            Some(entry) => entry.meaning,
            None => self.predeclared_meaning(symbol),
        }
    }

    /// What `symbol` would mean if the program had not declared it.
    pub(super) fn predeclared_meaning(&mut self, symbol: Symbol) -> Meaning<'a> {
        if self.scopes.looked_up[symbol.index()] == 0 {
            self.scopes.predeclared.push(self.predeclared(self.text(symbol)));
            self.scopes.looked_up[symbol.index()] = self.scopes.predeclared.len() as u32;
        }
        self.scopes.predeclared[self.scopes.looked_up[symbol.index()] as usize - 1]
    }

    pub fn typedef(&mut self, symbol: Symbol) -> Option<QualType> {
        if let Meaning::Typedef(ty) = self.meaning(symbol) { Some(ty) } else { None }
    }

    pub fn is_undeclared(&mut self, symbol: Symbol) -> bool {
        matches!(self.meaning(symbol), Meaning::Undeclared)
    }

    /// Gives `name` a meaning in the current scope, where it may only have had the same one.
    pub(super) fn bind(&mut self, name: Name, meaning: Meaning<'a>) {
        if name.symbol == Symbol::EMPTY {
            return;
        }
        if let Some(earlier) = self.scopes.names.get_at(name.symbol, self.scopes.depth) {
            let agrees = match (earlier.meaning, meaning) {
                (Meaning::Typedef(a), Meaning::Typedef(b)) => a == b,
                (Meaning::Global(a), Meaning::Global(b)) => a == b,
                (Meaning::Function, Meaning::Function) | (Meaning::Poisoned, _) => true,
                _ => false,
            };
            if !agrees {
                self.report_redefinition(name, earlier.span);
            }
        }
        self.scopes.names.insert(name, meaning, self.scopes.depth);
    }

    pub(super) fn report_redefinition(&mut self, name: Name, earlier: Span) {
        let message = format!("redefinition of '{}'", self.text(name.symbol));
        self.error(name.span, message).label(earlier, "first defined here");
    }

    /// Reports a name that means nothing, once in each scope.
    pub(super) fn report_undeclared(&mut self, name: Name, is_called: bool) {
        if self.diagnostics.is_full() {
            return;
        }
        let text = self.text(name.symbol);
        let declared = self.scopes.names.entries.iter().filter(|entry| match entry.meaning {
            Meaning::Function => is_called,
            Meaning::Local(_) | Meaning::Global(_) | Meaning::Enumerator(..) => !is_called,
            _ => false,
        });
        let declared = declared.map(|entry| self.text(entry.symbol));
        let builtins = builtins::names().filter(|_| is_called).map(|name| -> &str { name });
        let near = nearest(text, declared.chain(builtins));
        let message = match is_called {
            true => format!("call to undeclared function '{text}'"),
            false => format!("use of undeclared identifier '{text}'"),
        };
        self.report_unknown(name.span, message, near);
        self.bind(name, Meaning::Poisoned);
    }

    pub fn report_unknown_type(&mut self, name: Name) {
        if self.diagnostics.is_full() {
            return;
        }
        let text = self.text(name.symbol);
        let message = format!("unknown type name '{text}'");
        if let Some(tag) = self.scopes.tags.get(name.symbol) {
            let help = format!("write '{} {text}'", tag.meaning.kind.keyword());
            self.error(name.span, message).help(help);
            return;
        }
        let predeclared = super::predeclared::type_names();
        let typedefs = (self.scopes.names.entries.iter())
            .filter(|entry| matches!(entry.meaning, Meaning::Typedef(_)))
            .map(|entry| self.text(entry.symbol));
        let near = nearest(text, typedefs.chain(predeclared.iter().map(String::as_str)));
        self.report_unknown(name.span, message, near);
    }

    pub(super) fn report_unknown(&mut self, span: Span, message: String, near: Option<&str>) {
        let diagnostic = self.error(span, message);
        if let Some(near) = near {
            diagnostic.help(format!("did you mean '{near}'?"));
        }
    }
}
