//! The parts of a declaration as the parser reads them, and the type that they spell.

use smallvec::SmallVec;

use super::Checker;
use super::scope::Meaning;
use crate::ast::{Expr, FunctionAttributes, Unroll};
use crate::source::Span;
use crate::symbol::Symbol;
use crate::types::{
    Access, Align, MAX_LANES, MAX_OBJECT_SIZE, QualType, Qualifiers, Signature, SignatureId, Space,
    Type,
};
use crate::warning::Warning;

/// The greatest alignment that may be asked for.
const MAX_ALIGNMENT: u64 = 1 << 28;

/// An identifier where it stands. An absent one has the empty symbol.
#[derive(Clone, Copy, Debug)]
pub struct Name {
    pub symbol: Symbol,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Typedef,
    Extern,
    Static,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Attributes {
    pub aligned: Option<Align>,
    pub packed: bool,
    /// From `ext_vector_type`.
    pub vector_lanes: Option<u32>,
    /// From `vector_size`.
    pub vector_bytes: Option<u32>,
    /// The type with the width, lanes and kind that `mode` names.
    pub mode: Option<Type>,
    pub space: Option<Space>,
    pub unroll: Option<Unroll>,
    pub is_transparent: bool,
    pub is_weak: bool,
    pub is_internal: bool,
    pub is_gnu_inline: bool,
    pub function: FunctionAttributes,
}

/// What the declarators of one declaration share.
#[derive(Clone, Copy, Debug)]
pub struct Specifiers {
    pub ty: QualType,
    /// The typedef name or enum tag that gave the type, after the keyword if there was one.
    pub spelling: Option<(&'static str, Symbol)>,
    pub storage: Option<Storage>,
    pub is_inline: bool,
    pub is_kernel: bool,
    /// `__auto_type`: the initialiser gives the type.
    pub is_deduced: bool,
    /// Where the operand of `typeof` lies. A pointer to its type points there.
    pub typeof_space: Option<Space>,
    pub attributes: Attributes,
    pub span: Span,
}

pub struct Declarator<'a> {
    pub name: Name,
    /// From the name outwards.
    pub derivations: SmallVec<[Derivation<'a>; 2]>,
    /// Its own and those of the specifiers.
    pub attributes: Attributes,
}

#[derive(Clone, Copy)]
pub enum Derivation<'a> {
    Pointer(Qualifiers),
    Block(Qualifiers),
    /// Qualifiers may stand in the brackets of a parameter.
    Array(Option<Expr<'a>>, Qualifiers),
    Function(&'a [Param]),
}

#[derive(Clone, Copy)]
pub struct Param {
    pub name: Name,
    pub ty: QualType,
    /// As in [`Specifiers`], or else the type that they named.
    pub(super) spelling: Result<(&'static str, Symbol), Type>,
    pub(super) indirections: usize,
    /// Whether only its name is given so far, as in a definition from before C89.
    pub is_untyped: bool,
}

impl Param {
    pub fn untyped(name: Name) -> Param {
        let ty = Type::INT.in_space(Space::Private);
        Param { name, ty, spelling: Err(Type::INT), indirections: 0, is_untyped: true }
    }
}

impl<'a> Checker<'a> {
    pub fn declared_type(
        &mut self,
        specifiers: &Specifiers,
        declarator: &Declarator<'a>,
    ) -> QualType {
        let span = declarator.name.span;
        if declarator.attributes.mode.is_some() && !declarator.derivations.is_empty() {
            self.error(span, "only a scalar can have a mode");
        }
        let base = self.in_mode(specifiers.ty.ty, declarator.attributes.mode, span);
        let mut ty = self.vectorized(specifiers.ty.with_type(base), &declarator.attributes, span);
        if declarator.derivations.iter().any(|it| matches!(it, Derivation::Pointer(_))) {
            ty.quals.space = ty.quals.space.or(specifiers.typeof_space);
        }
        for &derivation in declarator.derivations.iter().rev() {
            ty = match derivation {
                Derivation::Pointer(quals) => QualType { ty: self.pointer_to(ty, span), quals },
                Derivation::Block(quals) => QualType { ty: self.block_type(ty.ty, span), quals },
                Derivation::Array(length, _) => ty.with_type(self.array_of(ty.ty, length, span)),
                Derivation::Function(params) => {
                    Type::Function(self.signature_of(ty.ty, params, span)).into()
                }
            };
        }
        if let Some(space) = declarator.attributes.space {
            self.add_space(&mut ty.quals, space, span);
        }
        ty
    }

    /// `base` as the attribute `mode` changes it.
    pub(super) fn in_mode(&mut self, base: Type, mode: Option<Type>, span: Span) -> Type {
        let Some(mode) = mode else { return base };
        match (base, mode.element()) {
            (Type::Error, _) => base,
            (Type::Scalar(from), Some(to)) if from.is_float() == to.is_float() => {
                let is_unsigned = from.is_integer() && !from.is_signed();
                mode.with_element(if is_unsigned { to.unsigned() } else { to })
            }
            _ => self
                .invalid_type(span, format!("'{}' cannot have this mode", self.types.name(base))),
        }
    }

    /// Moves an address space that an attribute named to the qualifiers beside it.
    pub fn take_space(&mut self, quals: &mut Qualifiers, attributes: &mut Attributes, span: Span) {
        if let Some(space) = attributes.space.take() {
            self.add_space(quals, space, span);
        }
    }

    fn vectorized(&mut self, base: QualType, attributes: &Attributes, span: Span) -> QualType {
        let size = self.types.size(base.ty).max(1);
        let from_bytes = attributes.vector_bytes.map(|bytes| (u64::from(bytes) / size) as u32);
        let Some(lanes) = attributes.vector_lanes.or(from_bytes) else { return base };
        match (base.ty, u8::try_from(lanes).ok().filter(|lanes| (1..=MAX_LANES).contains(lanes))) {
            (Type::Scalar(element), Some(lanes)) if base.ty != Type::BOOL && !base.ty.is_wide() => {
                let quals = Qualifiers { is_gnu_vector: from_bytes.is_some(), ..base.quals };
                QualType { ty: Type::Vector(element.as_element(), lanes), quals }
            }
            _ => {
                let message =
                    format!("there is no vector of {lanes} '{}'", self.types.name(base.ty));
                self.invalid_type(span, message).into()
            }
        }
    }

    pub fn assume_int(&mut self, span: Span) {
        self.warning(Warning::ImplicitInt, span, "no type is given, so it is 'int'");
    }

    pub(super) fn invalid_type(&mut self, span: Span, message: impl Into<String>) -> Type {
        self.error(span, message);
        Type::Error
    }

    /// Where a pointer points if it does not say.
    pub(super) fn default_space(&self) -> Space {
        if self.has_generic_space { Space::Generic } else { Space::Private }
    }

    fn pointer_to(&mut self, mut pointee: QualType, span: Span) -> Type {
        match pointee.ty {
            Type::Error => Type::Error,
            Type::Function(_) => self.invalid_type(span, "OpenCL C has no pointers to functions"),
            Type::Block(_) | Type::Image(..) | Type::Pipe(..) | Type::Sampler => {
                let name = self.types.name(pointee.ty);
                self.invalid_type(span, format!("a pointer cannot point to '{name}'"))
            }
            _ => {
                pointee.quals.is_gnu_vector = false;
                pointee.quals.space.get_or_insert(self.default_space());
                self.types.pointer(pointee)
            }
        }
    }

    fn block_type(&mut self, function: Type, span: Span) -> Type {
        match function {
            Type::Function(signature) => Type::Block(signature),
            _ => self.invalid_type(span, "a block needs a parameter list"),
        }
    }

    fn array_of(&mut self, element: Type, length: Option<Expr<'a>>, span: Span) -> Type {
        let length = match length.map(|length| self.array_length(length)) {
            Some(None) => return Type::Error,
            length => length.flatten(),
        };
        match element {
            Type::Error => Type::Error,
            _ if !self.is_storable(element) => {
                let name = self.types.name(element);
                self.invalid_type(span, format!("an array cannot have elements of type '{name}'"))
            }
            _ => self.sized_array(element, length, span),
        }
    }

    pub(super) fn sized_array(&mut self, element: Type, length: Option<u64>, span: Span) -> Type {
        self.types.array(element, length).unwrap_or_else(|| {
            let message = format!("array is too large: the limit is {MAX_OBJECT_SIZE} bytes");
            self.invalid_type(span, message)
        })
    }

    /// Whether it may be an element or a member.
    pub(super) fn is_storable(&self, ty: Type) -> bool {
        let is_opaque =
            matches!(ty, Type::Block(_) | Type::Image(..) | Type::Pipe(..) | Type::Sampler);
        !is_opaque && self.types.is_complete(ty)
    }

    fn array_length(&mut self, length: Expr<'a>) -> Option<u64> {
        let length = self.rvalue(length);
        if length.ty.is_integer() && !length.is_constant() {
            self.error(length.span, "OpenCL C has no variable-length arrays")
                .help("make the length a constant expression");
            return None;
        }
        let value = u64::try_from(self.integer_constant(length)?).ok();
        if value.is_none() {
            self.error(length.span, "array has a negative length");
        }
        value
    }

    pub(super) fn signature_of(
        &mut self,
        result: Type,
        params: &[Param],
        span: Span,
    ) -> SignatureId {
        let result = match result {
            Type::Array(_) | Type::Function(_) | Type::Block(_) => {
                let name = self.types.name(result);
                self.invalid_type(span, format!("a function cannot return '{name}'"))
            }
            _ => result,
        };
        let params = params.iter().map(|param| param.ty.ty).collect();
        self.types.signature(Signature { result, params })
    }

    pub fn param(&mut self, specifiers: &Specifiers, declarator: &Declarator<'a>) -> Param {
        let name = declarator.name;
        let mut ty = self.declared_type(specifiers, declarator);
        match ty.ty {
            Type::Array(id) => {
                let quals = match declarator.derivations.first() {
                    Some(&Derivation::Array(_, quals)) => quals,
                    _ => Qualifiers::default(),
                };
                let element = ty.with_type(self.types[id].element);
                ty = QualType { ty: self.pointer_to(element, name.span), quals };
            }
            Type::Void | Type::Function(_) | Type::Block(_) => {
                let message = format!("a parameter cannot have type '{}'", self.types.name(ty.ty));
                ty.ty = self.invalid_type(name.span, message);
            }
            Type::Image(..) | Type::Pipe(..) => {}
            _ if ty.space() != Space::Private => {
                self.error(name.span, format!("a parameter cannot be in {} memory", ty.space()))
                    .help("an address space before a '*' says where a pointer points");
            }
            _ => {}
        }
        if specifiers.storage.is_some() {
            self.error(specifiers.span, "a parameter cannot have a storage class");
        }
        ty.quals.space = Some(Space::Private);
        let spelling = specifiers.spelling.ok_or(specifiers.ty.ty);
        Param { name, ty, spelling, indirections: declarator.derivations.len(), is_untyped: false }
    }

    pub(super) fn declare_typedef(&mut self, declarator: &Declarator<'a>, mut ty: QualType) {
        ty.quals.align = declarator.attributes.aligned.or(ty.quals.align);
        if let Type::Record(id) = ty.ty
            && self.types[id].name.is_empty()
        {
            self.types.records[id].name = self.text(declarator.name.symbol).into();
        }
        self.request_transparency(ty.ty, &declarator.attributes);
        self.bind(declarator.name, Meaning::Typedef(ty));
    }

    /// Adds an address space to `quals`, which may already name the same one.
    pub fn add_space(&mut self, quals: &mut Qualifiers, space: Space, span: Span) {
        if space == Space::Generic && !self.has_generic_space {
            self.require_feature(span, "generic address space", "__opencl_c_generic_address_space");
        }
        if let Some(other) = quals.space.replace(space).filter(|&other| other != space) {
            self.error(span, format!("a type cannot be in both {other} and {space} memory"));
        }
    }

    /// The type that specifiers spell: `base`, perhaps as the packet of a pipe, with qualifiers.
    pub fn qualified(
        &mut self,
        base: QualType,
        added: Qualifiers,
        access: Option<Access>,
        is_pipe: bool,
        span: Span,
    ) -> QualType {
        let mut quals = base.quals;
        quals.is_const |= added.is_const;
        quals.is_volatile |= added.is_volatile;
        quals.is_restrict |= added.is_restrict;
        if let Some(space) = added.space {
            self.add_space(&mut quals, space, span);
        }
        let ty = match (base.ty, access) {
            (_, Some(Access::ReadWrite)) if is_pipe => {
                self.invalid_type(span, "a pipe is either read_only or write_only")
            }
            (packet, _) if is_pipe => self.types.pipe(packet, access.unwrap_or(Access::ReadOnly)),
            (Type::Pipe(packet, _), Some(access)) => Type::Pipe(packet, access),
            (Type::Image(kind, _), Some(access)) => Type::Image(kind, access),
            // Programs in use put access qualifiers on buffers too, where they mean nothing.
            (ty, Some(_)) => {
                self.unportable(span, "access qualifier on what is no image or pipe");
                ty
            }
            (ty, None) => ty,
        };
        // Every device can point to halves.
        if ty != Type::HALF {
            self.require_type(ty, span);
        }
        QualType { ty, quals }
    }

    /// `_Atomic(ty)`.
    pub fn atomic_of(&mut self, ty: Type, span: Span) -> Type {
        match ty {
            Type::Scalar(scalar) if matches!(scalar.size(), 4 | 8) => Type::Atomic(scalar),
            _ => self.invalid_type(span, format!("there is no atomic '{}'", self.types.name(ty))),
        }
    }

    pub fn alignment(&mut self, bytes: Expr<'a>) -> Option<Align> {
        let value = u64::try_from(self.integer_constant(bytes)?).ok();
        let value = value.filter(|&value| value.is_power_of_two() && value <= MAX_ALIGNMENT);
        if value.is_none() {
            self.error(
                bytes.span,
                format!("an alignment must be a power of two up to {MAX_ALIGNMENT}"),
            );
        }
        value.map(Align::of)
    }

    /// The argument of an attribute that counts something.
    pub fn count(&mut self, count: Expr<'a>) -> Option<u32> {
        let value = u32::try_from(self.integer_constant(count)?).ok().filter(|&value| value > 0);
        if value.is_none() {
            self.error(count.span, "expected a positive number that fits in 32 bits");
        }
        value
    }

    pub fn static_assert(&mut self, condition: Expr<'a>, message: Option<&[u8]>) {
        let condition = self.condition(condition);
        if self.integer_constant(condition) == Some(0) {
            let reason = message.map(|text| format!(": {}", String::from_utf8_lossy(text)));
            self.error(
                condition.span,
                format!("static assertion failed{}", reason.unwrap_or_default()),
            );
        }
    }
}
