//! Which accesses may touch the same memory.
//!
//! Two accesses are apart if their spaces differ, if they lie in different objects, or if they are
//! at constant offsets from one pointer that do not overlap.

use gantry_ir::{
    Block, Cast, Cfg, Effect, Function, Global, Op, SecondaryMap, Slot, Space, Value, ssa,
};

use crate::facts::Facts;

/// A pointer as a base and a constant number of bytes, which simplified code adds last.
pub fn split_offset(function: &Function, pointer: Value) -> (Value, i64) {
    match (function.op(pointer), function.args(pointer)) {
        (Op::PtrAdd, &[base, offset]) if let Some(bytes) = function.signed(offset) => (base, bytes),
        _ => (pointer, 0),
    }
}

/// The object that a pointer was derived from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Root {
    Slot(Slot),
    Global(Global),
    /// What the pointer at this offset of the argument block points to.
    Argument(u32),
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Origin {
    pub root: Root,
    /// Generic only if nothing better is known.
    pub space: Space,
}

impl Origin {
    fn either(self, other: Self) -> Self {
        Self {
            root: if self.root == other.root { self.root } else { Root::Unknown },
            space: if self.space == other.space { self.space } else { Space::Generic },
        }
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
    const ANYWHERE: Self =
        Self { origin: Origin { root: Root::Unknown, space: Space::Generic }, span: None };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Touch {
    Reads(Extent),
    /// It may read there too, unless it is a plain store. What orders memory writes everywhere.
    Writes(Extent),
}

pub struct Aliases<'a> {
    facts: &'a Facts,
    origins: SecondaryMap<Value, Option<Origin>>,
}

impl<'a> Aliases<'a> {
    pub fn new(function: &Function, cfg: &Cfg, facts: &'a Facts) -> Self {
        let mut aliases = Self { facts, origins: SecondaryMap::new() };
        // Optimistic about what comes back around a loop, so repeated while a parameter changes.
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in cfg.order() {
                let data = &function.blocks[block];
                for (index, &param) in data.params.iter().enumerate() {
                    if let Some(space) = function.ty(param).space() {
                        let args = ssa::arguments(function, cfg, block, index);
                        let origins = args.filter_map(|arg| aliases.known(function, arg));
                        let origin = origins.chain(aliases.origins[param]).reduce(Origin::either);
                        let origin = origin.or(Some(Origin { root: Root::Unknown, space }));
                        changed |= std::mem::replace(&mut aliases.origins[param], origin) != origin;
                    }
                }
                for &value in data.insts.iter().filter(|&&value| function.ty(value).is_ptr()) {
                    aliases.origins[value] = Some(aliases.derive(function, value));
                }
            }
        }
        aliases
    }

    fn known(&self, function: &Function, pointer: Value) -> Option<Origin> {
        match function.op(pointer) {
            Op::Const(_) => Some(self.origin(function, pointer)),
            _ => self.origins[pointer],
        }
    }

    pub fn origin(&self, function: &Function, pointer: Value) -> Origin {
        let space = function.ty(pointer).space().unwrap_or(Space::Generic);
        self.origins[pointer].unwrap_or(Origin { root: Root::Unknown, space })
    }

    fn derive(&self, function: &Function, pointer: Value) -> Origin {
        let of = |index: usize| self.origin(function, function.args(pointer)[index]);
        let space = function.ty(pointer).space().unwrap_or(Space::Generic);
        let root = match function.op(pointer) {
            Op::PtrAdd | Op::Splat | Op::Extract(_) => return of(0),
            Op::Select => return of(1).either(of(2)),
            Op::Convert(Cast::Bitcast) if [Space::Generic, of(0).space].contains(&space) => {
                return of(0);
            }
            Op::SlotAddr(slot) => Root::Slot(slot),
            Op::GlobalAddr(global) => Root::Global(global),
            Op::Argument(offset) if !function.ty(pointer).is_vector() => Root::Argument(offset),
            _ => Root::Unknown,
        };
        Origin { root, space }
    }

    /// What an instruction does to memory, if anything.
    pub fn touch(&self, function: &Function, value: Value) -> Option<Touch> {
        let (op, args) = (function.op(value), function.args(value));
        let whole = || Extent { origin: self.origin(function, args[0]), span: None };
        let lanes_of = |data| {
            let (base, start) = split_offset(function, args[0]);
            let end = start.checked_add(function.ty(data).bytes().into());
            Extent { span: end.map(|end| Span { base, start, end }), ..whole() }
        };
        Some(match op {
            Op::Load(access) | Op::Store(access) if access.volatile => {
                Touch::Writes(Extent::ANYWHERE)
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
        let spaces = [a.origin.space, b.origin.space];
        if let (Some(a), Some(b)) = (a.span, b.span)
            && a.base == b.base
        {
            return a.start < b.end && b.start < a.end;
        }
        if spaces.contains(&Space::Constant)
            || spaces[0] != spaces[1] && !spaces.contains(&Space::Generic)
        {
            return false;
        }
        let is_exclusive = |root| match root {
            Root::Argument(offset) => self.facts.exclusive_arguments.contains(&offset),
            _ => false,
        };
        match (a.origin.root, b.origin.root) {
            (Root::Unknown, _) | (_, Root::Unknown) => true,
            (x, y) if x == y => true,
            (x @ Root::Argument(_), y) | (y, x @ Root::Argument(_)) => {
                spaces[0] != Space::Local && !is_exclusive(x) && !is_exclusive(y)
            }
            _ => false,
        }
    }
}

/// What a stretch of code may write. It stays small by growing vaguer.
#[derive(Clone, Default)]
pub struct Writes(Vec<Extent>);

impl Writes {
    const MAX: usize = 32;

    pub fn of(aliases: &Aliases<'_>, function: &Function, blocks: &[Block]) -> Self {
        let mut writes = Self::default();
        for &value in blocks.iter().flat_map(|&block| &function.blocks[block].insts) {
            if let Some(Touch::Writes(extent)) = aliases.touch(function, value) {
                writes.add(extent);
            }
        }
        writes
    }

    fn add(&mut self, extent: Extent) {
        if self.0.contains(&extent) {
            return;
        }
        self.0.push(extent);
        if self.0.len() > Self::MAX {
            self.0.iter_mut().for_each(|extent| extent.span = None);
            self.0.sort_unstable();
            self.0.dedup();
        }
        if self.0.len() > Self::MAX {
            self.0 = vec![Extent::ANYWHERE];
        }
    }

    pub fn may_change(&self, aliases: &Aliases<'_>, extent: &Extent) -> bool {
        self.0.iter().any(|written| aliases.may_conflict(written, extent))
    }
}
