//! Which CPUs share a core, a cache or a memory node.

#[cfg(test)]
pub use super::system::sysfs::shapes;

/// The capacity of a fast core, and of one that Intel calls efficient.
pub(super) const FULL: u32 = 1024;
pub(super) const EFFICIENT: u32 = 600;

/// Hardware that CPUs can share, the largest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Node,
    L3,
    L2,
    Core,
}

impl Level {
    pub const ALL: [Self; 4] = [Self::Node, Self::L3, Self::L2, Self::Core];
}

/// One hardware thread. Sorted, those that share the most are neighbours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cpu {
    /// For each [`Level`]: the node's number, or the first CPU that shares it.
    pub(super) domains: [usize; 4],
    pub id: usize,
    /// Its speed, of which only the ratio to another's means something.
    pub capacity: u32,
}

impl Cpu {
    /// One of which nothing is known: a core with one thread, on the first node and its one L3.
    pub fn plain(id: usize) -> Self {
        Self { domains: [0, 0, id, id], id, capacity: FULL }
    }

    pub fn node(&self) -> usize {
        self.domains[Level::Node as usize]
    }

    /// Whether the two share `level` and all larger ones.
    pub fn shares(&self, level: Level, other: &Self) -> bool {
        self.domains[..=level as usize] == other.domains[..=level as usize]
    }
}
