//! Decides whether an access races with an earlier one.
//!
//! Each group has a clock, which ticks at barriers and atomic writes, and each access is stamped
//! with it. An earlier access by another item comes before the present one if
//!
//! - a barrier of both items, with a fence for that memory, lies between them; or
//! - its item has written atomically since, and the present item has looked at an atomic or volatile
//!   value. That stands for locks and flags of any design, at the price of not asking whether it
//!   was the same flag. Between groups, any item's write counts for the group.
//!
//! Two writes of the same value do not race, nor does a volatile read with an atomic write.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use gantry_abi::monitor::{Access, Fences, LOCAL_ID_BITS};

use super::Scene;
use super::history::{Archive, Cell, History};

/// What an access did. Any lesser number is a plain write, and a digest of its value.
type Deed = u8;
const READ: Deed = 251;
const VOLATILE_READ: Deed = 252;
const ATOMIC_READ: Deed = 253;
const ATOMIC_WRITE: Deed = 254;

pub fn deed(access: Access, digest: u64) -> Deed {
    match access {
        Access { is_atomic: true, writes: true, .. } => ATOMIC_WRITE,
        Access { is_atomic: true, .. } => ATOMIC_READ,
        Access { writes: true, .. } => (digest % u64::from(READ)) as Deed,
        Access { is_volatile: true, .. } => VOLATILE_READ,
        _ => READ,
    }
}

fn clash(a: Deed, b: Deed) -> bool {
    a != b && (a.min(b) < READ || (a.min(b), a.max(b)) == (READ, ATOMIC_WRITE))
}

/// How an access is packed into a word. From the top: clock, group, local id, site and deed.
/// The clock gets the bits that are left, and stops when they are full.
#[derive(Clone, Copy)]
struct Layout {
    local: u32,
    group: u32,
    clock: u32,
}

impl Layout {
    fn new(scene: &Scene) -> Option<Self> {
        let bits = |count: u64| u64::BITS - (count - 1).leading_zeros();
        let local = Deed::BITS + bits(scene.inventory.sites.len() as u64);
        let group = local + bits(scene.range.group_size());
        let clock = group + bits(scene.range.num_groups.iter().product());
        (clock < u64::BITS).then_some(Self { local, group, clock })
    }
}

fn field(stamp: u64, bits: Range<u32>) -> u64 {
    stamp >> bits.start & ((1 << bits.len()) - 1)
}

/// An access as [`Order::record`] takes it.
#[derive(Clone, Copy)]
pub struct Present {
    pub site: u32,
    pub item: u64,
    pub deed: Deed,
    pub is_local: bool,
}

/// The earlier of two accesses that race.
pub struct Rival {
    pub site: u32,
    pub item: u64,
    /// The first byte that both reach.
    pub at: u64,
}

#[derive(Clone, Copy, Default)]
struct Item {
    /// The clock after its last atomic write.
    released: u64,
    has_acquired: bool,
    /// The clock after its last sub-group barrier, for global and for local memory.
    fenced: [u64; 2],
}

/// The state of the group that a thread is running.
pub struct Order {
    layout: Layout,
    archive: Arc<Archive>,
    sub_group_size: usize,
    group: u64,
    clock: u64,
    /// The clock after the last barrier, for global and for local memory.
    fenced: [u64; 2],
    items: Vec<Item>,
    /// Whether any item has acquired, and whether a barrier has passed that on to the others.
    has_acquired: bool,
    all_acquired: bool,
    /// Sub-groups may act as one, so that an item's release stands for others.
    has_sub_group_barriers: bool,
}

impl Order {
    /// `None` if races are not looked for, or the launch has too many items to tell apart.
    pub fn new(scene: &Scene, archive: Arc<Archive>) -> Option<Self> {
        Some(Self {
            layout: Layout::new(scene).filter(|_| scene.inventory.checks.races)?,
            archive,
            sub_group_size: scene.kernel.sub_group_size() as usize,
            group: 0,
            clock: 0,
            fenced: [0; 2],
            items: vec![Item::default(); scene.range.group_size() as usize],
            has_acquired: false,
            all_acquired: false,
            has_sub_group_barriers: false,
        })
    }

