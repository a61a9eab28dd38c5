//! Which accesses may touch the same memory.
//!
//! Two accesses are apart if their spaces differ, if they lie in different objects, or if they are
//! at constant offsets from one pointer that do not overlap.

use super::facts::Facts;
use super::origin::{Origin, Origins, Root};
use crate::{Block, Cfg, Effect, Function, Op, Space, Type, Value};

/// A pointer as a base and a constant number of bytes, which simplified code adds last.
pub fn split_offset(function: &Function, pointer: Value) -> (Value, i64) {
    match (function.op(pointer), function.args(pointer)) {
        (Op::PtrAdd, &[base, offset]) if let Some(bytes) = function.signed(offset) => (base, bytes),
        _ => (pointer, 0),
    }
}

/// The bytes from `base + start` up to `base + end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub base: Value,
    pub start: i64,
    pub end: i64,
}

/// The memory that an access may reach: without a span, all that its origin does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Extent {
    pub origin: Origin,
    pub span: Option<Span>,
}

impl Extent {
    const ANYWHERE: Self = Self { origin: Origin::unknown(Space::Generic), span: None };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Touch {
    Reads(Extent),
    /// It may read there too, unless it is a plain store. What orders memory writes everywhere.
    Writes(Extent),
}

pub struct Aliases<'a> {
    facts: &'a Facts,
    pub origins: Origins,
}

impl<'a> Aliases<'a> {
    pub fn new(function: &Function, cfg: &Cfg, facts: &'a Facts) -> Self {
        Self { facts, origins: Origins::new(function, cfg, facts) }
    }

    pub fn origin(&self, function: &Function, pointer: Value) -> Origin {
        self.origins.of(function, pointer)
    }

    /// The memory of a value of type `ty` at `pointer`.
    pub fn extent(&self, function: &Function, pointer: Value, ty: Type) -> Extent {
        let (base, start) = split_offset(function, pointer);
        let span = start.checked_add(ty.bytes().into()).map(|end| Span { base, start, end });
        Extent { origin: self.origin(function, pointer), span }
    }

    /// What an instruction does to memory, if anything.
    pub fn touch(&self, function: &Function, value: Value) -> Option<Touch> {
        let (op, args) = (function.op(value), function.args(value));
        let whole = || Extent { origin: self.origin(function, args[0]), span: None };
        let lanes_of = |data| self.extent(function, args[0], function.ty(data));
        Some(match op {
            Op::Load(access) | Op::Store(access) if access.volatile => {
                // No other item sees private memory, so an access to it orders nothing else.
                let own = Some(whole()).filter(|it| it.origin.space == Space::Private);
                Touch::Writes(own.unwrap_or(Extent::ANYWHERE))
            }
            Op::Load(_) | Op::MaskedLoad => Touch::Reads(lanes_of(value)),
            Op::Store(_) | Op::MaskedStore => Touch::Writes(lanes_of(args[1])),
            Op::Gather { .. } => Touch::Reads(whole()),
            Op::Scatter { .. } | Op::MemSet => Touch::Writes(whole()),
            Op::Write(_) => return None,
            _ if op.effect() == Effect::Writes => Touch::Writes(Extent::ANYWHERE),
            _ => return None,
        })
    }

    /// Whether a write to one may change the other. A base that both name must have one value for
    /// both: they are in the same iteration of any loop that defines it.
    pub fn may_conflict(&self, a: &Extent, b: &Extent) -> bool {
        match (a.span, b.span) {
            (Some(a), Some(b)) if a.base == b.base => a.start < b.end && b.start < a.end,
            _ => may_share_memory(self.facts, a.origin, b.origin),
        }
    }
}

/// Whether a write through a pointer of either origin may change what the other points to.
pub fn may_share_memory(facts: &Facts, a: Origin, b: Origin) -> bool {
    let (Some(space), Some(other_space)) = (writable_space(a), writable_space(b)) else {
        return false;
    };
    if space != other_space && ![space, other_space].contains(&Space::Generic) {
        return false;
    }
    let is_exclusive = |root| match root {
        Root::Argument(offset) => facts.objects.get(&offset).is_some_and(|it| it.is_exclusive),
        _ => false,
    };
    match (a.root, b.root) {
        (Root::Unknown, _) | (_, Root::Unknown) => true,
        (x, y) if x == y => true,
        (x @ Root::Argument(_), y) | (y, x @ Root::Argument(_)) => {
            space != Space::Local && !is_exclusive(x) && !is_exclusive(y)
        }
        _ => false,
    }
}

/// The space through which the memory could be written. A buffer may be passed as constant and as
/// global at once.
fn writable_space(origin: Origin) -> Option<Space> {
    match (origin.space, origin.root) {
        (Space::Constant, Root::Argument(_) | Root::Unknown) => Some(Space::Global),
        (Space::Constant, _) => None,
        (space, _) => Some(space),
    }
}

/// What a stretch of code may write. It stays small by growing vaguer.
#[derive(Clone, Default)]
pub struct Writes(Vec<Extent>);

impl Writes {
    const MAX: usize = 32;
    /// The ways to grow vaguer, the mildest first. Inlining makes many private objects.
    const BLURS: [fn(&mut Extent); 3] = [
        |extent| extent.span = None,
        |extent| {
            if extent.origin.space == Space::Private {
                extent.origin = Origin::unknown(Space::Private);
            }
        },
        |extent| *extent = Extent::ANYWHERE,
    ];

    pub fn of(aliases: &Aliases<'_>, function: &Function, blocks: &[Block]) -> Self {
        let mut writes = Self::default();
        for &value in blocks.iter().flat_map(|&block| &function.blocks[block].insts) {
            if let Some(Touch::Writes(extent)) = aliases.touch(function, value) {
                writes.add(extent);
            }
        }
        writes
    }

    pub fn add(&mut self, extent: Extent) {
        if self.0.contains(&extent) {
            return;
        }
        self.0.push(extent);
        for blur in Self::BLURS {
            if self.0.len() > Self::MAX {
                self.0.iter_mut().for_each(blur);
                self.0.sort_unstable();
                self.0.dedup();
            }
        }
    }

    pub fn may_change(&self, aliases: &Aliases<'_>, extent: &Extent) -> bool {
        self.0.iter().any(|written| aliases.may_conflict(written, extent))
    }
}
