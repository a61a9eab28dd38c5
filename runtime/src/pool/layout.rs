//! Where each seat is on the machine, and which parts of a task are its own.
//!
//! Seats are numbered in the order in which they are called on: their *rank*. The first so many
//! are always the best set of that size: fast cores before slow ones, one thread of each core before
//! a second, and spread evenly over nodes and caches. A task's parts are dealt out to its seats in
//! the order of their *places* on the machine, so a node gets the same stretch of every task.

use std::ops::Range;

use crate::os::Cpus;
use crate::os::topology::{Cpu, Level};

/// The most shares in a group, whose threads help each other first.
const GROUP: usize = 8;

/// Cores whose capacities are within this ratio count as alike.
const ALIKE: f32 = 0.85;

pub struct Layout {
    /// The CPU of each rank.
    pub ranked: Vec<Cpu>,
    /// For each rank, the CPUs that share its last cache. Empty if threads are better left to the
    /// system: there is only one such cache, or other processes are meant to have most CPUs.
    pub homes: Vec<Cpus>,
}

impl Layout {
    pub fn new(cpus: &Cpus) -> Self {
        let fastest = cpus.located().iter().map(|cpu| cpu.capacity).max().unwrap_or(0);
        let mut tiers = std::collections::BTreeMap::<_, Vec<Cpu>>::new();
        for (sibling, &cpu) in cpus.domains(Level::Core).flat_map(|core| core.iter().enumerate()) {
            let is_slow = (cpu.capacity as f32) < ALIKE * fastest as f32;
            tiers.entry((sibling, is_slow)).or_default().push(cpu);
        }
        let ranked: Vec<Cpu> =
            tiers.values().flat_map(|tier| spread(tier)).take(cpus.threads()).collect();
        let home = |cpu: &Cpu| {
            let cache = cpus.domains(Level::L3).find(|it| it[0].shares(Level::L3, cpu))?;
            Some(Cpus::new(cache.to_vec(), cache.len()))
        };
        let has_homes =
            cpus.domains(Level::L3).count() > 1 && 2 * ranked.len() >= cpus.located().len();
        Self { homes: ranked.iter().filter(|_| has_homes).filter_map(home).collect(), ranked }
    }
}

/// The first, the middle one, those at the quarters, and so on.
fn spread(cpus: &[Cpu]) -> impl Iterator<Item = Cpu> {
    let mut is_taken = vec![false; cpus.len()];
    let fractions = (0..cpus.len().next_power_of_two() as u32).map(u32::reverse_bits);
    let indices =
        fractions.map(|fraction| ((u64::from(fraction) * cpus.len() as u64) >> 32) as usize);
    indices.filter(move |&at| !std::mem::replace(&mut is_taken[at], true)).map(|at| cpus[at])
}

/// How the seats of the first so many ranks divide a task.
pub struct Formation {
    /// Each rank's share.
    shares: Vec<usize>,
    /// The capacity of the seats before each share, and last that of all.
    starts: Vec<u64>,
    pub groups: Vec<Group>,
}

/// Neighbouring shares, whose seats have a cache in common.
pub struct Group {
    pub shares: Range<usize>,
    /// The groups of its node.
    node: Range<usize>,
}

impl Formation {
    pub fn new(ranked: &[Cpu]) -> Self {
        let mut places = ranked.to_vec();
        places.sort_unstable();
        let shares = ranked.iter().map(|cpu| places.partition_point(|it| it < cpu)).collect();
        let mut starts = vec![0];
        places
            .iter()
            .for_each(|cpu| starts.push(starts[starts.len() - 1] + u64::from(cpu.capacity)));
        let (mut groups, mut end) = (Vec::new(), 0);
        for node in places.chunk_by(|a, b| a.shares(Level::Node, b)) {
            let caches = node.chunk_by(|a, b| a.shares(Level::L3, b));
            let sizes: Vec<usize> =
                caches.flat_map(|it| it.chunks(GROUP)).map(<[_]>::len).collect();
            let node = groups.len()..groups.len() + sizes.len();
            for size in sizes {
                end += size;
                groups.push(Group { shares: end - size..end, node: node.clone() });
            }
        }
        Self { shares, starts, groups }
    }

    pub fn width(&self) -> usize {
        self.shares.len()
    }

