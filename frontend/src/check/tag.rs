//! Definitions of structs, unions and enums.

use super::scope::{Meaning, Tag};
use super::{Attributes, Checker, Declarator, Name, Specifiers};
use crate::ast::Expr;
use crate::source::Span;
use crate::symbol::Symbol;
use crate::types::{
    Align, Field, Layout, MAX_OBJECT_SIZE, QualType, Record, RecordId, RecordKind, Scalar, Type,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TagKind {
    Struct,
    Union,
    Enum,
}

impl TagKind {
    pub fn keyword(self) -> &'static str {
        match self {
            TagKind::Struct => "struct",
            TagKind::Union => "union",
            TagKind::Enum => "enum",
        }
    }
}

/// A member that awaits its offset: `packed` may still come after the closing brace.
pub struct Member {
    name: Name,
    ty: QualType,
    aligned: Option<Align>,
    packed: bool,
}

/// An enum whose enumerators are being read.
#[derive(Default)]
pub struct Enumeration {
    next: i128,
    least: i128,
    greatest: i128,
    /// Those that `int` cannot hold, which end up with the type of the enum.
    wide: Vec<(Name, u128)>,
    /// The type after a colon.
    fixed: Option<Scalar>,
}

/// The first of `candidates` that holds all of the range.
fn fitting(candidates: &[Scalar], least: i128, greatest: i128) -> Option<Type> {
    let holds = |scalar: &&Scalar| {
        let most = i128::try_from(scalar.greatest()).unwrap_or(i128::MAX);
        greatest <= most && least >= if scalar.is_signed() { !most } else { 0 }
    };
    candidates.iter().find(holds).map(|&scalar| Type::Scalar(scalar))
}

impl<'a> Checker<'a> {
    /// The type that a tag names. With `is_declaration`, only the current scope is searched.
    pub fn tag(&mut self, kind: TagKind, name: Name, is_declaration: bool) -> QualType {
        let tags = &self.scopes.tags;
        let known = match is_declaration {
            true => tags.get_at(name.symbol, self.scopes.depth),
            false => tags.get(name.symbol).copied(),
        };
        match known {
            Some(entry) if entry.meaning.kind == kind => entry.meaning.ty,
            Some(entry) => {
                let (text, keyword) = (self.text(name.symbol), entry.meaning.kind.keyword());
                self.error(name.span, format!("'{text}' is not the tag of this kind of type"))
                    .label(entry.span, format!("declared with '{keyword}' here"));
                Type::Error.into()
            }
            None if kind == TagKind::Enum => Type::UINT.into(),
            None => Type::Record(self.new_record(kind, name)).into(),
        }
    }

    fn new_record(&mut self, kind: TagKind, name: Name) -> RecordId {
        let shape = if kind == TagKind::Union { RecordKind::Union } else { RecordKind::Struct };
        let id = self.types.records.push(Record::new(shape, ""));
        if name.symbol != Symbol::EMPTY {
            self.types.records[id].name = format!("{shape} {}", self.text(name.symbol));
            let tag = Tag { kind, ty: Type::Record(id).into(), is_forward: false };
            self.scopes.tags.insert(name, tag, self.scopes.depth);
        }
        id
    }

    pub fn begin_record(&mut self, kind: TagKind, name: Name) -> RecordId {
        if let Some(earlier) = self.scopes.tags.get_at(name.symbol, self.scopes.depth) {
            match earlier.meaning {
                Tag { kind: known, ty: QualType { ty: Type::Record(id), .. }, .. }
                    if known == kind && !self.types[id].is_complete =>
                {
                    return id;
                }
                _ => self.report_redefinition(name, earlier.span),
            }
        }
        self.new_record(kind, name)
    }

    pub fn member(&mut self, specifiers: &Specifiers, declarator: &Declarator<'a>) -> Member {
        let (name, Attributes { aligned, packed, .. }) = (declarator.name, declarator.attributes);
        let mut ty = self.declared_type(specifiers, declarator);
        if let Some(space) = ty.quals.space.take() {
            self.error(name.span, format!("a member cannot be in {space} memory"))
                .note("a member lies in the address space of the whole object");
        }
        let is_flexible = matches!(ty.ty, Type::Array(_));
        if !is_flexible && !self.is_storable(ty.ty) {
            let incomplete = if self.types.is_complete(ty.ty) { "" } else { "incomplete " };
            let message =
                format!("a member cannot have {incomplete}type '{}'", self.types.name(ty.ty));
            ty.ty = self.invalid_type(name.span, message);
        }
        Member { name, ty, aligned, packed }
    }

    /// Takes `packed` and `aligned` from any declaration of a record up to its definition.
    pub fn request_layout(&mut self, ty: Type, attributes: &Attributes) {
        if let Type::Record(id) = ty
            && !self.types[id].is_complete
        {
            let record = &mut self.types.records[id];
            record.is_packed |= attributes.packed;
            record.layout.align =
                record.layout.align.max(attributes.aligned.unwrap_or(Align::BYTE));
        }
    }

    pub fn request_transparency(&mut self, ty: Type, attributes: &Attributes) {
        if let Type::Record(id) = ty {
            let record = &mut self.types.records[id];
            record.is_transparent |= attributes.is_transparent && record.kind == RecordKind::Union;
        }
    }

