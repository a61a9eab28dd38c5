//! Affinity, across processor groups.

use std::ptr;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use windows_sys::Win32::System::Kernel::PROCESSOR_NUMBER;
use windows_sys::Win32::System::SystemInformation::GROUP_AFFINITY;
use windows_sys::Win32::System::Threading::*;

use super::relations::{GROUP_SIZE, Relation, Shared, ids_in, relations};
use crate::os::topology::{Cpu, EFFICIENT, Level};

/// A mask that the user has set names CPUs of one group. Without one, the process may use all groups.
pub fn allowed() -> Vec<usize> {
    let (mut own, mut whole_group) = (0, 0);
    // SAFETY: both masks are writable.
    unsafe { GetProcessAffinityMask(GetCurrentProcess(), &mut own, &mut whole_group) };
    if own != whole_group {
        return ids_in((current_cpu() / GROUP_SIZE) as u16, own).collect();
    }
    let cores = relations().into_iter().filter(|it| matches!(it.shared, Shared::Core { .. }));
    let mut ids = Vec::from_iter(cores.flat_map(|core| core.cpus));
    ids.sort_unstable();
    ids
}

pub fn quota() -> Option<usize> {
    None
}

pub fn locate(ids: &[usize]) -> Vec<Cpu> {
    let relations = relations();
    let class = |it: &Relation| if let Shared::Core { class } = it.shared { class } else { 0 };
    let fastest = relations.iter().map(class).max().unwrap_or(0);
    let mut cpus = Vec::from_iter(ids.iter().copied().map(Cpu::plain));
    for relation @ Relation { shared, cpus: members } in &relations {
        for cpu in cpus.iter_mut().filter(|cpu| members.binary_search(&cpu.id).is_ok()) {
            let (level, domain) = match *shared {
                Shared::Node(number) => (Level::Node, number),
                Shared::Cache { level: 3, .. } => (Level::L3, members[0]),
                Shared::Cache { level: 2, .. } => (Level::L2, members[0]),
                Shared::Cache { .. } => break,
                Shared::Core { .. } => (Level::Core, members[0]),
            };
            cpu.domains[level as usize] = domain;
            if level == Level::Core && class(relation) < fastest {
                cpu.capacity = EFFICIENT;
            }
        }
    }
    cpus.sort_unstable();
    cpus
}

/// A thread's mask is of one group. If the CPUs span several, each gets its share of the threads.
pub fn confine_this_thread(ids: &[usize]) {
    static TURNS: AtomicUsize = AtomicUsize::new(0);
    thread_local!(static TURN: usize = TURNS.fetch_add(1, Relaxed));
    let Some(place) = TURN.with(|turn| turn.checked_rem(ids.len())) else { return };
    let group = ids[place] / GROUP_SIZE;
    let members = ids.iter().filter(|&id| id / GROUP_SIZE == group);
    let mask = members.map(|id| 1 << (id % GROUP_SIZE)).sum();
    let affinity = GROUP_AFFINITY { Mask: mask, Group: group as u16, Reserved: [0; 3] };
    // SAFETY: the call only reads `affinity`.
    unsafe { SetThreadGroupAffinity(GetCurrentThread(), &affinity, ptr::null_mut()) };
}

pub fn current_cpu() -> usize {
    let mut cpu = PROCESSOR_NUMBER::default();
    // SAFETY: `cpu` is writable.
    unsafe { GetCurrentProcessorNumberEx(&mut cpu) };
    usize::from(cpu.Group) * GROUP_SIZE + usize::from(cpu.Number)
}
