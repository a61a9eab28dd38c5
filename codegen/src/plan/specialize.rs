//! What a compile takes for granted about its launches, and the check that a launch complies.
//!
//! A kernel's first tuned code assumes all that it can. When a launch breaks an assumption, the next
//! compile does without it, and after a few such rounds without any that could change.

use std::hash::BuildHasher;
use std::ops::Range;

use gantry_abi::partition::{Partition, Parts};
use gantry_abi::{ArgumentKind, KernelInfo, MAX_GROUP_SIZE, NdRange};
use gantry_backend::{Machine, Processor, Tier};
use gantry_ir::Query;
use gantry_ir::analysis::facts::{Facts, Object, SMALL_OBJECT};
use rustc_hash::FxBuildHasher;

use super::Schedule;
use crate::kernel::Kernel;
use crate::traits::{Division, Grouping};

/// After this many compiles, sizes and scalars are no longer assumed to stay as they are.
const HOPEFUL_COMPILES: usize = 3;
/// Scratch memory is laid out for at least this many items where the group's size is left open.
const LEAST_CAPACITY: u64 = 64;
/// The ids of a small range, and a few steps past them, fit an `int`.
const SMALL_ID: u64 = i32::MAX as u64 - 1024;
/// A work-item loop longer than this is simply long.
const LONG_LOOP: u64 = 64;
/// With fewer parts than this for each thread, a thread seldom gets neighbouring ones together.
const MANY_PARTS: u64 = 12;

/// The bytes that the last-level caches are taken to hold: in all, or for each thread if that is more.
const SHARED_CACHE: u64 = 32 << 20;
const CACHE_PER_THREAD: u64 = 4 << 20;

/// A launch as the compiler sees it.
#[derive(Clone, Copy)]
pub struct LaunchView<'a> {
    pub range: &'a NdRange,
    /// The argument block.
    pub arguments: &'a [u8],
    /// For each argument, the addresses that it can reach: those of its buffer, image or shared
    /// allocation, all of them for any other pointer, none for anything else.
    pub extents: &'a [Range<usize>],
}

/// The length of the work-item loop along an axis.
#[derive(Clone, Copy)]
pub struct Extent {
    pub typical: u64,
    /// It is always a multiple of this.
    pub granule: u64,
}

impl Extent {
    /// The extent of the loop's pieces of `length`, a power of two, or `u64::MAX` for no pieces.
    pub fn cut(self, length: u64) -> Self {
        if length == u64::MAX {
            return self;
        }
        Self {
            typical: self.typical.min(length),
            granule: 1 << (self.granule | length).trailing_zeros(),
        }
    }
}

/// An offset in the argument block, and the bytes there.
type Known = (u32, Box<[u8]>);

/// The tier and the assumptions of one compile. It is the key of compiled code.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Specialization {
    pub processor: Processor,
    pub tier: Tier,
    pub schedule: Schedule,
    work_dim: Option<u64>,
    /// With the number of threads, which decides the partition.
    global_size: Option<([u64; 3], u64)>,
    local_size: Option<[u64; 3]>,
    zero_offset: bool,
    pub(crate) small_ids: bool,
    pub(crate) even_groups: bool,
    /// No group has more items.
    group_capacity: u64,
    /// The work-item loops are not much longer than this, or more lanes would be better.
    lengths: [u64; 3],
    division: Division,
    pub(crate) parts: Parts,
    /// The arguments whose memory overlaps no other's.
    exclusive: Vec<usize>,
    /// The arguments that are [small objects](SMALL_OBJECT).
    small: Vec<usize>,
    /// Those that are [vast](Object::is_vast).
    vast: Vec<usize>,
    /// Known ranges of the argument block: those that are always folded, and scalars.
    folded: Vec<Known>,
    scalars: Vec<Known>,
}

impl Kernel {
    /// The assumptions worth making for `launch`, less those of `earlier` compiles that it breaks.
    /// So a kernel's variants grow more general, and their number is bounded.
    pub fn specialize<'s>(
        &self,
        processor: Processor,
        tier: Tier,
        launch: LaunchView<'_>,
        earlier: impl IntoIterator<Item = &'s Specialization>,
    ) -> Specialization {
        Specialization::new(processor, tier, self, launch, &earlier.into_iter().collect::<Vec<_>>())
    }

    pub(crate) fn facts(&self, assumed: &Specialization) -> Facts {
        let small_variables = self.module.globals.values().all(|it| it.size < SMALL_OBJECT);
        Facts { small_variables, ..assumed.facts(&self.info) }
    }
}

