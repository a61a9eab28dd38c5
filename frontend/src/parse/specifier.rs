//! Declaration specifiers: the words before the declarators.

use super::{Parsed, Parser};
use crate::check::{Attributes, Enumeration, Member, Name, Specifiers, Storage, TagKind};
use crate::symbol::Symbol;
use crate::token::{Keyword, Punct, Token, TokenKind};
use crate::types::{Access, QualType, Qualifiers, Scalar, Space, Type};

/// The words that name a type, in any order.
#[derive(Default)]
struct TypeWords {
    named: Option<QualType>,
    is_unsigned: Option<bool>,
    shorts: usize,
    longs: usize,
    conflict: bool,
}

impl TypeWords {
    fn name(&mut self, ty: impl Into<QualType>) {
        self.conflict |=
            self.named.replace(ty.into()).is_some_and(|earlier| earlier.ty != Type::Error);
    }

    fn has_modifiers(&self) -> bool {
        self.is_unsigned.is_some() || self.shorts + self.longs > 0
    }

    fn is_empty(&self) -> bool {
        self.named.is_none() && !self.has_modifiers()
    }

    fn resolve(&self) -> Option<QualType> {
        if self.conflict || !self.has_modifiers() {
            return self.named.filter(|_| !self.conflict);
        }
        let signed = match (self.named.map_or(Type::INT, |named| named.ty), self.shorts, self.longs)
        {
            (Type::CHAR, 0, 0) => Scalar::SChar,
            (Type::INT, 1, 0) => Scalar::Short,
            (Type::INT | Type::Error, 0, 0) => Scalar::Int,
            (Type::INT, 0, 1) => Scalar::Long,
            (Type::INT, 0, 2) | (Type::Scalar(Scalar::Int128), 0, 0) => Scalar::Int128,
            _ => return None,
        };
        Some(
            Type::Scalar(if self.is_unsigned == Some(true) { signed.unsigned() } else { signed })
                .into(),
        )
    }
}

fn plain_type(keyword: Keyword) -> Option<Type> {
    Some(match keyword {
        Keyword::Void => Type::Void,
        Keyword::Bool => Type::BOOL,
        Keyword::Char => Type::CHAR,
        Keyword::Int => Type::INT,
        Keyword::Int128 => Type::Scalar(Scalar::Int128),
        Keyword::Half => Type::HALF,
        Keyword::Float => Type::FLOAT,
        Keyword::Double => Type::DOUBLE,
        _ => return None,
    })
}

