//! Vector literals, components and reinterpretation.

use smallvec::SmallVec;

use super::{Checker, Name, fold};
use crate::ast::{Expr, Kind};
use crate::source::Span;
use crate::types::{Space, Type, VECTOR_LANES};

type Lanes = SmallVec<[u8; 16]>;

/// The lanes that `selector` names in a vector of `width`, which need not all exist.
fn parse_selector(selector: &str, width: u8) -> Option<Lanes> {
    let padded = width.next_multiple_of(2);
    let letters =
        |names: &str| selector.chars().map(|c| Some(names.find(c)? as u8)).collect::<Option<_>>();
    match selector {
        "lo" => Some((0..padded / 2).collect()),
        "hi" => Some((padded / 2..padded).collect()),
        "even" => Some((0..padded).step_by(2).collect()),
        "odd" => Some((1..padded).step_by(2).collect()),
        _ => match selector.strip_prefix(['s', 'S']) {
            Some(digits) => digits.chars().map(|c| Some(c.to_digit(16)? as u8)).collect(),
            None => letters("xyzw").or_else(|| letters("rgba")),
        }
        .filter(|lanes: &Lanes| lanes.iter().all(|&lane| lane < width)),
    }
}

impl<'a> Checker<'a> {
    /// `(ty)(parts)`.
    pub fn vector_literal(&mut self, ty: Type, parts: &[Expr<'a>], span: Span) -> Expr<'a> {
        let Type::Vector(element, lanes) = ty else { return self.poison(span) };
        if let [only] = parts {
            let only =
                if only.ty.is_vector() { only } else { self.coerce(only, Type::Scalar(element)) };
            return self.cast(ty, only, span);
        }
        let parts = &*self.arena.alloc_slice_fill_iter(parts.iter().map(|part| {
            let part = self.rvalue(part);
            self.coerce(part, part.ty.with_element(element))
        }));
        if parts.iter().any(|part| part.is_error()) {
            return self.poison(span);
        }
        let given: usize = parts.iter().map(|part| usize::from(part.ty.lanes())).sum();
        if given != lanes.into() {
            let name = self.types.name(ty);
            return self
                .reject(span, format!("'{name}' needs {lanes} components, but {given} are given"));
        }
        match parts.iter().map(|part| part.constant_lanes()).collect::<Option<SmallVec<[_; 16]>>>()
        {
            Some(known) => self.constant_of(&known.concat(), ty, span),
            None => self.value(Kind::Vector(parts), ty, span),
        }
    }

    pub(super) fn swizzle(&mut self, vector: Expr<'a>, name: Name, span: Span) -> Expr<'a> {
        let selector = self.text(name.symbol);
        let lanes = parse_selector(selector, vector.ty.lanes());
        let is_half = matches!(selector, "lo" | "hi" | "even" | "odd");
        let is_type =
            |count: usize| count == 1 || VECTOR_LANES.iter().any(|&known| count == known.into());
        match lanes {
            Some(lanes) if is_half || is_type(lanes.len()) => {
                self.make_swizzle(vector, &lanes, span)
            }
            Some(lanes) => {
                self.reject(name.span, format!("there is no vector of {} components", lanes.len()))
            }
            None => {
                let name_of_type = self.types.name(vector.ty);
                self.reject(name.span, format!("'{name_of_type}' has no component '{selector}'"))
            }
        }
    }

    pub(super) fn make_swizzle(&self, vector: Expr<'a>, lanes: &[u8], span: Span) -> Expr<'a> {
        let Some(element) = vector.ty.element() else { return self.poison(span) };
        let ty = Type::numeric(element, lanes.len() as u8);
        let (whole, lanes) = match vector.kind {
            Kind::Swizzle(whole, outer) => {
                let through = |&lane: &u8| outer.get(usize::from(lane)).copied().unwrap_or(u8::MAX);
                (whole, self.arena.alloc_slice_fill_iter(lanes.iter().map(through)))
            }
            _ => (vector, self.arena.alloc_slice_copy(lanes)),
        };
        let (kind, lanes) = (Kind::Swizzle(whole, lanes), &*lanes);
        if vector.is_place() {
            return self.place(kind, vector.qual_type().with_type(ty), span);
        }
        self.fold(kind, ty, span, |lane| {
            Some(whole.constant_lanes()?.get(usize::from(lanes[lane])).copied().unwrap_or(0))
        })
    }

    /// `vector[index]`.
    pub(super) fn lane(&mut self, vector: Expr<'a>, index: Expr<'a>, span: Span) -> Expr<'a> {
        let Type::Vector(element, width) = vector.ty else { return self.poison(span) };
        match (vector.kind, index.kind) {
            (_, Kind::Constant(lane)) if lane < width.into() => {
                self.make_swizzle(vector, &[lane as u8], span)
            }
            (kind, _) => {
                let vector =
                    if matches!(kind, Kind::Swizzle(..)) { self.rvalue(vector) } else { vector };
                let kind = Kind::Lane(vector, self.convert(index, Type::UINT));
                self.place(kind, vector.qual_type().with_type(Type::Scalar(element)), span)
            }
        }
    }

    /// `as_type(expr)`.
    pub fn reinterpret(&mut self, expr: Expr<'a>, to: Type, span: Span) -> Expr<'a> {
        let value = self.rvalue(expr);
        let value = if value.ty.is_pointer() { self.convert(value, Type::ULONG) } else { value };
        let elements = value
            .ty
            .element()
            .zip(to.element())
            .filter(|_| value.ty != Type::BOOL && to != Type::BOOL);
        let (from_size, to_size) = (self.types.size(value.ty), self.types.size(to));
        let Some((from, element)) = elements.filter(|_| from_size == to_size) else {
            if !value.is_error() {
                let (from, to) = (self.types.name(value.ty), self.types.name(to));
                self.error(span, format!("cannot reinterpret '{from}' as '{to}'"))
                    .note(format!("their sizes are {from_size} and {to_size} bytes"));
            }
            return self.poison(span);
        };
        self.fold(Kind::Reinterpret(value), to, span, |lane| {
            let lanes = value.constant_lanes()?;
            let byte = |at: u64| {
                let lane = lanes.get((at / from.size()) as usize).copied().unwrap_or(0);
                lane >> (at % from.size() * 8) & 0xff
            };
            let start = lane as u64 * element.size();
            let bits =
                (start..start + element.size()).rev().fold(0, |bits, at| bits << 8 | byte(at));
            Some(fold::wrap(bits, element))
        })
    }

    /// `__builtin_convertvector`.
    pub fn convert_vector(&mut self, expr: Expr<'a>, to: Type, span: Span) -> Expr<'a> {
        let value = self.rvalue(expr);
        match to.is_vector() && value.ty.lanes() == to.lanes() {
            true => self.convert(value, to),
            false => self.cast(to, value, span),
        }
    }

    /// `__builtin_bit_cast`.
    pub fn bit_cast(&mut self, expr: Expr<'a>, to: Type, span: Span) -> Expr<'a> {
        let value = self.rvalue(expr);
        let are_numbers = value.ty.element().and(to.element()).is_some();
        let fits = self.types.size(value.ty) == self.types.size(to)
            && [value.ty, to].into_iter().all(|ty| self.is_storable(ty));
        if are_numbers || !fits {
            return self.reinterpret(value, to, span);
        }
        let mut object = to.in_space(Space::Private);
        object.quals.align = Some(self.types.layout(value.ty).align);
        let place = self.place(Kind::Member(self.in_memory(value, value.ty), 0), object, span);
        self.rvalue(place)
    }
}
