//! The grammar of OpenCL C, by recursive descent: a function for each rule, with the rule above it.
//!
//! The parser builds nothing itself. It hands each construct to the checker, which it must ask
//! anyway to tell a type's name from a variable's. A syntax error unwinds to the nearest statement
//! or declaration, and reading resumes after that.

mod assembly;
mod attribute;
mod builtin;
mod declaration;
mod expression;
mod specifier;
mod statement;

use crate::ast::Unroll;
use crate::check::{Checker, Name};
use crate::source::Span;
use crate::symbol::Symbol;
use crate::token::{Keyword, Pragma, PragmaKind, Punct, Token, TokenKind};
use crate::types::Align;
use crate::with_stack;

/// How deep brackets, statements and prefix operators may nest.
pub const MAX_NESTING: usize = 1024;

/// How long a chain of `else if` or `?:` may be. It is flat to its author, so it is not nesting.
pub const MAX_ALTERNATIVES: usize = 16_384;

/// A syntax error that has been reported.
struct Reported;

type Parsed<T> = Result<T, Reported>;

struct Parser<'a, 'c> {
    /// Ends with `TokenKind::End`, which is never passed.
    tokens: &'a [Token],
    position: usize,
    /// Those not yet acted on.
    pragmas: &'a [Pragma],
    nesting: usize,
    alternatives: usize,
    /// Set when it is not worth reading on, so that the errors of unwinding go unsaid.
    has_given_up: bool,
    check: &'c mut Checker<'a>,
}

/// translation-unit = { external-declaration | ";" }
pub fn parse<'a>(tokens: &'a [Token], pragmas: &'a [Pragma], check: &mut Checker<'a>) {
    let mut parser = Parser {
        tokens,
        position: 0,
        pragmas,
        nesting: 0,
        alternatives: 0,
        has_given_up: false,
        check,
    };
    while !parser.at_end() {
        parser.apply_pragmas();
        let start = parser.position;
        if !parser.eat(Punct::Semi) && parser.external_declaration().is_err() {
            parser.recover(start);
            parser.eat(Punct::RBrace);
        }
    }
    parser.apply_pragmas();
}

