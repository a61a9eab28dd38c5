//! What a kernel can observe of how it is run, and so how its launches may be divided.

use gantry_abi::partition::Parts;
use gantry_abi::{MAX_GROUP_SIZE, NdRange};
use gantry_ir::{Home, Module, Op, Query, Space};

/// What work-groups mean to a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Grouping {
    /// Nothing: its items are just points of the global range.
    Unseen,
    /// It asks for local or group ids, which could be worked out from the global ones.
    Numbered,
    /// The items of a group work together.
    Shared,
}

/// What a kernel can observe of how it is run, whatever the launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Traits {
    pub grouping: Grouping,
    pub has_barriers: bool,
    pub uses_sub_groups: bool,
}

impl Traits {
    pub fn of(module: &Module) -> Self {
        let mut traits =
            Self { grouping: Grouping::Unseen, has_barriers: false, uses_sub_groups: false };
        for inst in module.functions.values().flat_map(|function| function.values.values()) {
            traits.has_barriers |= inst.op == Op::Barrier;
            traits.uses_sub_groups |= inst.op.is_convergent() && inst.op != Op::Barrier;
            traits.grouping = traits.grouping.max(match inst.op {
                Op::Query(Query::LocalId(_) | Query::GroupId(_) | Query::LocalSize(_)) => {
                    Grouping::Numbered
                }
                Op::GlobalAddr(global) if module.globals[global].home == Home::Group => {
                    Grouping::Shared
                }
                Op::Argument(_) if inst.ty.space() == Some(Space::Local) => Grouping::Shared,
                op if op.is_convergent() => Grouping::Shared,
                _ => Grouping::Unseen,
            });
        }
        traits
    }
}

/// What the choice of [`Parts`] needs to know of the kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Division {
    pub grouping: Grouping,
    /// It gains little from knowing the global size, and is slow to compile again for another.
    pub is_large: bool,
    /// It has a loop and a means of synchronising, so the order of its items may matter.
    pub may_wait: bool,
    /// Its items may then differ in their cost.
    pub has_loops: bool,
}

/// With no more items than this for each thread, tiles would be too few to even out their costs.
const FEW_ITEMS: u64 = 128;

impl Division {
    pub fn parts(self, range: &NdRange) -> Parts {
        let has_whole_registers = range.local_size[0].is_multiple_of(8);
        // A loop over global ids steps a little past the last.
        let end = |dim: usize| range.global_offset[dim].saturating_add(range.global_size[dim]);
        let could_wrap = (0..3).any(|dim| end(dim) > u64::MAX - MAX_GROUP_SIZE);
        // Each group of so few has a thread, and may count on the others running meanwhile.
        let is_few = self.grouping != Grouping::Unseen && range.num_groups[0] <= range.threads;
        let are_few_and_alone = range.local_size == [1; 3]
            && matches!(range.global_size, [items, 1, 1] if items <= FEW_ITEMS * range.threads);
        match self.grouping {
            _ if could_wrap => Parts::Groups,
            // Tiles are in the order of the groups only in one dimension.
            _ if self.may_wait && (is_few || range.global_size[1..] != [1; 2]) => Parts::Groups,
            Grouping::Shared => Parts::Groups,
            Grouping::Numbered if has_whole_registers || !range.has_even_groups() => Parts::Groups,
            _ if self.is_large => Parts::FineTiles,
            _ if self.has_loops && are_few_and_alone => Parts::Items,
            _ => Parts::Tiles,
        }
    }
}