    pub fn start_group(&mut self, group: u64) {
        (self.group, self.clock, self.fenced) = (group, 0, [0; 2]);
        (self.has_acquired, self.all_acquired, self.has_sub_group_barriers) = (false, false, false);
        self.items.fill(Item::default());
    }

    pub fn barrier(&mut self, fences: Fences) {
        self.clock += 1;
        advance(&mut self.fenced, fences, self.clock);
        self.all_acquired = self.has_acquired;
    }

    pub fn sub_group_barrier(&mut self, item: u64, fences: Fences) {
        self.clock += 1;
        advance(&mut self.items[local_id(item)].fenced, fences, self.clock);
        (self.all_acquired, self.has_sub_group_barriers) = (self.has_acquired, true);
    }

    /// To be called once the access itself is recorded, and before it is done.
    #[inline]
    pub fn synchronize(&mut self, item: u64, access: Access) {
        if access.is_atomic && access.writes {
            self.clock += 1;
            self.items[local_id(item)].released = self.clock;
            self.archive.releases.get(self.group).store(self.clock, Relaxed);
        }
        if access.acquires {
            (self.items[local_id(item)].has_acquired, self.has_acquired) = (true, true);
        }
    }

    /// Notes an access to `bytes`, and gives one that it races with.
    #[inline]
    pub fn record(&self, history: &History, bytes: Range<u64>, present: Present) -> Option<Rival> {
        let Layout { local, group, clock } = self.layout;
        let stamp = self.clock.min(u64::MAX >> clock) << clock
            | self.group << group
            | (local_id(present.item) as u64) << local
            | u64::from(present.site) << Deed::BITS
            | u64::from(present.deed);
        let mut rival = None;
        history.visit(bytes, |at, cell| {
            if let Some(earlier) = self.enter(cell, stamp, present) {
                rival.get_or_insert((at, earlier));
            }
        });
        rival.map(|(at, earlier)| Rival {
            site: field(earlier, Deed::BITS..local) as u32,
            item: field(earlier, group..clock) << LOCAL_ID_BITS | field(earlier, local..group),
            at,
        })
    }

    /// Gives the stamp of a rival.
    #[inline]
    fn enter(&self, cell: &Cell, stamp: u64, present: Present) -> Option<u64> {
        let [first, second] = cell.others.each_ref().map(|other| other.load(Relaxed));
        let races = |&earlier: &u64| {
            earlier != 0 && clash(earlier as Deed, present.deed) && !self.precedes(earlier, present)
        };
        let rival = [cell.write.load(Relaxed), first, second].into_iter().find(races);
        let is_alike = |earlier: u64| earlier as Deed == present.deed;
        let is_spent =
            |earlier: u64| earlier == 0 || is_alike(earlier) && self.precedes(earlier, present);
        if present.deed < READ {
            cell.write.store(stamp, Relaxed);
        } else if is_spent(first) {
            cell.others[0].store(stamp, Relaxed);
        } else if !is_alike(second) || is_spent(second) {
            cell.others[1].store(stamp, Relaxed);
        }
        rival
    }

    #[inline]
    fn precedes(&self, earlier: u64, present: Present) -> bool {
        let Layout { local, group, clock } = self.layout;
        let (other, own) = (field(earlier, local..group) as usize, local_id(present.item));
        let (group, time) = (field(earlier, group..clock), earlier >> clock);
        let has_acquired =
            || self.has_acquired && (self.all_acquired || self.items[own].has_acquired);
        let group_released = || time < self.archive.releases.get(group).load(Relaxed);
        if group != self.group {
            // Each group has local memory of its own.
            return present.is_local || has_acquired() && group_released();
        }
        let space = usize::from(present.is_local);
        other == own
            || time < self.fenced[space]
            || has_acquired() && time < self.items[other].released
            || self.has_sub_group_barriers
                && (other / self.sub_group_size == own / self.sub_group_size
                    && time < self.items[other].fenced[space]
                    || has_acquired() && group_released())
    }
}

pub fn local_id(item: u64) -> usize {
    field(item, 0..LOCAL_ID_BITS) as usize
}

fn advance([global, local]: &mut [u64; 2], fences: Fences, clock: u64) {
    if fences.global {
        *global = clock;
    }
    if fences.local {
        *local = clock;
    }
}
