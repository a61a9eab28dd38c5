//! Attributes, in GNU's syntax and in C23's.

use super::{Parsed, Parser};
use crate::ast::Unroll;
use crate::attribute::{self, Attribute};
use crate::check::Attributes;
use crate::source::Span;
use crate::symbol::Symbol;
use crate::token::{Keyword, Punct, TokenKind};
use crate::types::{Align, Scalar, Space, Type};
use crate::warning::Warning;

/// What `aligned` means without a number, as it does to the host's compiler.
const DEFAULT_ALIGNMENT: u64 = 16;

/// By the numbers that SPIR gives them.
const SPACES: [Space; 5] =
    [Space::Private, Space::Global, Space::Constant, Space::Local, Space::Generic];

/// The type that has one of GNU's machine modes, such as `DI` or `V4SF`, but for its sign.
fn machine_mode(name: &str) -> Option<Type> {
    let name = attribute::bare(name);
    let (lanes, element) = match name.strip_prefix('V') {
        Some(rest) => rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?),
        None => ("1", name),
    };
    let element = match element {
        "QI" | "byte" => Scalar::Char,
        "HI" => Scalar::Short,
        "SI" => Scalar::Int,
        "DI" | "word" | "pointer" | "unwind_word" => Scalar::Long,
        "TI" if lanes == "1" => Scalar::Int128,
        "HF" => Scalar::Half,
        "SF" => Scalar::Float,
        "DF" => Scalar::Double,
        _ => return None,
    };
    let lanes = lanes.parse().ok().filter(|lanes| matches!(lanes, 1 | 2 | 4 | 8 | 16))?;
    Some(Type::numeric(element, lanes))
}