impl Specialization {
    fn new(
        processor: Processor,
        tier: Tier,
        kernel: &Kernel,
        launch: LaunchView,
        earlier: &[&Self],
    ) -> Self {
        let range = launch.range;
        let contents = |at: &Range<u32>| {
            (at.start, launch.arguments[at.start as usize..at.end as usize].into())
        };
        let folded: Vec<_> = kernel.info.folded_bytes.iter().map(contents).collect();
        // Another image format is no reason to expect other sizes.
        let alike: Vec<&Self> =
            earlier.iter().copied().filter(|other| other.folded == folded).collect();
        let parts = kernel.division.parts(range);
        let is_tuned = tier.is_tuned();
        let is_hopeful = is_tuned && alike.len() < HOPEFUL_COMPILES;
        let always = |held: fn(&Self) -> bool| is_tuned && earlier.iter().all(|other| held(other));

        let global_size = Some((range.global_size, range.threads));
        let global_size = global_size.filter(|_| {
            is_hopeful
                && !kernel.division.is_large
                && earlier.iter().all(|o| o.global_size == global_size)
        });
        let local_size = Some(range.local_size).filter(|_| is_hopeful);
        // Kernels that see their groups gain so much from the size that each gets its own code.
        let local_size = local_size.filter(|_| {
            kernel.division.grouping != Grouping::Unseen
                || earlier.iter().all(|o| o.local_size == local_size)
        });
        let group_capacity = match local_size {
            _ if !kernel.traits.has_barriers => u64::MAX,
            Some(_) => range.group_size().next_multiple_of(LONG_LOOP),
            None => range.group_size().next_power_of_two().max(LEAST_CAPACITY),
        };
        let is_steady =
            |known: &Known| is_hopeful && earlier.iter().all(|o| o.scalars.contains(known));
        // The arguments that have a property now, and have had it in every compile so far.
        let is_likely = is_hopeful || is_tuned && alike.len() == HOPEFUL_COMPILES;
        let having = |holds: fn(LaunchView, usize) -> bool, held: fn(&Self) -> &[usize]| {
            let arguments = kernel.info.arguments.iter().enumerate();
            let objects = arguments.filter(|(_, it)| is_object(it.kind)).map(|(index, _)| index);
            let steady = objects.filter(|index| earlier.iter().all(|o| held(o).contains(index)));
            steady.filter(|&index| holds(launch, index)).collect::<Vec<_>>()
        };
        // Late compiles give up on all at once, which bounds their number.
        let kept = |holds, held: fn(&Self) -> &[usize]| {
            let is_known =
                |set: &Vec<usize>| is_tuned && earlier.iter().any(|other| held(other) == set);
            Some(having(holds, held)).filter(|set| is_likely || is_known(set)).unwrap_or_default()
        };
        let mut lengths = if is_tuned { loop_lengths(range, parts) } else { [LONG_LOOP; 3] };
        if parts == Parts::FineTiles && range.work_dim == 1 {
            lengths[0] = LONG_LOOP;
        }
        Self {
            processor,
            tier,
            schedule: Schedule::default(),
            work_dim: Some(range.work_dim)
                .filter(|&dims| earlier.iter().all(|o| o.work_dim == Some(dims))),
            global_size,
            local_size,
            zero_offset: always(|other| other.zero_offset) && range.global_offset == [0; 3],
            small_ids: always(|other| other.small_ids) && has_small_ids(range),
            even_groups: range.has_even_groups() && earlier.iter().all(|other| other.even_groups),
            group_capacity,
            lengths,
            division: kernel.division,
            parts,
            exclusive: kept(overlaps_no_other, |other| &other.exclusive),
            small: kept(is_small, |other| &other.small),
            vast: kept(is_vast, |other| &other.vast),
            scalars: kernel.scalars.iter().map(contents).filter(is_steady).collect(),
            folded,
        }
    }

    /// Digests of the numbers that it takes to stay as they are: the global size, then each scalar.
    pub fn guesses(&self) -> Vec<u64> {
        let scalars = self.scalars.iter().map(|known| FxBuildHasher.hash_one(known));
        [FxBuildHasher.hash_one(self.global_size)].into_iter().chain(scalars).collect()
    }

