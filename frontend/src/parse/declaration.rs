//! Declarations, declarators and initialisers.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Parsed, Parser};
use crate::ast::{Expr, Stmt};
use crate::check::{Declarator, Derivation, Designator, Init, InitItem, Name, Param, Specifiers};
use crate::symbol::Symbol;
use crate::token::{Keyword, Punct, TokenKind};
use crate::types::{QualType, Qualifiers, Type};

impl<'a> Parser<'a, '_> {
    /// external-declaration = declaration | "__asm__" "(" string ")" ";" | attributes ";"
    pub(super) fn external_declaration(&mut self) -> Parsed<()> {
        let start = self.position;
        self.skip_attributes();
        // Assembly out here could only define symbols, and using one is an error in any case.
        if self.eat_keyword(Keyword::Asm) {
            self.parenthesized(Self::string)?;
        } else if !self.at(Punct::Semi) {
            self.position = start;
            return self.declaration(&mut Vec::new());
        }
        self.expect_semicolon()
    }

    /// declaration = specifiers [ init-declarator { "," init-declarator } ] ";"
    ///             | specifiers declarator parameter-types compound | static-assert
    /// init-declarator = declarator [ "=" initializer ]
    pub(super) fn declaration(&mut self, out: &mut Vec<Stmt<'a>>) -> Parsed<()> {
        while self.eat_keyword(Keyword::Extension) {}
        if self.at_keyword(Keyword::StaticAssert) {
            return self.static_assert();
        }
        let specifiers = self.specifiers()?;
        if self.eat(Punct::Semi) {
            return Ok(());
        }
        let mut declarator = self.named_declarator(&specifiers)?;
        if declarator.params().first().is_some_and(|first| first.is_untyped) {
            self.parameter_types(&mut declarator)?;
        }
        if self.at(Punct::LBrace) && declarator.is_function() {
            if !self.check.at_file_scope() {
                return Err(
                    self.fail(declarator.name.span, "a function cannot be defined within another")
                );
            }
            self.check.begin_function(&specifiers, &declarator);
            let statements = self.braced_statements();
            self.check.end_function(&declarator, statements);
            return Ok(());
        }
        loop {
            let is_initialized = self.eat(Punct::Eq);
            if specifiers.is_deduced {
                let init = is_initialized.then(|| self.assignment()).transpose()?;
                out.extend(self.check.declare_deduced(&specifiers, &declarator, init));
            } else {
                let declared = self.check.declare(&specifiers, &declarator, is_initialized);
                let init = is_initialized.then(|| self.initializer()).transpose()?;
                out.extend(self.check.initialize(declared, init));
            }
            if !self.eat(Punct::Comma) {
                return self.expect_semicolon();
            }
            declarator = self.named_declarator(&specifiers)?;
        }
    }

    /// parameter-types = { specifiers declarator { "," declarator } ";" }, as before C89
    fn parameter_types(&mut self, function: &mut Declarator<'a>) -> Parsed<()> {
        let params = self.check.arena.alloc_slice_copy(function.params());
        let positions: FxHashMap<_, _> =
            params.iter().map(|param| param.name.symbol).zip(0..).collect();
        while self.starts_specifiers(self.token()) {
            let specifiers = self.specifiers()?;
            loop {
                let declarator = self.named_declarator(&specifiers)?;
                let Some(&position): Option<&usize> = positions.get(&declarator.name.symbol) else {
                    return Err(self.fail(declarator.name.span, "no parameter has this name"));
                };
                params[position] = self.check.param(&specifiers, &declarator);
                if !self.eat(Punct::Comma) {
                    break;
                }
            }
            self.expect(Punct::Semi)?;
        }
        for param in params.iter().filter(|param| param.is_untyped) {
            self.check.assume_int(param.name.span);
        }
        function.derivations[0] = Derivation::Function(params);
        Ok(())
    }

    /// static-assert = "_Static_assert" "(" conditional [ "," string ] ")" ";"
    pub(super) fn static_assert(&mut self) -> Parsed<()> {
        self.advance();
        self.parenthesized(|parser| {
            let condition = parser.conditional()?;
            let message = parser.eat(Punct::Comma).then(|| parser.string()).transpose()?;
            parser.check.static_assert(condition, message.as_deref());
            Ok(())
        })?;
        self.expect_semicolon()
    }

    /// type-name = specifiers declarator, without a name
    pub(super) fn type_name(&mut self) -> Parsed<QualType> {
        let specifiers = self.specifiers()?;
        let declarator = self.declarator(&specifiers)?;
        if declarator.name.symbol != Symbol::EMPTY {
            return Err(self.fail(declarator.name.span, "expected only a type, without a name"));
        }
        Ok(self.check.declared_type(&specifiers, &declarator))
    }

    pub(super) fn named_declarator(&mut self, specifiers: &Specifiers) -> Parsed<Declarator<'a>> {
        let declarator = self.declarator(specifiers)?;
        match declarator.name.symbol {
            Symbol::EMPTY => Err(self.expected("a name")),
            _ => Ok(declarator),
        }
    }

    /// A declarator that may have a name or not, and then [ "__asm__" "(" string ")" attributes ].
    pub(super) fn declarator(&mut self, specifiers: &Specifiers) -> Parsed<Declarator<'a>> {
        let mut declarator = Declarator {
            name: Name { symbol: Symbol::EMPTY, span: specifiers.span },
            derivations: SmallVec::new(),
            attributes: specifiers.attributes,
        };
        self.derivations(&mut declarator)?;
        if self.eat_keyword(Keyword::Asm) {
            declarator.attributes.function.label = Some(self.symbol_name()?);
            self.attributes(&mut declarator.attributes)?;
        }
        Ok(declarator)
    }

    /// declarator = ( "*" | "^" ) { qualifier } declarator
    ///            | [ name | "(" declarator ")" ] { "[" length "]" | parameters }
    fn derivations(&mut self, into: &mut Declarator<'a>) -> Parsed<()> {
        self.attributes(&mut into.attributes)?;
        if self.at(Punct::Star) || self.at(Punct::Caret) {
            let derivation = if self.advance().is(Punct::Star) {
                Derivation::Pointer
            } else {
                Derivation::Block
            };
            let mut quals = Qualifiers::default();
            while self.qualifier(&mut quals) || self.at_attributes() {
                self.attributes(&mut into.attributes)?;
            }
            self.check.take_space(&mut quals, &mut into.attributes, into.name.span);
            self.nested(|parser| parser.derivations(into))?;
            into.derivations.push(derivation(quals));
            return Ok(());
        }
        if self.token().kind == TokenKind::Ident {
            into.name = self.optional_name();
        } else if self.at(Punct::LParen) && !self.peek(1).is(Punct::RParen) && !self.at_parameters()
        {
            self.parenthesized(|parser| parser.derivations(into))?;
        }
        loop {
            if self.at_attributes() {
                self.attributes(&mut into.attributes)?;
            } else if self.eat(Punct::LBracket) {
                let mut quals = Qualifiers::default();
                while self.qualifier(&mut quals) || self.eat_keyword(Keyword::Static) {}
                let length = (!self.at(Punct::RBracket))
                    .then(|| self.nested(Self::assignment))
                    .transpose()?;
                self.expect(Punct::RBracket)?;
                into.derivations.push(Derivation::Array(length, quals));
            } else if self.at(Punct::LParen) {
                let params = self.parameters(into.name)?;
                into.derivations.push(Derivation::Function(params));
            } else {
                return Ok(());
            }
        }
    }

    /// Whether the "(" here opens parameters rather than a declarator.
    fn at_parameters(&mut self) -> bool {
        let start = self.position;
        self.advance();
        self.skip_attributes();
        let found = self.starts_specifiers(self.token());
        self.position = start;
        found
    }

    /// parameters = "(" [ "void" | specifiers declarator { "," specifiers declarator } | names ] ")"
    pub(super) fn parameters(&mut self, function: Name) -> Parsed<&'a [Param]> {
        let mut params = SmallVec::<[Param; 8]>::new();
        self.parenthesized(|parser| {
            if parser.at_parameter_names() {
                while params.is_empty() || parser.eat(Punct::Comma) {
                    params.push(Param::untyped(parser.name()?));
                }
                return Ok(());
            }
            while !(params.is_empty() && parser.at(Punct::RParen)) {
                if parser.at(Punct::Ellipsis) {
                    let span = parser.advance().span;
                    if parser.check.symbols.text(function.symbol) != "printf" {
                        parser.check.error(span, "OpenCL C has no variadic functions");
                    }
                    break;
                }
                let specifiers = parser.specifiers()?;
                if params.is_empty() && specifiers.ty.ty == Type::Void && parser.at(Punct::RParen) {
                    break;
                }
                let declarator = parser.declarator(&specifiers)?;
                params.push(parser.check.param(&specifiers, &declarator));
                if !parser.eat(Punct::Comma) {
                    break;
                }
            }
            Ok(())
        })?;
        Ok(self.check.arena.alloc_slice_copy(&params))
    }

    /// Whether names without types stand here, up to a ")" that a definition follows.
    fn at_parameter_names(&mut self) -> bool {
        let mut ahead = 0;
        while self.peek(ahead).kind == TokenKind::Ident && !self.starts_specifiers(self.peek(ahead))
        {
            if self.peek(ahead + 1).is(Punct::RParen) {
                let next = self.peek(ahead + 2);
                return self.nesting == 1
                    && (next.is(Punct::LBrace) || self.starts_specifiers(next));
            }
            ahead += if self.peek(ahead + 1).is(Punct::Comma) { 2 } else { return false };
        }
        false
    }

    /// initializer = assignment | "{" [ item { "," item } [ "," ] ] "}"
    /// item = [ designators "=" | "[" conditional "]" | name ":" ] initializer
    pub(super) fn initializer(&mut self) -> Parsed<Init<'a>> {
        let start = self.token().span;
        if !self.eat(Punct::LBrace) {
            return self.assignment().map(Init::Expr);
        }
        let mut items = Vec::new();
        self.nested(|parser| {
            while !parser.at(Punct::RBrace) {
                let mut member = Vec::new();
                if parser.peek(1).is(Punct::Colon) && parser.token().kind == TokenKind::Ident {
                    member.push(Designator::Member(parser.name()?));
                    parser.advance();
                }
                let is_old_form = !member.is_empty();
                let (designators, last) = parser.designators(member)?;
                match designators {
                    [] => {}
                    [Designator::Index(_)] => drop(parser.eat(Punct::Eq)),
                    _ if is_old_form => {}
                    _ => parser.expect(Punct::Eq)?,
                }
                items.push(InitItem { designators, last, init: parser.initializer()? });
                if !parser.eat(Punct::Comma) {
                    break;
                }
            }
            parser.expect(Punct::RBrace)
        })?;
        Ok(Init::List(self.check.arena.alloc_slice_copy(&items), self.since(start)))
    }

    /// designators = { "." name | "[" conditional "]" } [ "[" conditional "..." conditional "]" ]
    pub(super) fn designators(
        &mut self,
        mut list: Vec<Designator<'a>>,
    ) -> Parsed<(&'a [Designator<'a>], Option<Expr<'a>>)> {
        let mut last = None;
        while last.is_none() {
            if self.eat(Punct::Dot) {
                list.push(Designator::Member(self.name()?));
            } else if self.eat(Punct::LBracket) {
                list.push(Designator::Index(self.nested(Self::conditional)?));
                last = self
                    .eat(Punct::Ellipsis)
                    .then(|| self.nested(Self::conditional))
                    .transpose()?;
                self.expect(Punct::RBracket)?;
            } else {
                break;
            }
        }
        Ok((self.check.arena.alloc_slice_copy(&list), last))
    }
}
