//! Which CPUs the driver's threads may use.

use std::collections::BTreeSet;
use std::num::NonZero;
use std::sync::OnceLock;
use std::{fs, io};

use libc::{c_ulong, pid_t};

use super::cgroup;
use super::topology::{self, Cpu, Level};
use crate::settings::settings;

const WORD_BITS: usize = c_ulong::BITS as usize;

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
    /// The CPUs that any thread of the process may use, with no more threads than the cgroup's
    /// quota and the user allow. The caller's own mask may be that of one pinned thread.
    pub fn available() -> Self {
        let tasks = fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
        let listed = tasks.filter_map(|task| task.file_name().to_str()?.parse().ok());
        let threads = listed.chain([0, std::process::id() as pid_t]);
        let ids = Vec::from_iter(threads.flat_map(affinity).collect::<BTreeSet<_>>());
        let limits = [cgroup::cpu_limit(), settings().threads.map(NonZero::get)];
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
            _ = self.located.set(topology::locate(if self.ids.is_empty() {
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
        let mask = mask_of(&self.ids);
        // SAFETY: the call gets the mask's true size.
        unsafe { libc::sched_setaffinity(0, size_of_val(&mask[..]), mask.as_ptr().cast()) };
    }
}

/// The CPUs that a thread may use; none if it has ended or the system will not say.
fn affinity(thread: pid_t) -> Vec<usize> {
    // Linux refuses a mask that is shorter than its own, and does not tell that length.
    for words in (4..12).map(|power| 1 << power) {
        let mut mask: Vec<c_ulong> = vec![0; words];
        let (size, place) = (size_of_val(&mask[..]), mask.as_mut_ptr().cast());
        // SAFETY: the call gets the mask's true size.
        if unsafe { libc::sched_getaffinity(thread, size, place) } == 0 {
            return ids_in(&mask);
        }
        if io::Error::last_os_error().raw_os_error() != Some(libc::EINVAL) {
            break;
        }
    }
    Vec::new()
}

fn ids_in(mask: &[c_ulong]) -> Vec<usize> {
    let is_set = |id: &usize| mask[id / WORD_BITS] >> (id % WORD_BITS) & 1 == 1;
    (0..mask.len() * WORD_BITS).filter(is_set).collect()
}

pub(super) fn mask_of(ids: &[usize]) -> Vec<c_ulong> {
    let mut mask = vec![0; ids.iter().max().map_or(0, |last| last / WORD_BITS + 1)];
    ids.iter().for_each(|id| mask[id / WORD_BITS] |= 1 << (id % WORD_BITS));
    mask
}

/// The number of the CPU that the caller ran on a moment ago, or 0 if the system will not say.
pub fn current_cpu() -> usize {
    // SAFETY: the call has no arguments and touches no memory of ours.
    usize::try_from(unsafe { libc::sched_getcpu() }).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::topology::shapes::{CHIPLETS, TWO_SOCKETS};
    use super::*;

    #[test]
    fn a_mask_has_room_for_any_cpu() {
        let ids = [0, 63, 64, 1023, 1024, 8191];
        assert_eq!(ids_in(&mask_of(&ids)), ids);
    }

    #[test]
    fn parts_share_out_all_cpus_even_under_a_quota() {
        let cpus = Cpus::new(topology::describe(&[1, 2, 4, 5, 8, 9, 10], |_| None), 3);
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