    /// No longer assumes the [guesses](Self::guesses) whose index `is_doubtful`.
    pub fn give_up(&mut self, is_doubtful: impl Fn(usize) -> bool) {
        self.global_size.take_if(|_| is_doubtful(0));
        let mut indices = 1..;
        self.scalars.retain(|_| !indices.next().is_some_and(&is_doubtful));
    }

    fn known(&self) -> impl Iterator<Item = &Known> {
        self.folded.iter().chain(&self.scalars)
    }

    pub fn machine(&self) -> Machine {
        let widest = self.tier.machine(self.processor);
        widest
            .halved()
            .filter(|it| self.schedule.bits == Some(it.register_bits()))
            .unwrap_or(widest)
    }

    /// Whether code compiled for this is right for `launch`. It is cheap and allocates nothing.
    pub fn holds_for(&self, launch: LaunchView<'_>) -> bool {
        let range = launch.range;
        self.known().all(|(at, bytes)| launch.arguments[*at as usize..].starts_with(bytes))
            && self.work_dim.is_none_or(|dims| dims == range.work_dim)
            && self.global_size.is_none_or(|size| size == (range.global_size, range.threads))
            && self.local_size.is_none_or(|size| size == range.local_size)
            && range.group_size() <= self.group_capacity
            && self.division.parts(range) == self.parts
            && (self.global_size.is_some() && self.local_size.is_some()
                || self.has_lanes_for(range))
            && (!self.zero_offset || range.global_offset == [0; 3])
            && (!self.small_ids || has_small_ids(range))
            && (!self.even_groups || range.has_even_groups())
            && self.small.iter().all(|&index| is_small(launch, index))
            && self.vast.iter().all(|&index| is_vast(launch, index))
            && self.exclusive.iter().all(|&index| overlaps_no_other(launch, index))
    }

    /// How many items of a group need room for what they keep across a barrier.
    pub(crate) fn most_items(&self) -> u64 {
        let known = self.local_size.map(|size| size.iter().product::<u64>());
        let most = known.map_or(MAX_GROUP_SIZE, |items| items.next_multiple_of(LONG_LOOP));
        most.min(self.group_capacity)
    }

    fn has_lanes_for(&self, range: &NdRange) -> bool {
        let lengths = loop_lengths(range, self.parts);
        self.lengths[0] == LONG_LOOP || (0..3).all(|dim| lengths[dim] < 4 * self.lengths[dim])
    }

    pub(crate) fn facts(&self, info: &KernelInfo) -> Facts {
        let mut facts = Facts::default();
        let mut bound = |query, least, most| _ = facts.queries.insert(query, least..=most);
        let exactly_or = |known: Option<u64>, least, most| known.map_or((least, most), |n| (n, n));
        let (least, most) = exactly_or(self.work_dim, 1, 3);
        bound(Query::WorkDim, least, most);
        bound(Query::MaxSubGroupSize, info.sub_group_size().into(), info.sub_group_size().into());
        for dim in 0..3 {
            let (global, local) = self.sizes(dim.into(), info);
            let largest = if self.small_ids { SMALL_ID } else { u64::MAX };
            let is_unused = self.work_dim.is_some_and(|dims| u64::from(dim) >= dims);
            let (least_items, most_items) = exactly_or(global, 1, largest);
            let (least_size, most_size) = exactly_or(local, 1, MAX_GROUP_SIZE);
            let most_groups = most_items.div_ceil(least_size);
            let most_offset = if self.zero_offset || is_unused { 0 } else { largest };
            bound(Query::GlobalOffset(dim), 0, most_offset);
            bound(Query::GlobalSize(dim), least_items, most_items);
            bound(Query::GlobalId(dim), 0, most_offset.max(most_items) - 1);
            bound(Query::EnqueuedLocalSize(dim), least_size, most_size);
            bound(Query::LocalSize(dim), if self.even_groups { least_size } else { 1 }, most_size);
            bound(Query::LocalId(dim), 0, most_size - 1);
            bound(Query::NumGroups(dim), least_items.div_ceil(most_size), most_groups);
            bound(Query::GroupId(dim), 0, most_groups - 1);
        }
        for (start, bytes) in self.known() {
            facts.argument_bytes.extend((*start..).zip(bytes.iter().copied()));
        }
        for (index, argument) in info.arguments.iter().enumerate() {
            let is_exclusive = argument.is_restrict || self.exclusive.contains(&index);
            let [is_small, is_vast] = [&self.small, &self.vast].map(|set| set.contains(&index));
            let object = Object { is_exclusive, is_small, is_vast };
            facts.objects.extend(is_object(argument.kind).then_some((argument.offset, object)));
        }
        facts
    }

