//! Which CPUs the driver's threads may use.

use std::mem;
use std::num::NonZero;

use crate::settings::settings;

/// A set of CPUs, and how many threads may be busy on it at once.
#[derive(Clone, Debug)]
pub struct Cpus {
    /// Empty if the system would not say, and then threads keep the mask that they inherit.
    ids: Vec<usize>,
    threads: usize,
}

impl Cpus {
    /// The caller's affinity mask, with no more threads than the cgroup's quota and the user allow.
    pub fn available() -> Self {
        let allowed = std::thread::available_parallelism().unwrap_or(NonZero::<usize>::MIN);
        let threads = settings().threads.map_or(allowed, |limit| limit.min(allowed)).get();
        // SAFETY: a zeroed `cpu_set_t` is the empty set, the call gets its true size, and every
        // index is below `CPU_SETSIZE`.
        let ids = unsafe {
            let mut set: libc::cpu_set_t = mem::zeroed();
            libc::sched_getaffinity(0, size_of_val(&set), &mut set);
            (0..libc::CPU_SETSIZE as usize).filter(|&id| libc::CPU_ISSET(id, &set)).collect()
        };
        Self { ids, threads }
    }

    #[cfg(all(test, feature = "model-check"))]
    pub fn any(threads: usize) -> Self {
        Self { ids: Vec::new(), threads }
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    /// The share of the CPUs that falls to `count` threads, starting with thread `first`.
    pub fn part(&self, first: usize, count: usize) -> Self {
        let boundary = |thread: usize| thread * self.ids.len() / self.threads;
        Self { ids: self.ids[boundary(first)..boundary(first + count)].to_vec(), threads: count }
    }

    /// Keeps the calling thread on these CPUs, if the system allows it.
    pub fn confine_this_thread(&self) {
        // SAFETY: as in `available`, which is where the indices come from.
        unsafe {
            let mut set: libc::cpu_set_t = mem::zeroed();
            self.ids.iter().for_each(|&id| libc::CPU_SET(id, &mut set));
            libc::sched_setaffinity(0, size_of_val(&set), &set);
        }
    }
}

/// The number of the CPU that the caller ran on a moment ago, or 0 if the system will not say.
pub fn current_cpu() -> usize {
    // SAFETY: the call has no arguments and touches no memory of ours.
    usize::try_from(unsafe { libc::sched_getcpu() }).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_share_out_all_cpus_even_under_a_quota() {
        let cpus = Cpus { ids: vec![1, 2, 4, 5, 8, 9, 10], threads: 3 };
        assert_eq!(cpus.part(0, 1).ids, [1, 2]);
        assert_eq!(cpus.part(1, 2).ids, [4, 5, 8, 9, 10]);
        assert_eq!(cpus.part(1, 2).threads(), 2);
    }
}
