//! Statements.

use super::{Parsed, Parser};
use crate::ast::{Expr, Loop, Stmt, Unroll};
use crate::check::Attributes;
use crate::token::{Keyword, Punct, TokenKind};

impl<'a> Parser<'a, '_> {
    /// compound = "{" { declaration | statement } "}", in the current scope
    ///
    /// It recovers from every error within it, and is only called at a "{".
    pub(super) fn braced_statements(&mut self) -> &'a [Stmt<'a>] {
        let (open, contracts) = (self.advance().span, self.check.contracts);
        let (mut statements, labels) = (Vec::new(), self.check.declared_label_count());
        while !self.at(Punct::RBrace) && !self.at_end() {
            let start = self.position;
            if self.block_item(&mut statements).is_err() {
                self.recover(start);
            }
        }
        self.apply_pragmas();
        self.check.contracts = contracts;
        self.check.forget_labels(labels);
        if !self.eat(Punct::RBrace) && !self.has_given_up {
            self.check.error(open, "this '{' is never closed");
            self.give_up();
        }
        self.check.arena.alloc_slice_copy(&statements)
    }

    /// block-item = { label } [ declaration | unlabelled-statement ]
    fn block_item(&mut self, out: &mut Vec<Stmt<'a>>) -> Parsed<()> {
        while let Some(label) = self.label()? {
            out.push(label);
        }
        let unroll = self.apply_pragmas();
        if self.at_declaration() {
            return self.declaration(out);
        }
        if !self.at(Punct::RBrace) {
            out.push(self.unlabelled_statement(unroll)?);
        }
        Ok(())
    }

    fn at_declaration(&mut self) -> bool {
        let start = self.position;
        while self.eat_keyword(Keyword::Extension) {}
        self.skip_attributes();
        let found = self.starts_specifiers(self.token())
            || self.at_keyword(Keyword::StaticAssert)
            || self.at_unknown_type();
        self.position = start;
        found
    }

    /// A statement that is part of another, and so has a scope of its own.
    fn statement(&mut self) -> Parsed<Stmt<'a>> {
        self.scoped(Self::labelled_statement)
    }

    /// statement = { label } unlabelled-statement
    fn labelled_statement(&mut self) -> Parsed<Stmt<'a>> {
        let mut sequence = Vec::new();
        while let Some(label) = self.label()? {
            sequence.push(label);
        }
        let unroll = self.apply_pragmas();
        let statement = self.unlabelled_statement(unroll)?;
        if sequence.is_empty() {
            return Ok(statement);
        }
        sequence.push(statement);
        Ok(Stmt::Block(self.check.arena.alloc_slice_copy(&sequence)))
    }

    /// label = ( name | "case" conditional [ "..." conditional ] | "default" ) ":"
    fn label(&mut self) -> Parsed<Option<Stmt<'a>>> {
        // No attribute means anything on a label.
        let position = self.position;
        self.skip_attributes();
        let start = self.token().span;
        let label = if self.token().kind == TokenKind::Ident && self.peek(1).is(Punct::Colon) {
            let name = self.name()?;
            self.check.named_label(name)
        } else if self.eat_keyword(Keyword::Case) {
            let first = self.conditional()?;
            let last = self.eat(Punct::Ellipsis).then(|| self.conditional()).transpose()?;
            self.check.case_label(first, last, self.since(start))
        } else if self.eat_keyword(Keyword::Default) {
            self.check.default_label(start)
        } else {
            self.position = position;
            return Ok(None);
        };
        self.expect(Punct::Colon)?;
        Ok(Some(label))
    }

    /// unlabelled-statement = attributes ( compound | if | switch | loop | simple ";" )
    /// simple = jump | assembly | "__label__" name { "," name } | [ expression ]
    fn unlabelled_statement(&mut self, mut unroll: Option<Unroll>) -> Parsed<Stmt<'a>> {
        if self.at_attributes() {
            let mut attributes = Attributes::default();
            self.attributes(&mut attributes)?;
            unroll = attributes.unroll.or(unroll);
        }
        let span = self.token().span;
        let statement = match self.token().kind {
            TokenKind::Punct(Punct::LBrace) => {
                return self
                    .nested(|parser| Ok(Stmt::Block(parser.scoped(Self::braced_statements))));
            }
            TokenKind::Punct(Punct::Semi) => Stmt::EMPTY,
            TokenKind::Keyword(Keyword::If) => {
                return self.nested(|parser| parser.scoped(Self::if_statement));
            }
            TokenKind::Keyword(Keyword::Switch) => {
                return self.nested(|parser| parser.scoped(Self::switch_statement));
            }
            TokenKind::Keyword(Keyword::While | Keyword::Do | Keyword::For) => {
                return self.nested(|parser| parser.scoped(|parser| parser.loop_statement(unroll)));
            }
            TokenKind::Keyword(Keyword::Asm) => self.assembly()?,
            _ if self.eat_keyword(Keyword::Label) => loop {
                let name = self.name()?;
                self.check.declare_label(name);
                if !self.eat(Punct::Comma) {
                    break Stmt::EMPTY;
                }
            },
            _ if self.eat_keyword(Keyword::Break) => self.check.break_statement(span),
            _ if self.eat_keyword(Keyword::Continue) => self.check.continue_statement(span),
            _ if self.eat_keyword(Keyword::Goto) => {
                let name = self.name()?;
                self.check.goto_statement(name)
            }
            _ if self.eat_keyword(Keyword::Return) => {
                let value = self.value_unless(Punct::Semi)?;
                self.check.return_statement(value, span)
            }
            _ => Stmt::Expr(self.value()?),
        };
        self.expect_semicolon()?;
        Ok(statement)
    }

    fn value(&mut self) -> Parsed<Expr<'a>> {
        let expr = self.expression()?;
        Ok(self.check.rvalue(expr))
    }

    fn value_unless(&mut self, end: Punct) -> Parsed<Option<Expr<'a>>> {
        (!self.at(end)).then(|| self.value()).transpose()
    }

    /// "(" expression ")"
    fn condition(&mut self) -> Parsed<Expr<'a>> {
        let expr = self.parenthesized(Self::expression)?;
        Ok(self.check.condition(expr))
    }

    /// if = "if" condition statement [ "else" statement ]
    fn if_statement(&mut self) -> Parsed<Stmt<'a>> {
        self.advance();
        let (condition, entries) = (self.condition()?, self.check.entry_count());
        let then = self.statement()?;
        let otherwise = match self.eat_keyword(Keyword::Else) {
            true if self.at_keyword(Keyword::If) => Some(self.alternative(Self::if_statement)?),
            true => Some(self.statement()?),
            false => None,
        };
        let has_entries = self.check.entry_count() != entries;
        Ok(self.check.if_statement(condition, then, otherwise, has_entries))
    }

    /// switch = "switch" "(" expression ")" statement
    fn switch_statement(&mut self) -> Parsed<Stmt<'a>> {
        self.advance();
        let selector = self.parenthesized(Self::expression)?;
        let selector = self.check.begin_switch(selector);
        let body = self.statement();
        let statement = self.check.end_switch(selector, *body.as_ref().unwrap_or(&Stmt::EMPTY));
        body.and(Ok(statement))
    }

    /// loop = "while" condition statement | "do" statement "while" condition ";"
    ///      | "for" "(" ( declaration | [ expression ] ";" ) [ expression ] ";" [ expression ] ")" statement
    fn loop_statement(&mut self, unroll: Option<Unroll>) -> Parsed<Stmt<'a>> {
        let mut sequence = Vec::new();
        let mut result =
            Loop { condition: None, tests_first: true, step: None, body: Stmt::EMPTY, unroll };
        match self.advance().kind {
            TokenKind::Keyword(Keyword::While) => result.condition = Some(self.condition()?),
            TokenKind::Keyword(Keyword::Do) => result.tests_first = false,
            _ => self.parenthesized(|parser| {
                if parser.at_declaration() {
                    parser.declaration(&mut sequence)?;
                } else {
                    sequence.extend(parser.value_unless(Punct::Semi)?.map(Stmt::Expr));
                    parser.expect(Punct::Semi)?;
                }
                result.condition =
                    parser.value_unless(Punct::Semi)?.map(|value| parser.check.condition(value));
                parser.expect(Punct::Semi)?;
                result.step = parser.value_unless(Punct::RParen)?;
                Ok(())
            })?,
        }
        self.check.enter_loop();
        let body = self.statement();
        self.check.leave_loop();
        result.body = body?;
        if !result.tests_first {
            if !self.eat_keyword(Keyword::While) {
                return Err(self.expected("'while'"));
            }
            result.condition = Some(self.condition()?);
            self.expect_semicolon()?;
        }
        sequence.push(Stmt::Loop(self.check.arena.alloc(result)));
        Ok(Stmt::Block(self.check.arena.alloc_slice_copy(&sequence)))
    }
}