    /// The global and the local size in a dimension, where they are known.
    fn sizes(&self, dim: usize, info: &KernelInfo) -> (Option<u64>, Option<u64>) {
        if self.work_dim.is_some_and(|dims| dim as u64 >= dims) {
            return (Some(1), Some(1));
        }
        let local = self.local_size.or(info.required_group_size);
        (self.global_size.map(|(size, _)| size[dim]), local.map(|size| size[dim]))
    }

    /// What is known of the work-item loop in each dimension.
    /// Unless it runs `by_groups`, the groups of a span join into longer rows.
    pub(crate) fn extents(&self, info: &KernelInfo, by_groups: bool) -> [Extent; 3] {
        let parts_are_groups = self.parts == Parts::Groups;
        std::array::from_fn(|dim| {
            let granule = match (self.sizes(dim, info), self.global_size) {
                ((_, Some(local)), _) if parts_are_groups && self.even_groups => local,
                ((Some(global), _), Some((size, threads))) if !parts_are_groups => {
                    let range = NdRange { threads, ..NdRange::new(3, [0; 3], size, [1; 3]) };
                    1 << (global | Partition::new(&range, self.parts).tile[dim]).trailing_zeros()
                }
                _ => 1,
            };
            let joined = self.sizes(dim, info).0.unwrap_or(LONG_LOOP).min(LONG_LOOP);
            let joins = parts_are_groups && !by_groups && dim == 0;
            Extent { typical: if joins { joined } else { self.lengths[dim] }, granule }
        })
    }

    /// Whether every group is a single row of items, or has rows of whole sub-groups.
    pub(crate) fn has_rows_of(&self, sub_group: u64, info: &KernelInfo) -> bool {
        let [x, y, z] = [0, 1, 2].map(|dim| self.sizes(dim, info).1);
        y == Some(1) && z == Some(1) || self.even_groups && x.is_some_and(|x| x % sub_group == 0)
    }
}

fn has_small_ids(range: &NdRange) -> bool {
    (0..3).all(|dim| range.global_offset[dim].saturating_add(range.global_size[dim]) <= SMALL_ID)
}

/// The lengths of the work-item loops, as far as they matter for the lanes.
fn loop_lengths(range: &NdRange, parts: Parts) -> [u64; 3] {
    let partition = Partition::new(range, if parts == Parts::Items { Parts::Tiles } else { parts });
    let tile = partition.tile;
    std::array::from_fn(|dim| {
        // Tiles join into boxes, across rows only if those are whole. One thread takes all at once.
        let units =
            if dim == 1 { partition.count() / partition.counts[0] } else { partition.count() };
        let is_many = units >= MANY_PARTS * range.threads || range.threads == 1;
        let joins = parts != Parts::Groups && tile[0] > 1 && is_many;
        if joins { range.global_size[dim] } else { tile[dim].min(range.global_size[dim]) }
            .min(LONG_LOOP)
    })
}

/// Whether the launch gives such an argument an extent.
fn is_object(kind: ArgumentKind) -> bool {
    use ArgumentKind::{Constant, Global, Image, Pipe};
    matches!(kind, Global | Constant | Image { .. } | Pipe(_))
}

fn is_small(launch: LaunchView, index: usize) -> bool {
    (launch.extents[index].len() as u64) < SMALL_OBJECT
}

fn is_vast(LaunchView { range, extents, .. }: LaunchView, index: usize) -> bool {
    let cached = SHARED_CACHE.max(CACHE_PER_THREAD.saturating_mul(range.threads));
    let items = range.global_size.into_iter().fold(1, u64::saturating_mul);
    extents[index].end != usize::MAX && extents[index].len() as u64 > cached && items >= cached / 64
}

fn overlaps_no_other(LaunchView { extents, .. }: LaunchView, index: usize) -> bool {
    let own = &extents[index];
    let overlaps = |other: &Range<usize>| other.start.max(own.start) < other.end.min(own.end);
    // A raw pointer may also lead to a variable of the program.
    own.end != usize::MAX && !extents[..index].iter().chain(&extents[index + 1..]).any(overlaps)
}
