//! Macro definitions: `#define`, `#undef`, and the table that they change.

use std::rc::Rc;
use std::slice;

use rustc_hash::FxHashMap;

use super::predefined::{self, Dynamic};
use super::{Preprocessor, Result};
use crate::source::Span;
use crate::symbol::Symbol;
use crate::token::{Punct, Token, TokenKind};
use crate::warning::Warning;

const OPTIONAL: &str = "__VA_OPT__";

#[derive(Clone, Default)]
pub(super) struct Slot {
    meaning: Meaning,
    /// Whether the macro's own expansion is being rescanned.
    pub busy: bool,
}

#[derive(Clone, Default)]
pub(super) enum Meaning {
    /// Not yet looked up among the predefined macros.
    #[default]
    Unknown,
    None,
    Macro(Rc<Macro>),
    Dynamic(Dynamic),
}

pub(super) struct Macro {
    pub name: Span,
    /// None for an object-like macro.
    pub parameters: Option<Parameters>,
    pub body: Vec<Piece>,
    pub body_span: Span,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Parameters {
    /// Counts the variadic one.
    pub count: usize,
    pub variadic: bool,
}

/// One element of a macro's body.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub token: Token,
    pub role: Role,
    /// Whether `##` joins it to the piece before.
    pub pasted: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Literal,
    /// An argument, after its own macros are expanded.
    Expanded(u32),
    /// An argument as written, since it stands beside `##`.
    Verbatim(u32),
    Stringified(u32),
    /// `__VA_OPT__`, whose contents are the next so many pieces.
    Optional {
        length: u32,
        is_stringified: bool,
    },
}

impl Macro {
    fn means_the_same(&self, other: &Macro) -> bool {
        let essence = |(index, piece): (usize, &Piece)| {
            let Token { kind, symbol, spaced, .. } = piece.token;
            (kind, symbol, spaced && index > 0, piece.role, piece.pasted)
        };
        let (ours, theirs) = (self.body.iter().enumerate(), other.body.iter().enumerate());
        self.parameters == other.parameters && ours.map(essence).eq(theirs.map(essence))
    }
}

/// The position of each parameter, by name.
type ParameterNames = FxHashMap<Symbol, u32>;

impl Preprocessor<'_, '_> {
    #[inline(always)]
    pub(super) fn meaning(&mut self, name: Symbol) -> Result<&Meaning> {
        if let None | Some(Slot { meaning: Meaning::Unknown, .. }) = self.macros.get(name.index()) {
            self.look_up_predefined(name)?;
        }
        Ok(&self.macros[name.index()].meaning)
    }

    pub(super) fn is_defined(&mut self, name: Symbol) -> Result<bool> {
        Ok(!matches!(self.meaning(name)?, Meaning::None))
    }

    pub(super) fn set_meaning(&mut self, name: Symbol, meaning: Meaning) {
        self.macros.resize(self.symbols.count(), Slot::default());
        self.macros[name.index()].meaning = meaning;
    }

    #[cold]
    fn look_up_predefined(&mut self, name: Symbol) -> Result {
        let text = self.symbols.text(name);
        let meaning = if let Some(dynamic) = Dynamic::named(text) {
            Meaning::Dynamic(dynamic)
        } else if let Some(definition) = predefined::definition(text, self.options) {
            let line = self.tokenize("<built-in>", definition)?;
            Meaning::Macro(self.parse_macro(line[0], &line[1..])?.into())
        } else {
            Meaning::None
        };
        self.set_meaning(name, meaning);
        Ok(())
    }

    /// The name that `line` begins with.
    pub(super) fn macro_name(&mut self, directive: Span, line: &[Token]) -> Result<Token> {
        match line.first() {
            Some(&name) if name.kind == TokenKind::Ident && self.text(name) != "defined" => {
                Ok(name)
            }
            Some(&other) => {
                self.abort(other.span, format!("'{}' cannot name a macro", self.text(other)))
            }
            None => self.abort(directive, "expected the name of a macro"),
        }
    }

    pub(super) fn undefine(&mut self, directive: Span, line: &[Token]) -> Result {
        let name = self.macro_name(directive, line)?;
        self.set_meaning(name.symbol, Meaning::None);
        Ok(())
    }

    pub(super) fn define(&mut self, directive: Span, line: &[Token]) -> Result {
        let name = self.macro_name(directive, line)?;
        let definition = self.parse_macro(name, &line[1..])?;
        if let Meaning::Macro(previous) = self.meaning(name.symbol)?
            && !previous.means_the_same(&definition)
        {
            let previous = previous.name;
            let message = format!("macro '{}' is redefined", self.text(name));
            self.diagnostics
                .warning(Warning::MacroRedefined, name.span, message)
                .label(previous, "it was defined here");
        }
        self.set_meaning(name.symbol, Meaning::Macro(definition.into()));
        Ok(())
    }

