//! Which object each pointer was derived from.
//!
//! A pointer may lie anywhere, as `p - start` does when it is hoisted out of `p[i - start]`. The
//! claim is only that an *access* through it lies in its object.

use super::facts::Facts;
use crate::{
    BinOp, Builder, Cast, Cfg, Function, Global, Op, Query, Scalar, SecondaryMap, Slot, Space,
    Type, Value, ssa,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Root {
    Slot(Slot),
    Global(Global),
    /// The memory that is passed at this offset of the argument block.
    Argument(u32),
    ArgumentBlock,
    LaunchRecord,
    Unknown,
}

impl Root {
    /// The operation that gives the object's first address.
    pub fn start(self) -> Option<Op> {
        Some(match self {
            Self::Slot(slot) => Op::SlotAddr(slot),
            Self::Global(global) => Op::GlobalAddr(global),
            Self::Argument(offset) => Op::Argument(offset),
            Self::ArgumentBlock => Op::Query(Query::Arguments),
            Self::LaunchRecord => Op::Query(Query::Launch),
            Self::Unknown => return None,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Origin {
    pub root: Root,
    /// Generic only if nothing better is known.
    pub space: Space,
    /// Unless it is in scratch memory, the object is [small](crate::analysis::facts::SMALL_OBJECT).
    pub is_small: bool,
}

impl Origin {
    pub const fn unknown(space: Space) -> Self {
        Self { root: Root::Unknown, space, is_small: space.is_scratch() }
    }

    fn either(self, other: Self) -> Self {
        Self {
            root: if self.root == other.root { self.root } else { Root::Unknown },
            space: if self.space == other.space { self.space } else { Space::Generic },
            is_small: self.is_small && other.is_small,
        }
    }
}

#[derive(Clone)]
pub struct Origins(SecondaryMap<Value, Option<Origin>>);

impl Origins {
    pub fn new(function: &Function, cfg: &Cfg, facts: &Facts) -> Self {
        let mut origins = Self(SecondaryMap::new());
        // Optimistic about what comes back around a loop, so repeated while a parameter changes.
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in cfg.order() {
                let data = &function.blocks[block];
                for (index, &param) in data.params.iter().enumerate() {
                    if let Some(space) = function.ty(param).space() {
                        let args = ssa::arguments(function, cfg, block, index);
                        let known = args.filter_map(|arg| origins.so_far(function, arg));
                        let origin = known.chain(origins.0[param]).reduce(Origin::either);
                        let origin = origin.or(Some(Origin::unknown(space)));
                        changed |= std::mem::replace(&mut origins.0[param], origin) != origin;
                    }
                }
                for &value in data.insts.iter().filter(|&&value| function.ty(value).is_ptr()) {
                    origins.0[value] = Some(origins.derive(function, facts, value));
                }
            }
        }
        origins
    }

    pub fn of(&self, function: &Function, pointer: Value) -> Origin {
        let space = function.ty(pointer).space().unwrap_or(Space::Generic);
        self.0[pointer].unwrap_or(Origin::unknown(space))
    }

    /// Writes `copy`, which is `pointer` after a trip through memory or a parameter, as an offset
    /// from its object. That carries the origin into the function that is being built.
    pub fn rebase(&self, b: &mut Builder, pointer: Value, copy: Value) -> Value {
        let Some(Origin { root: root @ (Root::Argument(_) | Root::Global(_)), space, .. }) =
            self.0[pointer].filter(|origin| b.ty(copy) == Type::ptr(origin.space))
        else {
            return copy;
        };
        let start = b.emit(root.start().expect("the root is known"), Type::ptr(space), &[]);
        let [to, from] = [copy, start].map(|end| b.bitcast(Scalar::I64, end));
        let offset = b.binary(BinOp::Sub, to, from);
        b.ptr_add(start, offset)
    }

    fn so_far(&self, function: &Function, pointer: Value) -> Option<Origin> {
        match function.op(pointer) {
            Op::Const(_) => Some(self.of(function, pointer)),
            _ => self.0[pointer],
        }
    }

    fn derive(&self, function: &Function, facts: &Facts, pointer: Value) -> Origin {
        let of = |index: usize| self.of(function, function.args(pointer)[index]);
        let ty = function.ty(pointer);
        let space = ty.space().unwrap_or(Space::Generic);
        let (root, is_small) = match function.op(pointer) {
            Op::PtrAdd | Op::Splat | Op::Extract(_) => return of(0),
            Op::Select => return of(1).either(of(2)),
            Op::Convert(Cast::Bitcast) if [Space::Generic, of(0).space].contains(&space) => {
                return of(0);
            }
            Op::SlotAddr(slot) => (Root::Slot(slot), true),
            Op::GlobalAddr(global) => {
                (Root::Global(global), space.is_scratch() || facts.small_variables)
            }
            Op::Query(Query::Arguments) => (Root::ArgumentBlock, true),
            Op::Query(Query::Launch) => (Root::LaunchRecord, true),
            Op::Argument(offset) if ty == Type::ptr(Space::Local) => (Root::Argument(offset), true),
            // A pointer inside a struct or a vector is not among the objects.
            Op::Argument(offset)
                if !ty.is_vector()
                    && let Some(object) = facts.objects.get(&offset) =>
            {
                (Root::Argument(offset), object.is_small)
            }
            _ => return Origin::unknown(space),
        };
        Origin { root, space, is_small }
    }
}