    /// A seat that has no share of its own borrows another's.
    pub fn share_of(&self, rank: usize) -> usize {
        self.shares[rank % self.width()]
    }

    /// Where `share` starts among so many `parts`.
    pub fn start(&self, share: usize, parts: u64) -> u64 {
        let (before, all) = (self.starts[share], self.starts[self.width()]);
        (u128::from(parts) * u128::from(before) / u128::from(all)) as u64
    }

    /// All groups: that of `share`, the rest of its node, and then the other nodes. Each group
    /// starts those at another point, so that helpers spread out.
    pub fn nearest_first(&self, share: usize) -> impl Iterator<Item = usize> {
        let own = self.groups.partition_point(|group| group.shares.end <= share);
        let (node, all) = (self.groups[own].node.clone(), self.groups.len());
        let (offset, end) = (own - node.start, node.end);
        let far = rotated(0..all - node.len(), offset).map(move |it| (end + it) % all);
        rotated(node, offset).chain(far)
    }
}

/// All of `range`, from so far into it on and then round.
pub fn rotated(range: Range<usize>, offset: usize) -> impl Iterator<Item = usize> + Clone {
    (0..range.len()).map(move |step| range.start + (offset + step) % range.len())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::os::topology::shapes::{CHIPLETS, TWO_SOCKETS, hybrid_laptop};

    fn layout(cpus: Vec<Cpu>, threads: usize) -> Layout {
        Layout::new(&Cpus::new(cpus, threads))
    }

    fn distinct(cpus: &[Cpu], level: Level) -> usize {
        let is_first = |at: &usize| !cpus[..*at].iter().any(|it| it.shares(level, &cpus[*at]));
        (0..cpus.len()).filter(is_first).count()
    }

    #[test]
    fn the_first_ranks_share_as_little_as_they_can() {
        let ranked = layout(CHIPLETS.cpus(), 384).ranked;
        assert_eq!(distinct(&ranked[..2], Level::Node), 2);
        assert_eq!(distinct(&ranked[..16], Level::L3), 16);
        assert_eq!(distinct(&ranked[..192], Level::Core), 192);
        let mut ids: Vec<_> = ranked.iter().map(|cpu| cpu.id).collect();
        ids.sort_unstable();
        assert_eq!(ids, Vec::from_iter(0..384));
    }

    #[test]
    fn slow_cores_come_after_fast_ones_and_get_less() {
        let ranked = layout(hybrid_laptop(), 20).ranked;
        assert!(
            ranked[..6].iter().all(|cpu| cpu.id < 12)
                && ranked[6..14].iter().all(|cpu| cpu.id >= 12)
        );
        let formation = Formation::new(&ranked[..14]);
        let size = |share| formation.start(share + 1, 10_000) - formation.start(share, 10_000);
        assert!(size(formation.share_of(0)) > size(formation.share_of(13)) * 3 / 2);
    }

    #[test]
    fn a_node_has_the_same_half_of_a_task_at_every_width() {
        let ranked = layout(TWO_SOCKETS.cpus(), 96).ranked;
        for width in [2, 4, 8, 16, 32, 64, 96] {
            let formation = Formation::new(&ranked[..width]);
            for (rank, cpu) in ranked[..width].iter().enumerate() {
                assert_eq!(
                    formation.start(formation.share_of(rank), 9600) / 4800,
                    cpu.node() as u64
                );
            }
        }
    }

    #[test]
    fn help_goes_to_all_of_a_node_before_another() {
        let formation = Formation::new(&layout(CHIPLETS.cpus(), 384).ranked);
        let order: Vec<_> = formation.nearest_first(200).collect();
        assert_eq!(order[..3], [25, 26, 27]);
        assert!(order[..24].iter().all(|&it| it >= 24) && order[24..].iter().all(|&it| it < 24));
        assert_eq!(order.len(), 48);
    }

    #[test]
    fn a_small_quota_on_a_large_machine_is_left_to_the_system() {
        assert!(
            layout(CHIPLETS.cpus(), 8).homes.is_empty()
                && layout(hybrid_laptop(), 20).homes.is_empty()
        );
        assert_eq!(layout(CHIPLETS.cpus(), 384).homes[1].threads(), 16);
    }
}
