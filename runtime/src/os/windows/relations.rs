//! What processors share, as Windows lists it.
//!
//! Processors come in groups of up to 64, and a CPU's id is its place if each group had that many.

use std::{ptr, slice};

use windows_sys::Win32::System::SystemInformation::*;

pub const GROUP_SIZE: usize = 64;

pub enum Shared {
    Node(usize),
    Cache {
        level: u8,
        bytes: u32,
        line_bytes: u16,
    },
    /// A higher class is faster.
    Core {
        class: u8,
    },
}

pub struct Relation {
    pub shared: Shared,
    /// Sorted.
    pub cpus: Vec<usize>,
}

type Record = SYSTEM_LOGICAL_PROCESSOR_INFORMATION_EX;

pub fn relations() -> Vec<Relation> {
    let mut bytes = 0;
    // SAFETY: with no room, the call only sets the length that it needs.
    unsafe { GetLogicalProcessorInformationEx(RelationAll, ptr::null_mut(), &mut bytes) };
    // The last record may be shorter than the type.
    let mut list = vec![0u64; (bytes as usize + size_of::<Record>()).div_ceil(8)];
    let start = list.as_mut_ptr().cast::<Record>();
    // SAFETY: the list has that much room.
    if unsafe { GetLogicalProcessorInformationEx(RelationAll, start, &mut bytes) } == 0 {
        return Vec::new();
    }
    let (mut found, mut offset) = (Vec::new(), 0);
    while offset < bytes as usize {
        // SAFETY: the call has filled `bytes` with records, each of which gives its size.
        unsafe {
            found.extend(read(start.byte_add(offset)));
            offset += (*start.byte_add(offset)).Size as usize;
        }
    }
    found
}

/// # Safety
/// Windows wrote the record.
#[allow(non_upper_case_globals)]
unsafe fn read(record: *const Record) -> Option<Relation> {
    // SAFETY: the relationship says which member of the union is there, and how many masks end it.
    let (shared, masks): (_, &[GROUP_AFFINITY]) = unsafe {
        let members = &raw const (*record).Anonymous;
        let (shared, masks, count) = match (*record).Relationship {
            RelationProcessorCore => {
                let core = &raw const (*members).Processor;
                let shared = Shared::Core { class: (*core).EfficiencyClass };
                (shared, (&raw const (*core).GroupMask).cast(), (*core).GroupCount)
            }
            RelationNumaNode => {
                let node = &raw const (*members).NumaNode;
                let shared = Shared::Node((*node).NodeNumber as usize);
                (shared, (&raw const (*node).Anonymous).cast(), (*node).GroupCount)
            }
            RelationCache => {
                let cache = &raw const (*members).Cache;
                let CACHE_RELATIONSHIP { Level, CacheSize, LineSize, GroupCount, .. } = *cache;
                let shared = Shared::Cache { level: Level, bytes: CacheSize, line_bytes: LineSize };
                (shared, (&raw const (*cache).Anonymous).cast(), GroupCount)
            }
            _ => return None,
        };
        // Older releases leave the count at 0, and have one mask.
        (shared, slice::from_raw_parts(masks, count.max(1).into()))
    };
    Some(Relation { shared, cpus: masks.iter().flat_map(|it| ids_in(it.Group, it.Mask)).collect() })
}

pub fn ids_in(group: u16, mask: usize) -> impl Iterator<Item = usize> {
    let bits = (0..GROUP_SIZE).filter(move |bit| mask >> bit & 1 == 1);
    bits.map(move |bit| usize::from(group) * GROUP_SIZE + bit)
}