impl<'a> Parser<'a, '_> {
    fn token(&self) -> Token {
        self.tokens[self.position]
    }

    fn peek(&self, ahead: usize) -> Token {
        self.tokens[(self.position + ahead).min(self.tokens.len() - 1)]
    }

    fn at(&self, punct: Punct) -> bool {
        self.token().is(punct)
    }

    fn at_keyword(&self, keyword: Keyword) -> bool {
        self.token().kind == TokenKind::Keyword(keyword)
    }

    fn at_end(&self) -> bool {
        self.token().kind == TokenKind::End
    }

    fn advance(&mut self) -> Token {
        let token = self.token();
        self.position += usize::from(token.kind != TokenKind::End);
        token
    }

    fn eat(&mut self, punct: Punct) -> bool {
        let found = self.at(punct);
        self.position += usize::from(found);
        found
    }

    fn eat_keyword(&mut self, keyword: Keyword) -> bool {
        let found = self.at_keyword(keyword);
        self.position += usize::from(found);
        found
    }

    /// From `start` to the end of the last token read.
    fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.position.saturating_sub(1)].span)
    }

    fn expect(&mut self, punct: Punct) -> Parsed<()> {
        match self.eat(punct) {
            true => Ok(()),
            false => Err(self.expected(&format!("'{}'", punct.text()))),
        }
    }

    /// A missing semicolon is shown where it belongs. If a statement seems to follow, that is read.
    fn expect_semicolon(&mut self) -> Parsed<()> {
        if self.eat(Punct::Semi) {
            return Ok(());
        }
        let Reported = self.expected_at(self.tokens[self.position - 1].span, "';' after this");
        match self.token().kind {
            TokenKind::Ident if !self.peek(1).is(Punct::Semi) => Ok(()),
            TokenKind::Keyword(_) | TokenKind::Punct(Punct::RBrace) => Ok(()),
            _ => Err(Reported),
        }
    }

    fn expected(&mut self, what: &str) -> Reported {
        let at = self.position - usize::from(self.at_end() && self.position > 0);
        self.expected_at(self.tokens[at].span, what)
    }

    fn expected_at(&mut self, span: Span, what: &str) -> Reported {
        if self.has_given_up {
            return Reported;
        }
        let found = match self.token() {
            Token { kind: TokenKind::End, .. } => "the end of the source".into(),
            token => format!("'{}'", token.text(self.check.symbols)),
        };
        self.has_given_up = self.at_end();
        self.fail(span, format!("expected {what}, found {found}"))
    }

    fn fail(&mut self, span: Span, message: impl Into<String>) -> Reported {
        self.check.error(span, message);
        Reported
    }

    fn optional_name(&mut self) -> Name {
        let Token { kind, symbol, span, .. } = self.token();
        if kind != TokenKind::Ident {
            return Name { symbol: Symbol::EMPTY, span };
        }
        self.position += 1;
        Name { symbol, span }
    }

    fn name(&mut self) -> Parsed<Name> {
        match self.optional_name() {
            Name { symbol: Symbol::EMPTY, .. } => Err(self.expected("a name")),
            name => Ok(name),
        }
    }

    /// "(" inside ")"
    fn parenthesized<T>(&mut self, inside: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect(Punct::LParen)?;
        let result = self.nested(inside)?;
        self.expect(Punct::RParen)?;
        Ok(result)
    }

    /// Reads a rule that may contain itself.
    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.nesting == MAX_NESTING {
            return Err(self.exceed(format!("this is nested more than {MAX_NESTING} levels deep")));
        }
        self.nesting += 1;
        let result = with_stack(|| rule(self));
        self.nesting -= 1;
        result
    }

    /// Reads the rest of a chain of alternatives.
    fn alternative<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.alternatives == MAX_ALTERNATIVES {
            return Err(
                self.exceed(format!("this chain has more than {MAX_ALTERNATIVES} alternatives"))
            );
        }
        self.alternatives += 1;
        let result = with_stack(|| rule(self));
        self.alternatives -= 1;
        result
    }

    /// Reports that a limit is passed here, and reads no further.
    fn exceed(&mut self, message: String) -> Reported {
        self.check.error(self.token().span, message);
        self.give_up();
        Reported
    }

    fn scoped<T>(&mut self, rule: impl FnOnce(&mut Self) -> T) -> T {
        self.check.enter_scope();
        let result = rule(self);
        self.check.leave_scope();
        result
    }

    fn give_up(&mut self) {
        self.position = self.tokens.len() - 1;
        self.has_given_up = true;
    }

    /// Skips what is left of the faulty statement or declaration that began at `start`.
    fn recover(&mut self, start: usize) {
        if self.has_given_up || self.check.diagnostics.is_full() {
            return self.give_up();
        }
        let fault = std::mem::replace(&mut self.position, start);
        let (mut braces, mut parens) = (0usize, 0usize);
        let is_for = self.at_keyword(Keyword::For);
        while !(self.at_end() || (braces == 0 && self.at(Punct::RBrace))) {
            let TokenKind::Punct(punct) = self.advance().kind else { continue };
            match punct {
                Punct::LBrace => braces += 1,
                Punct::RBrace => braces -= 1,
                Punct::LParen => parens += 1,
                Punct::RParen => parens = parens.saturating_sub(1),
                _ => {}
            }
            let ends = match punct {
                Punct::Semi => !is_for || parens == 0,
                Punct::RBrace => !matches!(
                    self.token().kind,
                    TokenKind::Punct(Punct::Semi | Punct::Comma | Punct::RParen)
                ),
                _ => false,
            };
            if ends && braces == 0 && self.position > fault && !self.at_keyword(Keyword::Else) {
                return;
            }
        }
    }

    /// Acts on the pragmas up to here, and returns a request to unroll what comes next.
    fn apply_pragmas(&mut self) -> Option<Unroll> {
        let mut unroll = None;
        while let [pragma, rest @ ..] = self.pragmas
            && pragma.before <= self.position
        {
            match pragma.kind {
                PragmaKind::Unroll(count) if pragma.before == self.position => {
                    unroll = Some(Unroll(count))
                }
                PragmaKind::FpContract(contracts) => self.check.contracts = contracts,
                PragmaKind::Pack(bytes) => {
                    self.check.max_member_align = bytes.map(|bytes| Align::of(bytes.into()))
                }
                PragmaKind::Warnings(policy) => self.check.diagnostics.policy = policy,
                PragmaKind::Overloadable(all) => self.check.all_overloadable = all,
                PragmaKind::Weak(name) => self.check.weak_names.push(name),
                PragmaKind::Unroll(_) | PragmaKind::ExactOrder => {}
            }
            self.pragmas = rest;
        }
        unroll
    }
}