impl<'a> Parser<'a, '_> {
    pub(super) fn at_attributes(&self) -> bool {
        self.at_keyword(Keyword::Attribute)
            || self.at_keyword(Keyword::CallingConvention)
            || self.at(Punct::LBracket) && self.peek(1).is(Punct::LBracket)
    }

    /// attributes = { "__attribute__" "((" list "))" | "[[" list "]]" | calling-convention }
    /// list = [ attribute ] { "," [ attribute ] }
    pub(super) fn attributes(&mut self, into: &mut Attributes) -> Parsed<()> {
        while self.at_attributes() {
            let (open, close) = match self.token().kind {
                TokenKind::Keyword(Keyword::CallingConvention) => {
                    self.advance();
                    continue;
                }
                _ if self.eat_keyword(Keyword::Attribute) => (Punct::LParen, Punct::RParen),
                _ => (Punct::LBracket, Punct::RBracket),
            };
            self.expect(open)?;
            self.expect(open)?;
            loop {
                if matches!(self.token().kind, TokenKind::Ident | TokenKind::Keyword(_)) {
                    self.nested(|parser| parser.attribute(into, open == Punct::LBracket))?;
                }
                if !self.eat(Punct::Comma) {
                    break;
                }
            }
            self.expect(close)?;
            self.expect(close)?;
        }
        Ok(())
    }

    /// attribute = [ scope "::" ] name [ "(" arguments ")" ]
    fn attribute(&mut self, into: &mut Attributes, is_bracketed: bool) -> Parsed<()> {
        let (span, mut scope, mut name) = (self.token().span, None, self.word());
        if is_bracketed && self.eat(Punct::Colon) {
            self.expect(Punct::Colon)?;
            (scope, name) = (Some(name), self.word());
        }
        match if is_bracketed { Attribute::scoped(scope, name) } else { Attribute::named(name) } {
            Some(Attribute::Refused) => {
                self.check.error(span, format!("the attribute '{name}' is not supported"));
            }
            Some(known) => self.apply_attribute(known, into, span)?,
            None => {
                let message = format!("the unknown attribute '{name}' is ignored");
                self.check.warning(Warning::UnknownAttribute, span, message);
            }
        }
        self.skip_bracketed(Punct::LParen, Punct::RParen);
        Ok(())
    }

    fn word(&mut self) -> &'a str {
        self.check.symbols.text(self.advance().symbol)
    }

    /// Reads the arguments of `attribute`, if they matter.
    fn apply_attribute(
        &mut self,
        attribute: Attribute,
        into: &mut Attributes,
        span: Span,
    ) -> Parsed<()> {
        let has_arguments = self.at(Punct::LParen) && !self.peek(1).is(Punct::RParen);
        let function = &mut into.function;
        match attribute {
            Attribute::Aligned if has_arguments => {
                let bytes = self.parenthesized(Self::conditional)?;
                into.aligned = into.aligned.max(self.check.alignment(bytes));
            }
            Attribute::Aligned => {
                into.aligned = into.aligned.max(Some(Align::of(DEFAULT_ALIGNMENT)))
            }
            Attribute::Packed => into.packed = true,
            Attribute::TransparentUnion => into.is_transparent = true,
            Attribute::Mode => {
                let name = self.parenthesized(|parser| Ok(parser.word()))?;
                into.mode = machine_mode(name);
                if into.mode.is_none() {
                    self.check.error(span, format!("no type has the machine mode '{name}'"));
                }
            }
            Attribute::ExtVectorType => into.vector_lanes = self.counts()?.map(|[lanes]| lanes),
            Attribute::VectorSize => into.vector_bytes = self.counts()?.map(|[bytes]| bytes),
            Attribute::Space(space) => into.space = Some(space),
            Attribute::AddressSpace => {
                let number = self.parenthesized(Self::conditional)?;
                let Some(number) = self.check.integer_constant(number) else { return Ok(()) };
                into.space = usize::try_from(number).ok().and_then(|at| SPACES.get(at)).copied();
                if into.space.is_none() {
                    self.check.error(span, format!("there is no address space {number}"));
                }
            }
            Attribute::UnrollHint if has_arguments => {
                into.unroll = self.counts()?.map(|[count]| Unroll(Some(count)));
            }
            Attribute::UnrollHint => into.unroll = Some(Unroll(None)),
            Attribute::Weak => into.is_weak = true,
            Attribute::InternalLinkage => into.is_internal = true,
            Attribute::GnuInline => into.is_gnu_inline = true,
            Attribute::Alias => function.alias = Some(self.symbol_name()?),
            Attribute::Unavailable => function.unavailable = true,
            Attribute::Overloadable => function.overloadable = true,
            Attribute::AlwaysInline => function.always_inline = true,
            Attribute::NoInline => function.noinline = true,
            Attribute::RequiredSize => function.required_size = self.counts()?,
            Attribute::SizeHint => function.size_hint = self.counts()?,
            Attribute::SubGroupSize => function.sub_group_size = self.counts()?.map(|[size]| size),
            Attribute::VectorHint => {
                let start = self.token().span;
                let ty = self.parenthesized(Self::type_name)?.ty;
                if ty.element().is_none_or(|element| !Scalar::ELEMENTS.contains(&element)) {
                    self.check
                        .error(self.since(start), "vec_type_hint needs a scalar or vector type");
                }
                function.vector_hint = Some(ty);
            }
            Attribute::Inert | Attribute::Refused => {}
        }
        Ok(())
    }

    /// "(" string ")", as it is spelled.
    pub(super) fn symbol_name(&mut self) -> Parsed<Symbol> {
        self.parenthesized(|parser| match parser.token().kind {
            TokenKind::String => Ok(parser.advance().symbol),
            _ => Err(parser.expected("a name in quotes")),
        })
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

    /// Skips attributes without acting on them.
    pub(super) fn skip_attributes(&mut self) {
        while self.at_attributes() {
            if self.eat_keyword(Keyword::Attribute) {
                self.skip_bracketed(Punct::LParen, Punct::RParen);
            } else if !self.eat_keyword(Keyword::CallingConvention) {
                self.skip_bracketed(Punct::LBracket, Punct::RBracket);
            }
        }
    }

    /// Skips `open`, anything balanced and `close`, if they stand here.
    pub(super) fn skip_bracketed(&mut self, open: Punct, close: Punct) {
        let mut depth = usize::from(self.eat(open));
        while depth > 0 && !self.at_end() {
            let token = self.advance();
            depth = depth + usize::from(token.is(open)) - usize::from(token.is(close));
        }
    }
}
