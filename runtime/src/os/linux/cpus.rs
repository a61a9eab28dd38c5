//! Affinity masks.

use std::collections::BTreeSet;
use std::{fs, io};

use libc::{c_ulong, pid_t};

pub use super::cgroup::cpu_limit as quota;
pub use super::sysfs::locate;

const WORD_BITS: usize = c_ulong::BITS as usize;

/// The CPUs that any thread of the process may use, sorted.
pub fn allowed() -> Vec<usize> {
    let tasks = fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
    let listed = tasks.filter_map(|task| task.file_name().to_str()?.parse().ok());
    let threads = listed.chain([0, std::process::id() as pid_t]);
    Vec::from_iter(threads.flat_map(affinity).collect::<BTreeSet<_>>())
}

pub fn confine_this_thread(ids: &[usize]) {
    let mask = mask_of(ids);
    // SAFETY: the call gets the mask's true size.
    unsafe { libc::sched_setaffinity(0, size_of_val(&mask[..]), mask.as_ptr().cast()) };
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
    use super::*;

    #[test]
    fn a_mask_has_room_for_any_cpu() {
        let ids = [0, 63, 64, 1023, 1024, 8191];
        assert_eq!(ids_in(&mask_of(&ids)), ids);
    }
}