    fn parse_macro(&mut self, name: Token, mut rest: &[Token]) -> Result<Macro> {
        let mut names = ParameterNames::default();
        let mut parameters = None;
        if let [open, list @ ..] = rest
            && open.is(Punct::LParen)
            && !open.spaced
        {
            let Some(close) = list.iter().position(|token| token.is(Punct::RParen)) else {
                return self.abort(open.span, "missing ')' after the macro's parameters");
            };
            parameters = Some(self.parse_parameters(open.span, &list[..close], &mut names)?);
            rest = &list[close + 1..];
        }
        let body = self.parse_body(rest, parameters, &names)?;
        let ends = rest.first().zip(rest.last());
        let body_span = ends.map_or(Span::NONE, |(first, last)| first.span.to(last.span));
        Ok(Macro { name: name.span, parameters, body, body_span })
    }

    fn parse_parameters(
        &mut self,
        open: Span,
        list: &[Token],
        names: &mut ParameterNames,
    ) -> Result<Parameters> {
        let mut variadic = false;
        for parameter in list.split(|token| token.is(Punct::Comma)).filter(|_| !list.is_empty()) {
            let span = parameter.first().map_or(open, |first| first.span);
            let name = match parameter {
                _ if variadic => return self.abort(span, "no parameter may follow '...'"),
                [name] if name.kind == TokenKind::Ident => name.symbol,
                [dots] if dots.is(Punct::Ellipsis) => self.symbols.intern("__VA_ARGS__"),
                [name, dots] if name.kind == TokenKind::Ident && dots.is(Punct::Ellipsis) => {
                    name.symbol
                }
                _ => return self.abort(span, "expected the name of a macro parameter"),
            };
            variadic = parameter.iter().any(|token| token.is(Punct::Ellipsis));
            if names.insert(name, names.len() as u32).is_some() {
                let name = self.symbols.text(name);
                return self.abort(span, format!("the macro has two parameters named '{name}'"));
            }
        }
        Ok(Parameters { count: names.len(), variadic })
    }

    fn parse_body(
        &mut self,
        tokens: &[Token],
        parameters: Option<Parameters>,
        names: &ParameterNames,
    ) -> Result<Vec<Piece>> {
        let mut body: Vec<Piece> = Vec::with_capacity(tokens.len());
        let mut tokens = tokens.iter();
        // Where the latest piece is, not counting those inside a `__VA_OPT__`.
        let (mut pasted, mut latest) = (false, 0);
        while let Some(&token) = tokens.next() {
            if token.is(Punct::HashHash) {
                let Some(left) = body.get_mut(latest).filter(|_| tokens.len() > 0) else {
                    return self.abort(token.span, "'##' cannot begin or end a macro");
                };
                if let Role::Expanded(index) = left.role {
                    left.role = Role::Verbatim(index);
                }
                pasted = true;
                continue;
            }
            let is_stringified = parameters.is_some() && token.is(Punct::Hash);
            let operand = if is_stringified { *tokens.next().unwrap_or(&token) } else { token };
            let mut contents = Vec::new();
            let role = match names.get(&operand.symbol) {
                Some(&index) if is_stringified => Role::Stringified(index),
                Some(&index) if pasted => Role::Verbatim(index),
                Some(&index) => Role::Expanded(index),
                None if parameters.is_some_and(|list| list.variadic)
                    && self.text(operand) == OPTIONAL =>
                {
                    let inside = self.optional_contents(operand.span, &mut tokens)?;
                    contents = self.parse_body(inside, parameters, names)?;
                    Role::Optional { length: contents.len() as u32, is_stringified }
                }
                None if is_stringified => {
                    return self.abort(token.span, "expected a parameter after '#'");
                }
                None => Role::Literal,
            };
            latest = body.len();
            body.push(Piece { token, role, pasted: std::mem::take(&mut pasted) });
            body.extend(contents);
        }
        Ok(body)
    }

    /// Takes the parentheses that follow a `__VA_OPT__`, and returns what is in them.
    fn optional_contents<'t>(
        &mut self,
        operator: Span,
        tokens: &mut slice::Iter<'t, Token>,
    ) -> Result<&'t [Token]> {
        let (rest, mut depth) = (tokens.as_slice(), 0);
        let close = tokens.position(|token| {
            depth += i32::from(token.is(Punct::LParen)) - i32::from(token.is(Punct::RParen));
            depth <= 0
        });
        match close.and_then(|close| rest.get(1..close)) {
            Some(inside) if inside.iter().all(|&token| self.text(token) != OPTIONAL) => Ok(inside),
            _ => self.abort(operator, "expected '__VA_OPT__(tokens)', without another inside"),
        }
    }
}
