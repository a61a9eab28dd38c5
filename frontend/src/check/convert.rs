//! Reading objects, and implicit and explicit conversions.

use super::{Checker, fold};
use crate::ast::{BinaryOp, Expr, Kind, Node, Part, UnaryOp};
use crate::source::Span;
use crate::types::{QualType, Rank, RecordKind, Scalar, Space, Type};
use crate::warning::Warning;

impl<'a> Checker<'a> {
    /// The value of `expr`: a place is read, and an array becomes a pointer to its start.
    pub fn rvalue(&mut self, expr: Expr<'a>) -> Expr<'a> {
        self.require_type(expr.ty, expr.span);
        match (expr.kind, expr.ty) {
            (_, Type::Array(id)) => self.address(expr, self.types[id].element, expr.span),
            _ if !expr.is_place() => expr,
            (_, Type::Error) => self.poison(expr.span),
            (Kind::Deref(pointer), Type::Void) => self.convert(pointer, Type::Void),
            (_, Type::Record(id)) if !self.types[id].is_complete => {
                self.reject_type(expr, "cannot read an object of incomplete type")
            }
            (_, Type::Atomic(_)) => {
                self.error(expr.span, "an atomic object cannot be read directly")
                    .help("use atomic_load");
                self.poison(expr.span)
            }
            (Kind::Swizzle(vector, lanes), _) if let Some(known) = self.fixed_value(vector) => {
                note_read(vector);
                self.make_swizzle(known, lanes, expr.span)
            }
            _ => {
                note_read(expr);
                self.fixed_value(expr)
                    .unwrap_or_else(|| self.value(Kind::Load(expr), expr.ty, expr.span))
            }
        }
    }

    /// The type of an operand that is not evaluated.
    pub fn type_of(&self, expr: Expr<'a>) -> QualType {
        note_read(expr);
        expr.qual_type()
    }

    /// Converts a value as a cast does. The caller has checked that it may.
    pub(super) fn convert(&self, value: Expr<'a>, to: Type) -> Expr<'a> {
        let (from, span) = (value.ty, value.span);
        match (value.kind, from, to) {
            _ if from == to => value,
            (_, Type::Error, _) | (_, _, Type::Error) => self.poison(span),
            (Kind::Convert(truth @ Node { ty: Type::BOOL, .. }), _, Type::BOOL) => truth,
            (Kind::Address(..), _, Type::Pointer(_)) => self.value(value.kind, to, span),
            (_, Type::Scalar(_), Type::Vector(element, _)) => {
                let lane = self.convert(value, Type::Scalar(element));
                self.fold(Kind::Convert(lane), to, span, |_| Some(lane.constant_lanes()?[0]))
            }
            _ if from.is_wide()
                && let Some(narrowed) = self.narrowed_operand(value, to) =>
            {
                self.convert(narrowed, to)
            }
            (_, Type::Vector(Scalar::Bool, _), _) => {
                self.fold(Kind::Convert(value), to, span, |lane| {
                    Some(fold::wrap(value.constant_lanes()?[lane].wrapping_neg(), to.element()?))
                })
            }
            (_, _, Type::Void) => self.value(Kind::Convert(value), to, span),
            _ => self.fold(Kind::Convert(value), to, span, |lane| {
                let element = |ty: Type| ty.element().unwrap_or(Scalar::ULong);
                fold::convert(value.constant_lanes()?[lane], element(from), element(to))
            }),
        }
    }

    /// Converts as a cast or an assignment does: there, true sets every bit of a vector.
    fn convert_as_written(&self, value: Expr<'a>, to: Type) -> Expr<'a> {
        if value.ty != Type::BOOL || !to.is_vector() {
            return self.convert(value, to);
        }
        self.convert(
            self.make_unary(UnaryOp::Negate, self.convert(value, Type::INT), value.span),
            to,
        )
    }

    /// Whether `value` is a null pointer constant.
    pub(super) fn is_null(&self, value: Expr<'a>) -> bool {
        let is_void_pointer = || self.types.pointee(value.ty).is_some_and(|to| to.ty == Type::Void);
        matches!(value.kind, Kind::Constant(0)) && (value.ty.is_integer() || is_void_pointer())
    }

    /// How well the value `value` converts to `to` implicitly.
    pub(super) fn rank(&self, value: Expr<'a>, to: Type) -> Option<Rank> {
        match to {
            Type::Sampler if value.ty.is_integer() => {
                value.is_constant().then_some(Rank::Conversion)
            }
            _ if value.ty != to && (to.is_pointer() || to.is_handle()) && self.is_null(value) => {
                Some(Rank::Conversion)
            }
            _ => self.types.rank(value.ty, to),
        }
    }

    /// Converts as assignment does.
    pub(super) fn coerce(&mut self, expr: Expr<'a>, to: Type) -> Expr<'a> {
        let value = self.rvalue(expr);
        let to = match to {
            // Only an initialiser comes here with an atomic type.
            Type::Atomic(scalar) => Type::Scalar(scalar),
            _ => to,
        };
        if value.ty == to || value.is_error() || to == Type::Error {
            return self.convert(value, to);
        }
        let is_address = |a: Type, b: Type| a.is_pointer() && b.is_integer();
        let warning = match self.rank(value, to) {
            Some(Rank::Incompatible) => self.pointer_mismatch(value.ty, to),
            Some(_) => None,
            None if is_address(value.ty, to) => {
                Some((Warning::IntConversion, "makes an integer from a pointer"))
            }
            None if is_address(to, value.ty) => {
                Some((Warning::IntConversion, "makes a pointer from an integer"))
            }
            None => return self.reject_conversion(value, to),
        };
        if let Some((kind, warning)) = warning {
            let (from, to) = (self.types.name(value.ty), self.types.name(to));
            self.warning(kind, value.span, format!("converting '{from}' to '{to}' {warning}"));
        }
        self.convert_as_written(value, to)
    }

    fn pointer_mismatch(&self, from: Type, to: Type) -> Option<(Warning, &'static str)> {
        let (from, to) = self.types.pointee(from).zip(self.types.pointee(to))?;
        let as_char = |ty| if ty == Type::Scalar(Scalar::SChar) { Type::CHAR } else { ty };
        if from.ty != to.ty && as_char(from.ty) == as_char(to.ty) {
            return None;
        }
        let is_alike = from.ty == Type::Void
            || to.ty == Type::Void
            || self.types.are_compatible(from.ty, to.ty);
        Some(match is_alike {
            true => (Warning::DiscardedQualifier, "discards qualifiers"),
            false => (Warning::IncompatiblePointer, "changes the type pointed to"),
        })
    }

    fn reject_conversion(&mut self, value: Expr<'a>, to: Type) -> Expr<'a> {
        let (from_name, to_name) = (self.types.name(value.ty), self.types.name(to));
        let spaces = self.types.pointee(value.ty).zip(self.types.pointee(to));
        let diagnostic =
            self.error(value.span, format!("cannot convert '{from_name}' to '{to_name}'"));
        if let Some((from, to)) = spaces {
            let (from, to) = (from.space(), to.space());
            diagnostic.note(format!("a pointer to {from} memory is not a pointer to {to} memory"));
        } else if value.ty.is_vector() && value.ty.lanes() == to.lanes() {
            diagnostic.help(format!("convert_{to_name} converts each component"));
        } else if to == Type::Sampler {
            diagnostic.note("a sampler is made from a constant");
        }
        self.poison(value.span)
    }

    /// `(to) expr`.
    pub fn cast(&mut self, to: Type, expr: Expr<'a>, span: Span) -> Expr<'a> {
        let value = self.rvalue(expr);
        let is_allowed = match (value.ty, to) {
            (Type::Error, _) | (_, Type::Error | Type::Void) => true,
            (Type::Pointer(from), Type::Pointer(to)) => {
                let (from, to) = (self.types[from].space(), self.types[to].space());
                from.encloses(to) || to.encloses(from) || self.is_null(value)
            }
            (Type::Pointer(_), other) | (other, Type::Pointer(_)) => other.is_integer(),
            (Type::Record(id), Type::Block(signature))
                if self.block_signature(id) == Some(signature) =>
            {
                return value;
            }
            (from, Type::Record(id))
                if from != to
                    && self.types[id].kind == RecordKind::Union
                    && self.types[id].fields.iter().any(|field| field.ty.ty == from) =>
            {
                return self.value(Kind::Load(self.in_memory(value, to)), to, span);
            }
            (from, to) if to.is_handle() && from.is_integer() => value.is_constant(),
            _ => self.rank(value, to).is_some(),
        };
        if !is_allowed {
            return self.reject_conversion(self.value(value.kind, value.ty, span), to);
        }
        let result = self.convert_as_written(value, to);
        self.value(result.kind, result.ty, span)
    }

    /// A new private object of type `ty` that starts with the bytes of `value`.
    pub(super) fn in_memory(&self, value: Expr<'a>, ty: Type) -> Expr<'a> {
        let parts = self.arena.alloc([Part { offset: 0, value }]);
        self.place(Kind::Temporary(parts), ty.in_space(Space::Private), value.span)
    }

    /// Whether `expr` is not zero, as a `bool`.
    pub fn condition(&mut self, expr: Expr<'a>) -> Expr<'a> {
        let value = self.rvalue(expr);
        match value.ty {
            Type::Scalar(_) | Type::Pointer(_) => self.convert(value, Type::BOOL),
            ty if ty.is_handle() => self.convert(self.handle_bits(value), Type::BOOL),
            Type::Vector(..) => {
                let message =
                    format!("a condition cannot have type '{}'", self.types.name(value.ty));
                self.error(value.span, message)
                    .help("any() and all() test the components of a vector");
                self.poison(value.span)
            }
            _ => self.reject_type(value, "a condition cannot have type"),
        }
    }

    /// Whether each lane of a vector is not zero.
    pub(super) fn lane_conditions(&self, vector: Expr<'a>) -> Expr<'a> {
        match vector.kind {
            Kind::Convert(truths @ Node { ty: Type::Vector(Scalar::Bool, _), .. }) => truths,
            _ => self.make_binary(
                BinaryOp::Ne,
                vector,
                self.constant(0, vector.ty, vector.span),
                vector.span,
            ),
        }
    }

    /// A handle as an integer, to compare it.
    pub(super) fn handle_bits(&self, handle: Expr<'a>) -> Expr<'a> {
        self.fold(Kind::Reinterpret(handle), Type::ULONG, handle.span, |_| {
            Some(handle.constant_lanes()?[0])
        })
    }
}

/// Records that the variable that `place` lies in, if any, is only read there.
fn note_read(mut place: Expr<'_>) {
    loop {
        place = match place.kind {
            Kind::Member(whole, _) | Kind::Swizzle(whole, _) | Kind::Lane(whole, _) => whole,
            Kind::Deref(Node {
                kind: Kind::Offset(Node { kind: Kind::AddressOf(array), .. }, _),
                ..
            }) if array.ty.is_aggregate() => array,
            Kind::Local(local) => return local.other_uses.update(|uses| uses - 1),
            _ => return,
        };
    }
}
