//! GNU's `asm` statement.

use super::{Parsed, Parser};
use crate::ast::Stmt;
use crate::check::{Assembly, Operand};
use crate::token::{Keyword, Punct, TokenKind};

impl<'a> Parser<'a, '_> {
    /// assembly = "__asm__" { "volatile" | "inline" | "goto" }
    ///            "(" string [ ":" operands [ ":" operands [ ":" strings [ ":" names ] ] ] ] ")"
    pub(super) fn assembly(&mut self) -> Parsed<Stmt<'a>> {
        let span = self.advance().span;
        while [Keyword::Volatile, Keyword::Inline, Keyword::Goto]
            .into_iter()
            .any(|keyword| self.eat_keyword(keyword))
        {}
        let assembly = self.parenthesized(|parser| {
            let assembly = Assembly {
                template: parser.string()?,
                outputs: parser.section(Self::operand)?,
                inputs: parser.section(Self::operand)?,
                clobbers: parser.section(Self::string)?,
            };
            parser.section(Self::name)?;
            Ok(assembly)
        })?;
        Ok(self.check.assembly(&assembly, span))
    }

    /// section = [ ":" [ item { "," item } ] ]
    fn section<T>(&mut self, item: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        let mut has_more =
            self.eat(Punct::Colon) && !self.at(Punct::Colon) && !self.at(Punct::RParen);
        while has_more {
            items.push(item(self)?);
            has_more = self.eat(Punct::Comma);
        }
        Ok(items)
    }

    /// operand = [ "[" name "]" ] string "(" expression ")"
    fn operand(&mut self) -> Parsed<Operand<'a>> {
        let mut name = "";
        if self.token().kind != TokenKind::String {
            self.expect(Punct::LBracket)?;
            name = self.check.symbols.text(self.name()?.symbol);
            self.expect(Punct::RBracket)?;
        }
        let constraint = String::from_utf8_lossy(&self.string()?).into_owned();
        Ok(Operand { name, constraint, value: self.parenthesized(Self::expression)? })
    }
}
