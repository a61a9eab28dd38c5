//! Expressions that designate objects, and their addresses.

use super::fold::Base;
use super::scope::Meaning;
use super::{Checker, Designator, Name};
use crate::ast::{Expr, Kind, Local};
use crate::diagnostics::nearest;
use crate::source::Span;
use crate::symbol::Symbol;
use crate::types::{Align, Field, QualType, Qualifiers, RecordKind, Space, Type};

impl<'a> Checker<'a> {
    /// An identifier that is not being called.
    pub fn identifier(&mut self, name: Name) -> Expr<'a> {
        let (span, text) = (name.span, self.text(name.symbol));
        match self.meaning(name.symbol) {
            Meaning::Local(local) => self.variable(local, span),
            Meaning::Global(id) => self.place(Kind::Global(id), self.program.globals[id].ty, span),
            Meaning::Enumerator(bits, ty) => self.constant(bits, ty, span),
            Meaning::Poisoned => self.poison(span),
            Meaning::Typedef(_) => {
                self.reject(span, format!("expected an expression, found the type '{text}'"))
            }
            Meaning::Function | Meaning::Builtin(_) | Meaning::Intrinsic(_) => {
                self.error(span, format!("the function '{text}' can only be called"))
                    .note("OpenCL C has no pointers to functions");
                self.poison(span)
            }
            Meaning::Undeclared => match (text, self.frames.first()) {
                ("__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__", Some(frame)) => {
                    let function = self.text(self.program.functions[frame.function].name);
                    self.string(function.as_bytes(), span)
                }
                _ => {
                    self.report_undeclared(name, false);
                    self.poison(span)
                }
            },
        }
    }

    pub(super) fn variable(&mut self, local: &'a Local<'a>, span: Span) -> Expr<'a> {
        self.variable_in(self.frames.len() - 1, local, span)
    }

    /// `local` as the function or block at `depth` sees it.
    pub(super) fn variable_in(
        &mut self,
        depth: usize,
        local: &'a Local<'a>,
        span: Span,
    ) -> Expr<'a> {
        if local.function != self.frames[depth].function {
            return self.captured(depth, local, span);
        }
        local.other_uses.update(|uses| uses + 1);
        self.place(Kind::Local(local), local.ty.get(), span)
    }

    /// `*pointer`.
    pub fn deref(&mut self, pointer: Expr<'a>, span: Span) -> Expr<'a> {
        let pointer = self.rvalue(pointer);
        match self.types.pointee(pointer.ty) {
            Some(pointee) => self.place(Kind::Deref(pointer), pointee, span),
            None => self.reject_type(pointer, "expected a pointer, found"),
        }
    }

    /// `&place`.
    pub fn address_of(&mut self, place: Expr<'a>, span: Span) -> Expr<'a> {
        match (place.kind, place.ty) {
            (_, Type::Error) => place,
            (Kind::Swizzle(..) | Kind::Lane(..), _) => {
                self.reject(span, "cannot take the address of a vector's component")
            }
            (_, Type::Image(..) | Type::Pipe(..) | Type::Sampler) => {
                self.reject_type(place, "cannot take the address of an object of type")
            }
            _ if !place.is_place() => {
                self.reject_type(place, "cannot take the address of a value of type")
            }
            _ => self.address(place, place.ty, span),
        }
    }

    /// Where `place` starts, as a pointer to `pointee`.
    pub(super) fn address(&mut self, place: Expr<'a>, pointee: Type, span: Span) -> Expr<'a> {
        let natural = self.types.layout(pointee).align;
        let align = place.quals.align.filter(|&align| align < natural);
        let space = Some(place.qual_type().space());
        let quals = Qualifiers { space, align, is_gnu_vector: false, ..place.quals };
        let ty = self.types.pointer(QualType { ty: pointee, quals });
        let kind = match self.locate(place) {
            Some((Base::Null, address)) => Kind::Constant(address.into()),
            Some((Base::Global(id), offset)) => Kind::Address(id, offset),
            Some((Base::Local(local), _)) => {
                local.is_addressed.set(true);
                Kind::AddressOf(place)
            }
            None => Kind::AddressOf(place),
        };
        self.value(kind, ty, span)
    }

    /// `base[index]`.
    pub fn subscript(&mut self, base: Expr<'a>, index: Expr<'a>, span: Span) -> Expr<'a> {
        let index = self.rvalue(index);
        if base.ty.is_vector() && index.ty.is_integer() {
            return self.lane(base, index, span);
        }
        let base = self.rvalue(base);
        if index.ty.is_pointer() && base.ty.is_integer() {
            let element = self.count_plus_pointer(base, index, span);
            return self.deref(element, span);
        }
        if !index.ty.is_integer() {
            return self.reject_type(index, "an index must be an integer, not");
        }
        if !base.ty.is_pointer() {
            return self.reject_type(base, "expected an array, pointer or vector, found");
        }
        let element = self.offset(base, index, span);
        self.deref(element, span)
    }

    /// `pointer + count`.
    pub(super) fn offset(&mut self, pointer: Expr<'a>, count: Expr<'a>, span: Span) -> Expr<'a> {
        let Some(stride) = self.stride(pointer) else { return self.poison(span) };
        let count = self.convert(count, Type::LONG);
        let moved =
            |start: u64, count: u128| start.wrapping_add((count as u64).wrapping_mul(stride));
        let kind = match (pointer.kind, count.kind) {
            (Kind::Address(id, start), Kind::Constant(count)) => {
                Kind::Address(id, moved(start, count))
            }
            (Kind::Constant(start), Kind::Constant(count)) => {
                Kind::Constant(moved(start as u64, count).into())
            }
            _ => Kind::Offset(pointer, count),
        };
        self.value(kind, pointer.ty, span)
    }

    /// `count + pointer`, which evaluates the count first.
    pub(super) fn count_plus_pointer(
        &mut self,
        count: Expr<'a>,
        pointer: Expr<'a>,
        span: Span,
    ) -> Expr<'a> {
        let mut kept = Vec::new();
        let count = self.keep(count, &mut kept);
        let sum = self.offset(pointer, count, span);
        self.after(&kept, sum)
    }

    /// The size of what `pointer` points to, which must be known.
    pub(super) fn stride(&mut self, pointer: Expr<'a>) -> Option<u64> {
        let pointee = self.types.pointee(pointer.ty)?.ty;
        if pointee != Type::Void && !self.types.is_complete(pointee) {
            let message = format!(
                "arithmetic on a pointer to the incomplete type '{}'",
                self.types.name(pointee)
            );
            self.error(pointer.span, message);
            return None;
        }
        Some(self.types.size(pointee))
    }

    /// `whole.name`.
    pub fn select(&mut self, mut whole: Expr<'a>, name: Name) -> Expr<'a> {
        let span = whole.span.to(name.span);
        if whole.ty.is_vector() {
            return self.swizzle(whole, name, span);
        }
        loop {
            let Some((_, field)) = self.find_field(whole.ty, name) else {
                return self.poison(span);
            };
            whole = self.field_of(whole, &field, span);
            if field.name != Symbol::EMPTY {
                return whole;
            }
        }
    }

    pub(super) fn field_of(&self, whole: Expr<'a>, field: &Field, span: Span) -> Expr<'a> {
        let mut ty = field.ty;
        ty.quals.is_const |= whole.quals.is_const;
        ty.quals.is_volatile |= whole.quals.is_volatile;
        ty.quals.space = whole.quals.space;
        if let Some(outer) = whole.quals.align {
            ty.quals.align = Some(self.types.align(ty).min(outer).min(Align::of(field.offset)));
        }
        let member = self.place(Kind::Member(whole, field.offset), ty, span);
        match whole.is_place() || matches!(ty.ty, Type::Array(_)) {
            true => member,
            false => self.value(Kind::Load(member), ty.ty, span),
        }
    }

    /// The field of the record `ty` that is called `name`, or the anonymous one that holds it.
    pub(super) fn find_field(&mut self, ty: Type, name: Name) -> Option<(usize, Field)> {
        let record = match ty {
            Type::Error => return None,
            Type::Record(id) => {
                Some(&self.types[id]).filter(|record| record.kind != RecordKind::Closure)
            }
            _ => None,
        };
        if let Some(record) = record
            && let Some(&index) = record.names.get(&name.symbol)
        {
            return Some((index, record.fields[index]));
        }
        if self.diagnostics.is_full() {
            return None;
        }
        let (text, type_name) = (self.text(name.symbol), self.types.name(ty));
        let names = record.into_iter().flat_map(|record| record.names.keys());
        let near = nearest(text, names.map(|&symbol| self.text(symbol)));
        let incomplete = if self.types.is_complete(ty) { "" } else { "the incomplete type " };
        let message = format!("{incomplete}'{type_name}' has no member '{text}'");
        if ty.is_pointer() {
            self.error(name.span, message).help("'->' reaches a member through a pointer");
        } else {
            self.report_unknown(name.span, message, near);
        }
        None
    }

    /// Whether `target` may be assigned to; if not, says why.
    pub(super) fn is_modifiable(&mut self, target: Expr<'a>) -> bool {
        let problem = match (target.kind, target.ty) {
            (_, Type::Error) => return false,
            _ if !target.is_place() => "a value that is not an object",
            (_, Type::Array(_)) => "an array",
            (_, Type::Atomic(_)) => "an atomic object but through an atomic function",
            (_, Type::Image(..) | Type::Pipe(..) | Type::Sampler) => "an image, pipe or sampler",
            _ if target.quals.space == Some(Space::Constant) => "an object in constant memory",
            _ if target.quals.is_const => "a const object",
            (_, Type::Record(id)) if self.types[id].has_const => "an object with a const member",
            (_, ty) if !self.types.is_complete(ty) => "an object of incomplete type",
            (Kind::Swizzle(_, lanes), _)
                if (1..lanes.len()).any(|at| lanes[..at].contains(&lanes[at])) =>
            {
                "a vector's component twice at once"
            }
            _ => return true,
        };
        let diagnostic = self.diagnostics.error(target.span, format!("cannot assign to {problem}"));
        match target.kind {
            Kind::Local(local) => diagnostic.label(local.span, "declared here"),
            Kind::Global(id) => diagnostic.label(self.program.globals[id].span, "declared here"),
            _ => diagnostic,
        };
        false
    }

    /// `__builtin_offsetof`: the address of that part of a `ty` at address zero.
    pub fn offset_of(&mut self, ty: Type, designators: &[Designator<'a>], span: Span) -> Expr<'a> {
        let pointer = self.types.pointer(ty.in_space(Space::Private));
        let mut part = self.deref(self.constant(0, pointer, span), span);
        for &designator in designators {
            part = match designator {
                Designator::Member(name) => self.select(part, name),
                Designator::Index(index) => self.subscript(part, index, span),
            };
        }
        let address = self.address_of(part, span);
        self.convert(address, Type::SIZE_T)
    }
}
