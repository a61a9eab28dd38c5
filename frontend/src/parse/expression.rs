//! Expressions.

use smallvec::SmallVec;

use super::{Parsed, Parser};
use crate::ast::{BinaryOp, Expr, UnaryOp};
use crate::check::{Callee, Name};
use crate::gnu::{self, Builtin};
use crate::literal;
use crate::source::Span;
use crate::symbol::Symbol;
use crate::token::{Keyword, Punct, Token, TokenKind};
use crate::types::{QualType, Type};

/// Operators up to this precedence are `||` and `&&`.
const LOGICAL: u8 = 2;

/// A binary operator and how tightly it binds.
fn binary_operator(token: Token) -> Option<(BinaryOp, u8)> {
    let TokenKind::Punct(punct) = token.kind else { return None };
    Some(match punct {
        Punct::PipePipe => (BinaryOp::Or, 1),
        Punct::AmpAmp => (BinaryOp::And, LOGICAL),
        Punct::Pipe => (BinaryOp::Or, 3),
        Punct::Caret => (BinaryOp::Xor, 4),
        Punct::Amp => (BinaryOp::And, 5),
        Punct::EqEq => (BinaryOp::Eq, 6),
        Punct::Ne => (BinaryOp::Ne, 6),
        Punct::Lt => (BinaryOp::Lt, 7),
        Punct::Le => (BinaryOp::Le, 7),
        Punct::Gt => (BinaryOp::Gt, 7),
        Punct::Ge => (BinaryOp::Ge, 7),
        Punct::Shl => (BinaryOp::Shl, 8),
        Punct::Shr => (BinaryOp::Shr, 8),
        Punct::Plus => (BinaryOp::Add, 9),
        Punct::Minus => (BinaryOp::Sub, 9),
        Punct::Star => (BinaryOp::Mul, 10),
        Punct::Slash => (BinaryOp::Div, 10),
        Punct::Percent => (BinaryOp::Rem, 10),
        _ => return None,
    })
}

/// For an assignment operator, the operation that it applies first, if any.
fn assignment_operator(token: Token) -> Option<Option<BinaryOp>> {
    let TokenKind::Punct(punct) = token.kind else { return None };
    Some(Some(match punct {
        Punct::Eq => return Some(None),
        Punct::PlusEq => BinaryOp::Add,
        Punct::MinusEq => BinaryOp::Sub,
        Punct::StarEq => BinaryOp::Mul,
        Punct::SlashEq => BinaryOp::Div,
        Punct::PercentEq => BinaryOp::Rem,
        Punct::AmpEq => BinaryOp::And,
        Punct::PipeEq => BinaryOp::Or,
        Punct::CaretEq => BinaryOp::Xor,
        Punct::ShlEq => BinaryOp::Shl,
        Punct::ShrEq => BinaryOp::Shr,
        _ => return None,
    }))
}

fn step_operator(punct: Punct) -> BinaryOp {
    if punct == Punct::PlusPlus { BinaryOp::Add } else { BinaryOp::Sub }
}

