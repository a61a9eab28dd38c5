//! Initialisers: from nested lists with designators to a flat list of offsets and values.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::{Checker, Name};
use crate::ast::{Expr, Initializer, Kind, Part};
use crate::source::Span;
use crate::symbol::Symbol;
use crate::types::{ArrayId, QualType, RecordKind, Scalar, Space, Type};
use crate::warning::Warning;
use crate::with_stack;

#[derive(Clone, Copy)]
pub enum Init<'a> {
    Expr(Expr<'a>),
    List(&'a [InitItem<'a>], Span),
}

#[derive(Clone, Copy)]
pub struct InitItem<'a> {
    pub designators: &'a [Designator<'a>],
    /// The end of a range, `[first ... last]`, that the last designator starts.
    pub last: Option<Expr<'a>>,
    pub init: Init<'a>,
}

#[derive(Clone, Copy)]
pub enum Designator<'a> {
    Member(Name),
    Index(Expr<'a>),
}

impl Init<'_> {
    fn span(self) -> Span {
        match self {
            Init::Expr(expr) => expr.span,
            Init::List(_, span) => span,
        }
    }
}

/// A part of the object being initialised.
#[derive(Clone, Copy)]
struct Slot {
    ty: Type,
    offset: u64,
    /// Whether it is a whole object outside private memory, which a last member may lengthen.
    may_grow: bool,
}

/// An aggregate, and which of its elements or members comes next.
#[derive(Clone, Copy)]
struct Cursor {
    aggregate: Slot,
    index: u64,
}

/// The aggregates that are open, from the one that the braces belong to inwards.
type Path = SmallVec<[Cursor; 4]>;

/// The values so far, by offset.
type Parts<'a> = BTreeMap<u64, Expr<'a>>;

impl<'a> Checker<'a> {
    /// Checks `init` against `ty`, and returns the type as the initialiser completes it.
    pub(super) fn initializer(
        &mut self,
        ty: QualType,
        init: Init<'a>,
    ) -> (QualType, Initializer<'a>) {
        if let Init::Expr(value) = init
            && !matches!(ty.ty, Type::Array(_))
        {
            let mut ty = ty;
            let value = match ty.ty {
                Type::Block(signature) => self.block_value(value, signature, &mut ty),
                _ => self.coerce(value, ty.ty),
            };
            return (ty, self.arena.alloc_slice_copy(&[Part { offset: 0, value }]));
        }
        let mut parts = Parts::new();
        let whole = Slot { ty: ty.ty, offset: 0, may_grow: ty.space() != Space::Private };
        let length = self.fill(whole, init, &mut parts);
        let complete = match ty.ty {
            Type::Array(id) if self.types[id].length.is_none() => {
                self.sized_array(self.types[id].element, Some(length), init.span())
            }
            complete => complete,
        };
        let parts = parts.into_iter().map(|(offset, value)| Part { offset, value });
        (ty.with_type(complete), self.arena.alloc_slice_fill_iter(parts))
    }

    /// Initialises all of `slot`. Returns how many elements an array needs to take `init`.
    fn fill(&mut self, slot: Slot, init: Init<'a>, parts: &mut Parts<'a>) -> u64 {
        self.erase(slot, parts);
        let value = match (init, slot.ty) {
            (_, Type::Error) => return 0,
            (
                Init::Expr(text)
                | Init::List(&[InitItem { designators: &[], init: Init::Expr(text), .. }], _),
                _,
            ) if self.is_string_for(slot.ty, text) => {
                return self.fill_string(slot, text, parts);
            }
            (Init::Expr(value), Type::Array(_)) => {
                self.reject_type(value, "an array is initialised by a list in braces, not by")
            }
            (Init::Expr(value), ty) => self.coerce(value, ty),
            (Init::List(items, _), Type::Array(_) | Type::Record(_)) => {
                return with_stack(|| self.fill_aggregate(slot, items, parts));
            }
            (Init::List(_, span), Type::Block(_) | Type::Sampler) => {
                self.reject(span, format!("'{}' takes no braces", self.types.name(slot.ty)))
            }
            (Init::List([], _), _) => return 0,
            (Init::List(items, span), Type::Vector(..)) => self.braced_vector(slot.ty, items, span),
            (Init::List([first, rest @ ..], _), _) => {
                if let Some(excess) = rest.first() {
                    self.report_excess(slot, excess.init);
                }
                return with_stack(|| self.fill(slot, first.init, parts));
            }
        };
        parts.insert(slot.offset, value);
        0
    }

