//! GNU attributes. Those that change nothing here are skipped, wherever they stand.

use super::{Parsed, Parser};
use crate::ast::Unroll;
use crate::check::Attributes;
use crate::token::{Keyword, Punct, TokenKind};
use crate::types::{Scalar, Type};

impl Parser<'_, '_> {
    /// attributes = { "__attribute__" "((" [ attribute ] { "," [ attribute ] } "))" }
    pub(super) fn attributes(&mut self, into: &mut Attributes) -> Parsed<()> {
        while self.eat_keyword(Keyword::Attribute) {
            self.expect(Punct::LParen)?;
            self.parenthesized(|parser| {
                loop {
                    if matches!(parser.token().kind, TokenKind::Ident | TokenKind::Keyword(_)) {
                        parser.attribute(into)?;
                    }
                    if !parser.eat(Punct::Comma) {
                        return Ok(());
                    }
                }
            })?;
            self.expect(Punct::RParen)?;
        }
        Ok(())
    }

    /// attribute = name [ "(" arguments ")" ]
    fn attribute(&mut self, into: &mut Attributes) -> Parsed<()> {
        let name = self.check.symbols.text(self.advance().symbol);
        let name = name.strip_prefix("__").and_then(|name| name.strip_suffix("__")).unwrap_or(name);
        let has_arguments = self.at(Punct::LParen);
        match name {
            "aligned" if has_arguments => {
                let bytes = self.parenthesized(Self::conditional)?;
                into.aligned = into.aligned.max(self.check.alignment(bytes));
            }
            "aligned" => {
                let widest = self.check.types.layout(Type::Vector(Scalar::Long, 16)).align;
                into.aligned = into.aligned.max(Some(widest));
            }
            "packed" => into.packed = true,
            "ext_vector_type" => into.vector_lanes = self.counts()?.map(|[lanes]| lanes),
            "vector_size" => into.vector_bytes = self.counts()?.map(|[bytes]| bytes),
            "opencl_unroll_hint" if has_arguments => {
                into.unroll = self.counts()?.map(|[count]| Unroll(Some(count)));
            }
            "opencl_unroll_hint" => into.unroll = Some(Unroll(None)),
            "overloadable" => into.function.overloadable = true,
            "always_inline" => into.function.always_inline = true,
            "noinline" => into.function.noinline = true,
            "reqd_work_group_size" => into.function.required_size = self.counts()?,
            "work_group_size_hint" => into.function.size_hint = self.counts()?,
            "intel_reqd_sub_group_size" => {
                into.function.sub_group_size = self.counts()?.map(|[size]| size)
            }
            "vec_type_hint" => {
                let span = self.token().span;
                let ty = self.parenthesized(Self::type_name)?.ty;
                if ty.element().is_none_or(|element| element == Scalar::Bool) {
                    self.check
                        .error(self.since(span), "vec_type_hint needs a scalar or vector type");
                }
                into.function.vector_hint = Some(ty);
            }
            _ => self.skip_parenthesized(),
        }
        Ok(())
    }

    /// "(" `N` positive constants ")"
    fn counts<const N: usize>(&mut self) -> Parsed<Option<[u32; N]>> {
        self.parenthesized(|parser| {
            let mut counts = [0; N];
            for (index, count) in counts.iter_mut().enumerate() {
                if index > 0 {
                    parser.expect(Punct::Comma)?;
                }
                let expr = parser.conditional()?;
                *count = parser.check.count(expr).unwrap_or(0);
            }
            Ok((!counts.contains(&0)).then_some(counts))
        })
    }

    /// Skips "(" anything balanced ")", if it stands here.
    pub(super) fn skip_parenthesized(&mut self) {
        let mut depth = 0;
        while (depth > 0 && !self.at_end()) || self.at(Punct::LParen) {
            match self.advance().kind {
                TokenKind::Punct(Punct::LParen) => depth += 1,
                TokenKind::Punct(Punct::RParen) if depth == 1 => return,
                TokenKind::Punct(Punct::RParen) => depth -= 1,
                _ => {}
            }
        }
    }
}