impl<'a> Parser<'a, '_> {
    /// expression = assignment { "," assignment }
    pub(super) fn expression(&mut self) -> Parsed<Expr<'a>> {
        let mut left = self.assignment()?;
        while self.eat(Punct::Comma) {
            let right = self.assignment()?;
            left = self.check.comma(left, right);
        }
        Ok(left)
    }

    /// assignment = conditional [ assignment-operator assignment ]
    pub(super) fn assignment(&mut self) -> Parsed<Expr<'a>> {
        let target = self.conditional()?;
        let Some(op) = assignment_operator(self.token()) else { return Ok(target) };
        let at = self.advance().span;
        let value = self.nested(Self::assignment)?;
        Ok(self.check.assign(op, target, value, at))
    }

    /// conditional = binary [ "?" [ expression ] ":" conditional ]
    pub(super) fn conditional(&mut self) -> Parsed<Expr<'a>> {
        let condition = self.binary(1)?;
        if !self.at(Punct::Question) {
            return Ok(condition);
        }
        let at = self.advance().span;
        let then = (!self.at(Punct::Colon)).then(|| self.nested(Self::expression)).transpose()?;
        self.expect(Punct::Colon)?;
        let otherwise = self.alternative(Self::conditional)?;
        Ok(match then {
            Some(then) => self.check.conditional([condition, then, otherwise], at),
            None => self.check.first_nonzero(condition, otherwise, at),
        })
    }

    /// binary = unary { operator unary }, with operators that bind at least as tightly as `least`
    fn binary(&mut self, least: u8) -> Parsed<Expr<'a>> {
        let mut left = self.unary()?;
        while let Some((op, precedence)) = binary_operator(self.token())
            && precedence >= least
        {
            let at = self.advance().span;
            let right = self.binary(precedence + 1)?;
            left = match precedence <= LOGICAL {
                true => self.check.logical(op, left, right, at),
                false => self.check.binary(op, left, right, at),
            };
        }
        Ok(left)
    }

    /// unary = prefix-operator unary | ( "sizeof" | "_Alignof" | "vec_step" ) measured | cast | postfix
    fn unary(&mut self) -> Parsed<Expr<'a>> {
        use Punct::*;
        let Token { kind, span: start, .. } = self.token();
        match kind {
            TokenKind::Punct(
                punct @ (Plus | Minus | Tilde | Bang | Star | Amp | PlusPlus | MinusMinus),
            ) => {
                self.advance();
                let operand = self.nested(Self::unary)?;
                let span = self.since(start);
                Ok(match punct {
                    Plus => self.check.unary(None, operand, span),
                    Minus => self.check.unary(Some(UnaryOp::Negate), operand, span),
                    Tilde => self.check.unary(Some(UnaryOp::Not), operand, span),
                    Bang => self.check.logical_not(operand, span),
                    Star => self.check.deref(operand, span),
                    Amp => self.check.address_of(operand, span),
                    _ => self.check.step(step_operator(punct), operand, false, span),
                })
            }
            TokenKind::Keyword(
                keyword @ (Keyword::Sizeof | Keyword::Alignof | Keyword::VecStep),
            ) => {
                self.advance();
                let ty = self.nested(Self::measured)?;
                let span = self.since(start);
                Ok(match keyword {
                    Keyword::Sizeof => self.check.size_of(ty, span),
                    Keyword::Alignof => self.check.align_of(ty, span),
                    _ => self.check.vec_step(ty, span),
                })
            }
            TokenKind::Keyword(Keyword::Extension) => {
                self.advance();
                self.nested(Self::unary)
            }
            _ if self.at_parenthesized_type() => self.nested(Self::cast),
            _ => self.primary().and_then(|primary| self.postfix(primary, start)),
        }
    }

    fn at_parenthesized_type(&mut self) -> bool {
        self.at(Punct::LParen) && self.starts_specifiers(self.peek(1))
    }

    /// measured = "(" type-name ")" | unary
    fn measured(&mut self) -> Parsed<QualType> {
        let start = self.token().span;
        let operand = if self.at_parenthesized_type() {
            let ty = self.parenthesized(Self::type_name)?;
            if !self.at(Punct::LBrace) {
                return Ok(ty);
            }
            self.compound_literal(ty, start)?
        } else {
            self.unary()?
        };
        Ok(self.check.type_of(operand))
    }

    pub(super) fn type_or_expression(&mut self) -> Parsed<QualType> {
        match self.starts_specifiers(self.token()) {
            true => self.type_name(),
            false => self.expression().map(|expr| self.check.type_of(expr)),
        }
    }

    /// cast = "(" type-name ")" ( unary | compound-literal | arguments postfix )
    fn cast(&mut self) -> Parsed<Expr<'a>> {
        let start = self.token().span;
        let ty = self.parenthesized(Self::type_name)?;
        if self.at(Punct::LBrace) {
            return self.compound_literal(ty, start);
        }
        let is_literal = ty.ty.is_vector()
            && !ty.quals.is_gnu_vector
            && self.at(Punct::LParen)
            && !self.peek(1).is(Punct::LBrace);
        if is_literal && !self.at_parenthesized_type() {
            let parts = self.arguments()?;
            let vector = self.check.vector_literal(ty.ty, &parts, self.since(start));
            return self.postfix(vector, start);
        }
        let operand = self.unary()?;
        let is_gnu_vector = |ty: QualType| ty.quals.is_gnu_vector && ty.ty.is_vector();
        if is_gnu_vector(ty) || is_gnu_vector(operand.qual_type()) && ty.ty != Type::Void {
            return Ok(self.check.reinterpret(operand, ty.ty, self.since(start)));
        }
        Ok(self.check.cast(ty.ty, operand, self.since(start)))
    }

    /// compound-literal = initializer postfix, after its type
    fn compound_literal(&mut self, ty: QualType, start: Span) -> Parsed<Expr<'a>> {
        let init = self.initializer()?;
        let literal = self.check.compound_literal(ty, init, self.since(start));
        self.postfix(literal, start)
    }

    /// arguments = "(" [ assignment { "," assignment } ] ")"
    fn arguments(&mut self) -> Parsed<SmallVec<[Expr<'a>; 8]>> {
        self.parenthesized(|parser| {
            let mut args = SmallVec::new();
            while if args.is_empty() { !parser.at(Punct::RParen) } else { parser.eat(Punct::Comma) }
            {
                args.push(parser.assignment()?);
            }
            Ok(args)
        })
    }

    fn call(&mut self, callee: Callee<'a>, start: Span) -> Parsed<Expr<'a>> {
        let mut args = self.arguments()?;
        Ok(self.check.call(callee, &mut args, self.since(start)))
    }

    /// postfix = { "[" expression "]" | arguments | "." name | "->" name | "++" | "--" }
    fn postfix(&mut self, mut expr: Expr<'a>, start: Span) -> Parsed<Expr<'a>> {
        while let TokenKind::Punct(punct) = self.token().kind {
            expr = match punct {
                Punct::LBracket => {
                    self.advance();
                    let index = self.nested(Self::expression)?;
                    self.expect(Punct::RBracket)?;
                    self.check.subscript(expr, index, self.since(start))
                }
                Punct::LParen => self.call(Callee::Value(expr), start)?,
                Punct::Dot | Punct::Arrow => {
                    self.advance();
                    let name = self.name()?;
                    let whole = if punct == Punct::Arrow {
                        self.check.deref(expr, expr.span)
                    } else {
                        expr
                    };
                    self.check.select(whole, name)
                }
                Punct::PlusPlus | Punct::MinusMinus => {
                    self.advance();
                    self.check.step(step_operator(punct), expr, true, self.since(start))
                }
                _ => break,
            };
        }
        Ok(expr)
    }

    /// primary = name [ arguments ] | literal | "(" expression ")" | "(" compound ")" | block | generic
    fn primary(&mut self) -> Parsed<Expr<'a>> {
        let Token { kind, symbol, span, .. } = self.token();
        Ok(match kind {
            TokenKind::Ident => {
                let name = self.optional_name();
                match self.at(Punct::LParen) {
                    true => self.named_call(name)?,
                    false => self.check.identifier(name),
                }
            }
            TokenKind::Number
            | TokenKind::Char
            | TokenKind::Keyword(Keyword::True | Keyword::False) => {
                self.advance();
                match kind {
                    TokenKind::Number => self.check.number(symbol, span),
                    TokenKind::Char => self.check.character(symbol, span),
                    _ => self.check.constant(
                        (kind == TokenKind::Keyword(Keyword::True)).into(),
                        Type::BOOL,
                        span,
                    ),
                }
            }
            TokenKind::String => {
                let text = self.string()?;
                self.check.string(&text, self.since(span))
            }
            TokenKind::Punct(Punct::LParen) => match self.peek(1).kind {
                TokenKind::Punct(Punct::LBrace) => {
                    self.parenthesized(Self::statement_expression)?
                }
                // Parentheses keep a function-like macro from taking a call.
                TokenKind::Ident
                    if self.peek(2).is(Punct::RParen) && self.peek(3).is(Punct::LParen) =>
                {
                    let name = self.parenthesized(Self::name)?;
                    self.named_call(name)?
                }
                _ => self.parenthesized(Self::expression)?,
            },
            TokenKind::Punct(Punct::Caret) => self.nested(Self::block_literal)?,
            TokenKind::Keyword(Keyword::GenericSelection) => {
                self.advance();
                self.parenthesized(Self::generic_selection)?
            }
            _ => return Err(self.expected("an expression")),
        })
    }

    fn named_call(&mut self, name: Name) -> Parsed<Expr<'a>> {
        match gnu::lookup(self.check.symbols.text(name.symbol)) {
            Some(Builtin::Syntactic(builtin)) => {
                self.parenthesized(|parser| parser.builtin(builtin, name.span))
            }
            _ => self.call(Callee::Named(name), name.span),
        }
    }

    /// The bytes of adjacent string literals.
    pub(super) fn string(&mut self) -> Parsed<Vec<u8>> {
        if self.token().kind != TokenKind::String {
            return Err(self.expected("a string"));
        }
        let mut text = Vec::new();
        while let Token { kind: TokenKind::String, symbol, span, .. } = self.token() {
            self.advance();
            text.extend(
                literal::string(self.check.symbols.text(symbol))
                    .map_err(|message| self.fail(span, message))?,
            );
        }
        Ok(text)
    }

    fn statement_expression(&mut self) -> Parsed<Expr<'a>> {
        let start = self.token().span;
        if !self.check.in_function() {
            return Err(self.fail(start, "a statement expression must be within a function"));
        }
        self.check.begin_statement_expression();
        let statements = self.scoped(Self::braced_statements);
        Ok(self.check.end_statement_expression(statements, self.since(start)))
    }

    /// block = "^" [ specifiers declarator | parameters ] compound
    fn block_literal(&mut self) -> Parsed<Expr<'a>> {
        let start = self.advance().span;
        let (result, params) = if self.starts_specifiers(self.token()) {
            let specifiers = self.specifiers()?;
            let mut declarator = self.declarator(&specifiers)?;
            let params = declarator.params();
            if declarator.is_function() {
                declarator.derivations.remove(0);
            }
            (Some(self.check.declared_type(&specifiers, &declarator).ty), params)
        } else if self.at(Punct::LParen) {
            (None, self.parameters(Name { symbol: Symbol::EMPTY, span: start })?)
        } else {
            (None, &[][..])
        };
        if !self.at(Punct::LBrace) {
            return Err(self.expected("the body of a block"));
        }
        self.check.begin_block(result, params, start);
        let statements = self.braced_statements();
        Ok(self.check.end_block(statements, self.since(start)))
    }

    /// generic = "_Generic" "(" assignment { "," ( type-name | "default" ) ":" assignment } ")"
    fn generic_selection(&mut self) -> Parsed<Expr<'a>> {
        let selector = self.assignment()?;
        let mut arms = Vec::new();
        while self.eat(Punct::Comma) {
            let ty = (!self.eat_keyword(Keyword::Default)).then(|| self.type_name()).transpose()?;
            self.expect(Punct::Colon)?;
            let value = self.assignment()?;
            // The selector has lost its qualifiers, so no qualified type can match.
            if ty.is_none_or(|ty| !ty.quals.is_const && !ty.quals.is_volatile) {
                arms.push((ty.map(|ty| ty.ty), value));
            }
        }
        Ok(self.check.generic_selection(selector, &arms))
    }
}