impl<'a> Parser<'a, '_> {
    /// Whether specifiers can start with `token`.
    pub(super) fn starts_specifiers(&mut self, token: Token) -> bool {
        use Keyword::*;
        match token.kind {
            TokenKind::Ident => self.check.typedef(token.symbol).is_some(),
            TokenKind::Keyword(keyword) => !matches!(
                keyword,
                Alignof
                    | Asm
                    | Break
                    | Case
                    | Continue
                    | Default
                    | Do
                    | Else
                    | Extension
                    | False
                    | For
                    | GenericSelection
                    | Goto
                    | If
                    | Label
                    | Return
                    | Sizeof
                    | StaticAssert
                    | Switch
                    | True
                    | VecStep
                    | While
            ),
            _ => false,
        }
    }

    /// Whether an undeclared name stands here, followed by what follows only a type.
    pub(super) fn at_unknown_type(&mut self) -> bool {
        let is_word = |token: Token| matches!(token.kind, TokenKind::Ident | TokenKind::Keyword(_));
        let declares_pointer = || {
            self.peek(1).is(Punct::Star)
                && is_word(self.peek(2))
                && [Punct::Eq, Punct::Semi, Punct::Comma]
                    .into_iter()
                    .any(|end| self.peek(3).is(end))
        };
        self.token().kind == TokenKind::Ident
            && (is_word(self.peek(1)) || declares_pointer())
            && self.check.is_undeclared(self.token().symbol)
    }

    /// Whether the name here is being declared, as in C89's `const n = 1`.
    fn at_untyped_declarator(&mut self) -> bool {
        [Punct::Eq, Punct::Semi, Punct::LParen].into_iter().any(|next| self.peek(1).is(next))
            && self.check.typedef(self.token().symbol).is_none()
    }

    /// specifiers = { storage-class | qualifier | type-specifier | function-specifier | attributes }
    pub(super) fn specifiers(&mut self) -> Parsed<Specifiers> {
        let (start, first) = (self.token().span, self.position);
        let mut result = Specifiers {
            ty: Type::Error.into(),
            spelling: None,
            storage: None,
            is_inline: false,
            is_kernel: false,
            is_deduced: false,
            typeof_space: None,
            attributes: Attributes::default(),
            span: start,
        };
        let (mut words, mut quals) = (TypeWords::default(), Qualifiers::default());
        let (mut access, mut is_pipe) = (None, false);
        loop {
            let Token { kind, symbol, span, .. } = self.token();
            let keyword = match kind {
                TokenKind::Keyword(keyword) => keyword,
                TokenKind::Ident
                    if words.is_empty()
                        && self.position > first
                        && self.at_untyped_declarator() =>
                {
                    self.check.assume_int(span);
                    words.name(Type::INT);
                    break;
                }
                TokenKind::Ident if words.is_empty() => {
                    let name = self.optional_name();
                    let ty = self.check.typedef(symbol).unwrap_or_else(|| {
                        self.check.report_unknown_type(name);
                        Type::Error.into()
                    });
                    words.name(ty);
                    result.spelling = Some(("", symbol));
                    continue;
                }
                _ if self.at_attributes() => {
                    self.attributes(&mut result.attributes)?;
                    continue;
                }
                _ => break,
            };
            if self.qualifier(&mut quals)
                || self.type_specifier(keyword, &mut words, &mut result)?
            {
                continue;
            }
            let mut storage = None;
            match keyword {
                Keyword::Typedef => storage = Some(Storage::Typedef),
                Keyword::Extern => storage = Some(Storage::Extern),
                Keyword::Static => storage = Some(Storage::Static),
                Keyword::Inline => result.is_inline = true,
                Keyword::Kernel => result.is_kernel = true,
                Keyword::ReadOnly => access = Some(Access::ReadOnly),
                Keyword::WriteOnly => access = Some(Access::WriteOnly),
                Keyword::ReadWrite => access = Some(Access::ReadWrite),
                Keyword::Pipe => is_pipe = true,
                Keyword::Auto | Keyword::Register => {
                    self.check.unportable(span, "storage class 'auto' or 'register'");
                }
                Keyword::Noreturn | Keyword::Extension => {}
                _ => break,
            }
            if storage.is_some() && std::mem::replace(&mut result.storage, storage).is_some() {
                self.check.error(span, "a declaration has at most one storage class");
            }
            self.position += 1;
        }
        if words.is_empty() {
            return Err(self.expected("a type"));
        }
        result.span = self.since(start);
        let base = words.resolve().unwrap_or_else(|| {
            self.check.error(result.span, "these words do not name a type of OpenCL C");
            Type::Error.into()
        });
        self.check.take_space(&mut quals, &mut result.attributes, result.span);
        result.ty = self.check.qualified(base, quals, access, is_pipe, result.span);
        Ok(result)
    }

    /// qualifier = "const" | "volatile" | "restrict" | nullability | address-space
    pub(super) fn qualifier(&mut self, quals: &mut Qualifiers) -> bool {
        let Token { kind: TokenKind::Keyword(keyword), span, .. } = self.token() else {
            return false;
        };
        match keyword {
            Keyword::Const => quals.is_const = true,
            Keyword::Volatile => quals.is_volatile = true,
            Keyword::Restrict => quals.is_restrict = true,
            Keyword::Nullability => {}
            Keyword::Private => self.check.add_space(quals, Space::Private, span),
            Keyword::Global => self.check.add_space(quals, Space::Global, span),
            Keyword::Constant => self.check.add_space(quals, Space::Constant, span),
            Keyword::Local => self.check.add_space(quals, Space::Local, span),
            Keyword::Generic => self.check.add_space(quals, Space::Generic, span),
            _ => return false,
        }
        self.position += 1;
        true
    }

    /// Reads the specifier that starts with `keyword`, if it bears on the type.
    fn type_specifier(
        &mut self,
        keyword: Keyword,
        words: &mut TypeWords,
        result: &mut Specifiers,
    ) -> Parsed<bool> {
        let Token { symbol, span, .. } = self.advance();
        match keyword {
            _ if let Some(ty) = plain_type(keyword) => words.name(ty),
            Keyword::Short => words.shorts += 1,
            Keyword::Long => words.longs += 1,
            Keyword::Signed | Keyword::Unsigned => {
                let is_unsigned = keyword == Keyword::Unsigned;
                words.conflict |= words.is_unsigned.replace(is_unsigned) == Some(!is_unsigned);
            }
            Keyword::Struct => words.name(self.nested(|parser| parser.record(TagKind::Struct))?),
            Keyword::Union => words.name(self.nested(|parser| parser.record(TagKind::Union))?),
            Keyword::Enum => {
                let (ty, tag) = self.nested(Self::enumeration)?;
                words.name(ty);
                result.spelling = Some(("enum ", tag)).filter(|_| tag != Symbol::EMPTY);
            }
            Keyword::Typeof => {
                let mut ty = self.parenthesized(Self::type_or_expression)?;
                result.typeof_space = ty.quals.space.take().filter(|&it| it != Space::Private);
                words.name(ty);
            }
            Keyword::TypeofUnqual => words.name(self.parenthesized(Self::type_or_expression)?.ty),
            Keyword::AutoType => {
                result.is_deduced = true;
                words.name(Type::Void);
            }
            Keyword::Unsupported => {
                let name = self.check.symbols.text(symbol);
                return Err(self.fail(span, format!("'{name}' is not supported")));
            }
            Keyword::Atomic => {
                let inner = self.parenthesized(Self::type_name)?.ty;
                words.name(self.check.atomic_of(inner, span));
            }
            Keyword::Alignas => {
                let bytes =
                    self.parenthesized(|parser| match parser.starts_specifiers(parser.token()) {
                        true => parser.type_name().map(|ty| parser.check.align_of(ty, span)),
                        false => parser.conditional(),
                    })?;
                if !bytes.is_zero() {
                    result.attributes.aligned =
                        result.attributes.aligned.max(self.check.alignment(bytes));
                }
            }
            _ => {
                self.position -= 1;
                let has_attributes = self.at_attributes();
                self.attributes(&mut result.attributes)?;
                return Ok(has_attributes);
            }
        }
        Ok(true)
    }

    /// attributes [ name ], where only a definition may leave the name out.
    fn tag_name(&mut self, attributes: &mut Attributes) -> Parsed<Name> {
        self.attributes(attributes)?;
        if self.at(Punct::LBrace) || self.at(Punct::Colon) {
            Ok(self.optional_name())
        } else {
            self.name()
        }
    }

    /// record = ( "struct" | "union" ) tag [ "{" { members } "}" attributes ]
    fn record(&mut self, kind: TagKind) -> Parsed<Type> {
        let mut attributes = Attributes::default();
        let name = self.tag_name(&mut attributes)?;
        if !self.eat(Punct::LBrace) {
            let ty = self.check.tag(kind, name, self.at(Punct::Semi)).ty;
            self.check.request_layout(ty, &attributes);
            return Ok(ty);
        }
        let id = self.check.begin_record(kind, name);
        let mut members = Vec::new();
        while !self.at(Punct::RBrace) && !self.at_end() {
            let start = self.position;
            if self.members(&mut members).is_err() {
                self.recover(start);
            }
        }
        self.expect(Punct::RBrace)?;
        self.attributes(&mut attributes)?;
        self.check.request_layout(Type::Record(id), &attributes);
        self.check.request_transparency(Type::Record(id), &attributes);
        self.check.end_record(id, &members, name.span);
        Ok(Type::Record(id))
    }

    /// members = specifiers [ declarator { "," declarator } ] ";" | static-assert | ";"
    fn members(&mut self, members: &mut Vec<Member>) -> Parsed<()> {
        if self.eat(Punct::Semi) {
            return Ok(());
        }
        while self.eat_keyword(Keyword::Extension) {}
        if self.at_keyword(Keyword::StaticAssert) {
            return self.static_assert();
        }
        let specifiers = self.specifiers()?;
        if self.at(Punct::Semi) {
            if matches!(specifiers.ty.ty, Type::Record(id) if self.check.types[id].name.is_empty())
            {
                let anonymous = self.declarator(&specifiers)?;
                members.push(self.check.member(&specifiers, &anonymous));
            }
            return self.expect_semicolon();
        }
        loop {
            let declarator = self.named_declarator(&specifiers)?;
            members.push(self.check.member(&specifiers, &declarator));
            if self.at(Punct::Colon) {
                return Err(self.fail(declarator.name.span, "OpenCL C has no bit-fields"));
            }
            if !self.eat(Punct::Comma) {
                return if self.at(Punct::RBrace) { Ok(()) } else { self.expect_semicolon() };
            }
        }
    }

    /// enumeration = "enum" tag [ ":" specifiers ] [ "{" enumerator { "," enumerator } [ "," ] "}" attributes ]
    /// enumerator = name attributes [ "=" conditional ]
    fn enumeration(&mut self) -> Parsed<(QualType, Symbol)> {
        let mut attributes = Attributes::default();
        let tag = self.tag_name(&mut attributes)?;
        let mut enumeration = Enumeration::default();
        if self.at(Punct::Colon) && self.starts_specifiers(self.peek(1)) {
            self.advance();
            let underlying = self.specifiers()?;
            self.check.fix_enum(&mut enumeration, tag, &underlying);
        }
        if !self.eat(Punct::LBrace) {
            return Ok((self.check.tag(TagKind::Enum, tag, false), tag.symbol));
        }
        loop {
            let name = self.name()?;
            self.attributes(&mut Attributes::default())?;
            let value = self.eat(Punct::Eq).then(|| self.conditional()).transpose()?;
            self.check.enumerator(&mut enumeration, name, value);
            if !self.eat(Punct::Comma) || self.at(Punct::RBrace) {
                break;
            }
        }
        self.expect(Punct::RBrace)?;
        self.attributes(&mut attributes)?;
        Ok((self.check.end_enum(tag, &enumeration, &attributes), tag.symbol))
    }
}