    pub fn end_record(&mut self, id: RecordId, members: &[Member], span: Span) {
        if self.types[id].is_complete {
            self.error(span, format!("'{}' is defined within itself", self.types[id].name));
            return;
        }
        for (index, member) in members.iter().enumerate() {
            if !self.types.is_complete(member.ty.ty) && index + 1 < members.len() {
                self.error(
                    member.name.span,
                    "only the last member may be an array of unknown length",
                );
            }
            self.add_field(id, member);
            if self.types[id].layout.size > MAX_OBJECT_SIZE {
                self.error(
                    span,
                    format!("type is too large: the limit is {MAX_OBJECT_SIZE} bytes"),
                );
                self.types.records[id].layout.size = 0;
            }
        }
        self.types.records[id].complete();
    }

    fn add_field(&mut self, id: RecordId, member: &Member) {
        let Member { name, mut ty, .. } = *member;
        let is_packed = self.types[id].is_packed || member.packed;
        let natural = if is_packed { Align::BYTE } else { self.types.align(ty) };
        let align = natural.max(member.aligned.unwrap_or(Align::BYTE));
        let align = self.max_member_align.map_or(align, |most| align.min(most));
        let own = self.types.layout(ty.ty);
        ty.quals.align = (align != own.align).then_some(align);

        let inner = match self.types.innermost(ty.ty) {
            Type::Record(inner) => Some(&self.types[inner]),
            _ => None,
        };
        let has_const = ty.quals.is_const || inner.is_some_and(|inner| inner.has_const);
        let names: Vec<Symbol> = match inner {
            Some(inner) if name.symbol == Symbol::EMPTY => inner.names.keys().copied().collect(),
            _ => vec![name.symbol],
        };
        for symbol in names {
            let record = &mut self.types.records[id];
            let earlier = record.names.insert(symbol, record.fields.len());
            if let Some(&Field { span, .. }) = earlier.and_then(|index| record.fields.get(index)) {
                self.report_redefinition(Name { symbol, ..name }, span);
            }
        }
        let record = &mut self.types.records[id];
        let offset = record.reserve(Layout { align, ..own });
        record.has_const |= has_const;
        record.fields.push(Field { name: name.symbol, ty, offset, span: name.span });
    }

    /// `enum name : underlying`.
    pub fn fix_enum(&mut self, enumeration: &mut Enumeration, name: Name, underlying: &Specifiers) {
        let ty = underlying.ty.ty;
        enumeration.fixed = ty.element().filter(|_| ty.is_integer());
        if enumeration.fixed.is_none() {
            self.error(underlying.span, "the type of an enum must be an integer type");
        } else if name.symbol != Symbol::EMPTY
            && self.scopes.tags.get_at(name.symbol, self.scopes.depth).is_none()
        {
            let tag = Tag { kind: TagKind::Enum, ty: ty.into(), is_forward: true };
            self.scopes.tags.insert(name, tag, self.scopes.depth);
        }
    }

    pub fn enumerator(
        &mut self,
        enumeration: &mut Enumeration,
        name: Name,
        value: Option<Expr<'a>>,
    ) {
        let value =
            value.and_then(|value| self.integer_constant(value)).unwrap_or(enumeration.next);
        enumeration.next = value.saturating_add(1);
        enumeration.least = enumeration.least.min(value);
        enumeration.greatest = enumeration.greatest.max(value);
        let any = [Scalar::Int, Scalar::UInt, Scalar::Long, Scalar::ULong];
        let candidates = enumeration.fixed.as_ref().map_or(&any[..], std::slice::from_ref);
        let meaning = match fitting(candidates, value, value) {
            Some(ty) => {
                enumeration.wide.extend((ty != Type::INT).then_some((name, value as u128)));
                Meaning::Enumerator(value as u128, ty)
            }
            None => {
                self.error(name.span, "the enum's type cannot hold this enumerator");
                Meaning::Poisoned
            }
        };
        self.bind(name, meaning);
    }

    /// The integer type that stands for the enum: as with clang, unsigned if it can be.
    pub fn end_enum(
        &mut self,
        name: Name,
        enumeration: &Enumeration,
        attributes: &Attributes,
    ) -> QualType {
        use Scalar::*;
        let candidates = [UChar, Char, UShort, Short, UInt, Int, ULong, Long];
        let candidates = &candidates[if attributes.packed { 0 } else { 4 }..];
        let ty = (enumeration.fixed.map(Type::Scalar))
            .or_else(|| fitting(candidates, enumeration.least, enumeration.greatest))
            .unwrap_or(Type::LONG);
        for &(name, bits) in &enumeration.wide {
            self.scopes.names.insert(name, Meaning::Enumerator(bits, ty), self.scopes.depth);
        }
        let mut ty = QualType::from(self.in_mode(ty, attributes.mode, name.span));
        ty.quals.align = attributes.aligned;
        if let Some(earlier) = self.scopes.tags.get_at(name.symbol, self.scopes.depth)
            && !(earlier.meaning.is_forward && earlier.meaning.ty.ty == ty.ty)
        {
            self.report_redefinition(name, earlier.span);
        }
        if name.symbol != Symbol::EMPTY {
            let tag = Tag { kind: TagKind::Enum, ty, is_forward: false };
            self.scopes.tags.insert(name, tag, self.scopes.depth);
        }
        ty
    }
}
