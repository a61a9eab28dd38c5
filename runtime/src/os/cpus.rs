//! Which CPUs the driver's threads may use.

use std::num::NonZero;
use std::sync::OnceLock;

use super::system;
use super::topology::{Cpu, Level};
use crate::settings::settings;

/// A set of CPUs, and how many threads may be busy on it at once.
#[derive(Clone, Debug)]
pub struct Cpus {
    /// Empty if the system would not say, and then threads keep the mask that they inherit.
    ids: Vec<usize>,
    threads: usize,
    /// Read when first needed, which takes a millisecond for every few dozen cores.
    located: OnceLock<Vec<Cpu>>,
}

impl Cpus {
    /// The CPUs that any thread of the process may use, with no more threads than the system's
    /// quota and the user allow. The caller's own mask may be that of one pinned thread.
    pub fn available() -> Self {
        let ids = system::cpus::allowed();
        let limits = [system::cpus::quota(), settings().threads.map(NonZero::get)];
        let threads = limits.into_iter().flatten().fold(ids.len(), usize::min).max(1);
        Self { threads, ids, located: OnceLock::new() }
    }

    /// `cpus` are sorted.
    pub fn new(cpus: Vec<Cpu>, threads: usize) -> Self {
        Self { ids: cpus.iter().map(|cpu| cpu.id).collect(), threads, located: cpus.into() }
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    /// Sorted, and at least as many as the threads.
    pub fn located(&self) -> &[Cpu] {
        if self.located.get().is_none() {
            // Made outside the cell, which a fork in the meantime would leave locked.
            _ = self.located.set(system::cpus::locate(if self.ids.is_empty() {
                &[0]
            } else {
                &self.ids
            }));
        }
        self.located.wait()
    }

    /// The CPUs in runs that share `level`.
    pub fn domains(&self, level: Level) -> impl Iterator<Item = &[Cpu]> {
        self.located().chunk_by(move |a, b| a.shares(level, b))
    }

    /// The share of the CPUs that falls to `count` threads, starting with thread `first`.
    pub fn part(&self, first: usize, count: usize) -> Self {
        let boundary = |thread: usize| thread * self.located().len() / self.threads;
        Self::new(self.located()[boundary(first)..boundary(first + count)].to_vec(), count)
    }

    /// The CPUs that share `level`, each set with its share of the threads if that is any.
    pub fn split(&self, level: Level) -> Vec<Self> {
        let (mut cpus, mut threads) = (0, 0);
        let part = |domain: &[Cpu]| {
            cpus += domain.len();
            let before =
                std::mem::replace(&mut threads, cpus * self.threads / self.located().len());
            (threads > before).then(|| Self::new(domain.to_vec(), threads - before))
        };
        self.domains(level).filter_map(part).collect()
    }

    /// Keeps the calling thread on these CPUs, if the system allows it.
    pub fn confine_this_thread(&self) {
        system::cpus::confine_this_thread(&self.ids);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::os::topology::shapes::{CHIPLETS, TWO_SOCKETS};

    #[test]
    fn parts_share_out_all_cpus_even_under_a_quota() {
        let cpus = Cpus::new([1, 2, 4, 5, 8, 9, 10].map(Cpu::plain).into(), 3);
        assert_eq!(cpus.part(0, 1).ids, [1, 2]);
        assert_eq!(cpus.part(1, 2).ids, [4, 5, 8, 9, 10]);
        assert_eq!(cpus.part(1, 2).threads(), 2);
    }

    #[test]
    fn equal_parts_keep_to_their_nodes() {
        let cpus = Cpus::new(TWO_SOCKETS.cpus(), 96);
        assert!(cpus.part(48, 48).located().iter().all(|cpu| cpu.node() == 1));
    }

    #[test]
    fn domains_share_out_a_quota() {
        let sizes = |threads, level| -> Vec<_> {
            let parts = Cpus::new(CHIPLETS.cpus(), threads).split(level);
            parts.iter().map(|it| (it.ids.len(), it.threads)).collect()
        };
        assert_eq!(sizes(384, Level::L3), [(16, 16); 24]);
        assert_eq!(sizes(10, Level::Node), [(192, 5); 2]);
        assert_eq!(sizes(10, Level::L3), [(16, 1); 10]);
    }
}