    /// Forgets what earlier designators put in `slot`.
    fn erase(&self, slot: Slot, parts: &mut Parts<'a>) {
        let overlaps = |&(&offset, value): &(&u64, &Expr<'a>)| {
            offset + self.types.size(value.ty) > slot.offset
        };
        if parts.last_key_value().filter(overlaps).is_none() {
            return;
        }
        let end = slot.offset + self.types.size(slot.ty);
        while let Some((&offset, _)) = parts.range(..end).next_back().filter(overlaps) {
            parts.remove(&offset);
        }
    }

    fn fill_aggregate(
        &mut self,
        aggregate: Slot,
        items: &[InitItem<'a>],
        parts: &mut Parts<'a>,
    ) -> u64 {
        let mut path = Path::from_slice(&[Cursor { aggregate, index: 0 }]);
        let mut length = 0;
        for item in items {
            if !item.designators.is_empty() {
                match self.designate(aggregate, item.designators) {
                    Some(designated) => path = designated,
                    None => continue,
                }
            }
            let designated_depth = path.len();
            let Some(slot) = self.next_slot(&mut path, item.init) else {
                self.report_excess(aggregate, item.init);
                continue;
            };
            if self.types.is_complete(slot.ty) {
                self.fill(slot, item.init, parts);
            } else if aggregate.may_grow && path.len() == 1 {
                self.fill_flexible(slot, item.init, parts);
            } else if !matches!(item.init, Init::List([], _)) {
                self.error(item.init.span(), "this member of unknown length cannot be initialised")
                    .note("only a whole variable in constant or global memory can grow for it");
                break;
            }
            if let Some(last) = item.last {
                path.truncate(designated_depth);
                self.repeat(&mut path[designated_depth - 1], last, parts);
            }
            length = length.max(path[0].index + 1);
            self.advance(&mut path);
        }
        length
    }

    /// Initialises a last member of unknown length. A part marks where it ends.
    fn fill_flexible(&mut self, slot: Slot, init: Init<'a>, parts: &mut Parts<'a>) {
        let Type::Array(id) = slot.ty else { return };
        parts.split_off(&slot.offset);
        let size = self.fill(slot, init, parts) * self.types[id].element_layout.size;
        let covered = parts.last_key_value().map_or(0, |(at, last)| at + self.types.size(last.ty));
        if size > 0 && covered < slot.offset + size {
            parts.insert(slot.offset + size - 1, self.constant(0, Type::UCHAR, init.span()));
        }
    }

    /// Copies the element at `cursor` to those up to `last`, and moves the cursor there.
    fn repeat(&mut self, cursor: &mut Cursor, last: Expr<'a>, parts: &mut Parts<'a>) -> Option<()> {
        let (first, end) = (self.slot_at(*cursor)?, self.integer_constant(last)? as u64);
        let range = first.offset..first.offset + self.types.size(first.ty);
        let values: Vec<_> =
            parts.range(range).map(|(&at, &value)| (at - first.offset, value)).collect();
        if end < cursor.index || self.slot_at(Cursor { index: end, ..*cursor }).is_none() {
            self.error(last.span, "this range is empty, or ends outside the array");
            return None;
        }
        if !values.iter().all(|(_, value)| value.is_constant() || value.is_error()) {
            self.error(last.span, "a range must be initialised with constants");
            return None;
        }
        let count = (end - cursor.index).saturating_mul(values.len().max(1) as u64);
        self.may_imply(count, last.span).then_some(())?;
        while cursor.index < end {
            cursor.index += 1;
            let slot = self.slot_at(*cursor)?;
            self.erase(slot, parts);
            parts.extend(values.iter().map(|&(at, value)| (slot.offset + at, value)));
        }
        Some(())
    }

    /// The slot that `init` goes in, opening aggregates whose braces are left out.
    fn next_slot(&self, path: &mut Path, init: Init<'a>) -> Option<Slot> {
        loop {
            let slot = self.slot_at(*path.last()?)?;
            let inner = Cursor { aggregate: slot, index: 0 };
            match init {
                Init::Expr(value)
                    if !self.fills_whole(value, slot.ty)
                        && self.types.is_complete(slot.ty)
                        && self.slot_at(inner).is_some() =>
                {
                    path.push(inner);
                }
                _ => return Some(slot),
            }
        }
    }

    fn fills_whole(&self, value: Expr<'a>, ty: Type) -> bool {
        if matches!(ty, Type::Record(_)) { value.ty == ty } else { self.is_string_for(ty, value) }
    }

    fn slot_at(&self, Cursor { aggregate, index }: Cursor) -> Option<Slot> {
        let (ty, offset) = match aggregate.ty {
            Type::Array(id) => {
                let array = self.types[id];
                let size = array.element_layout.size;
                let length = array.length.unwrap_or(crate::types::MAX_OBJECT_SIZE / size.max(1));
                (index < length).then(|| (array.element, index * size))?
            }
            Type::Record(id) => {
                let field = self.types[id].fields.get(index as usize)?;
                (field.ty.ty, field.offset)
            }
            _ => return None,
        };
        Some(Slot { ty, offset: aggregate.offset + offset, may_grow: false })
    }

    /// Moves on, closing the aggregates that are full and have no braces of their own.
    fn advance(&self, path: &mut Path) {
        while let Some(cursor) = path.last_mut() {
            cursor.index = match cursor.aggregate.ty {
                Type::Record(id) if self.types[id].kind == RecordKind::Union => u64::MAX,
                _ => cursor.index + 1,
            };
            if self.slot_at(*cursor).is_some() {
                return;
            }
            path.pop();
        }
    }

    /// The path to the part of `root` that `designators` name.
    fn designate(&mut self, root: Slot, designators: &[Designator<'a>]) -> Option<Path> {
        let mut path = Path::new();
        let mut slot = root;
        for &designator in designators {
            match designator {
                Designator::Member(name) => loop {
                    let (index, field) = self.find_field(slot.ty, name)?;
                    path.push(Cursor { aggregate: slot, index: index as u64 });
                    slot = Slot {
                        ty: field.ty.ty,
                        offset: slot.offset + field.offset,
                        may_grow: false,
                    };
                    if field.name != Symbol::EMPTY {
                        break;
                    }
                },
                Designator::Index(expr) => {
                    let index = self.integer_constant(expr)?;
                    let cursor = Cursor { aggregate: slot, index: index as u64 };
                    let is_array = matches!(slot.ty, Type::Array(_))
                        && (path.is_empty() || self.types.is_complete(slot.ty));
                    let Some(element) = self.slot_at(cursor).filter(|_| is_array) else {
                        let name = self.types.name(slot.ty);
                        self.error(expr.span, format!("'{name}' has no element {index}"));
                        return None;
                    };
                    path.push(cursor);
                    slot = element;
                }
            }
        }
        Some(path)
    }

    fn report_excess(&mut self, slot: Slot, init: Init<'a>) {
        let message =
            format!("excess element in the initialiser of '{}'", self.types.name(slot.ty));
        self.warning(Warning::ExcessInitializers, init.span(), message);
    }

    fn is_string_for(&self, ty: Type, value: Expr<'a>) -> bool {
        let is_text = |id: ArrayId| {
            use Scalar::{Char, SChar, UChar};
            matches!(self.types[id].element, Type::Scalar(Char | SChar | UChar))
        };
        matches!(ty, Type::Array(id) if is_text(id))
            && matches!(value.kind, Kind::Global(id) if self.program.globals[id].name == Symbol::EMPTY)
            && matches!(value.ty, Type::Array(id) if is_text(id))
    }

    fn fill_string(&mut self, slot: Slot, text: Expr<'a>, parts: &mut Parts<'a>) -> u64 {
        let length = self.types.size(text.ty);
        let room = if self.types.is_complete(slot.ty) { self.types.size(slot.ty) } else { length };
        if length > room + 1 {
            self.warning(
                Warning::ExcessInitializers,
                text.span,
                format!("string is too long for '{}'", self.types.name(slot.ty)),
            );
        }
        let element = self.types.innermost(slot.ty);
        for part in self.copied_parts(text).unwrap_or_default() {
            if part.offset < room {
                parts.insert(slot.offset + part.offset, self.convert(part.value, element));
            }
        }
        length
    }

    fn braced_vector(&mut self, ty: Type, items: &[InitItem<'a>], span: Span) -> Expr<'a> {
        let mut lanes = Vec::new();
        for item in items {
            match *item {
                InitItem { designators: [], init: Init::Expr(value), .. } => lanes.push(value),
                _ => return self.reject(item.init.span(), "expected a scalar or a vector"),
            }
        }
        let given: usize = lanes.iter().map(|value| usize::from(value.ty.lanes())).sum();
        if (1..ty.lanes().into()).contains(&given) {
            self.unportable(span, "vector in braces that leaves components out");
        }
        let zero = self.constant(0, Type::Scalar(Scalar::Int), span);
        lanes.extend((given..ty.lanes().into()).map(|_| zero));
        self.vector_literal(ty, &lanes, span)
    }

    /// Requires every part to be known before the program runs.
    pub(super) fn static_initializer(&mut self, parts: Initializer<'a>) -> Initializer<'a> {
        let mut known = Vec::with_capacity(parts.len());
        with_stack(|| self.collect_static(parts, 0, &mut known));
        self.arena.alloc_slice_copy(&known)
    }

    fn collect_static(&mut self, parts: &[Part<'a>], base: u64, known: &mut Vec<Part<'a>>) {
        for &Part { offset, value } in parts {
            let offset = base + offset;
            let value = match value.kind {
                Kind::Convert(address)
                    if address.ty.is_pointer() && self.types.size(value.ty) == 8 =>
                {
                    address
                }
                _ => value,
            };
            match value.kind {
                Kind::Error => {}
                Kind::Address(id, _) if self.program.globals[id].ty.space() == Space::Local => {
                    self.error(value.span, "the address of a local variable is not a constant");
                }
                Kind::Convert(number) if let Some(value) = self.saturated(number, value.ty) => {
                    known.push(Part { offset, value });
                }
                _ if value.is_constant() => known.push(Part { offset, value }),
                Kind::Load(place) if let Some(inner) = self.copied_parts(place) => {
                    let is_literal = matches!(place.kind, Kind::Temporary(_));
                    if !is_literal && !self.may_imply(inner.len() as u64, value.span) {
                        return;
                    }
                    with_stack(|| self.collect_static(&inner, offset, known));
                }
                _ => {
                    self.error(value.span, "initialiser is not a compile-time constant");
                }
            }
        }
    }

    /// What a copy of `place` starts as, if it is a literal or is part of something unchanging.
    fn copied_parts(&self, place: Expr<'a>) -> Option<Vec<Part<'a>>> {
        let (parts, start) = match place.kind {
            Kind::Global(id) if self.program.globals[id].name == Symbol::EMPTY => {
                (self.program.globals[id].init?, 0)
            }
            _ => self.fixed_contents(place)?,
        };
        let end = start.checked_add(self.types.size(place.ty))?;
        let from = |bound| parts.partition_point(|part| part.offset < bound);
        let inside = &parts[from(start)..from(end)];
        let ends_by =
            |part: &Part<'a>, bound| part.offset + self.types.size(part.value.ty) <= bound;
        let is_whole = parts[..from(start)].last().is_none_or(|part| ends_by(part, start))
            && inside.last().is_none_or(|part| ends_by(part, end));
        is_whole.then(|| {
            inside.iter().map(|part| Part { offset: part.offset - start, ..*part }).collect()
        })
    }
}
