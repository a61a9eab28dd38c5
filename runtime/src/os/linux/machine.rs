//! The processor and the sizes of memory.

use std::fs::File;
use std::io::{BufRead, BufReader};

use super::{cgroup, system_value};
use crate::os::machine::Identity;

pub fn identify() -> Identity {
    // The kernel writes this file as it is read, so stop after the first CPU.
    let lines = File::open("/proc/cpuinfo").into_iter().flat_map(|f| BufReader::new(f).lines());
    let first: Vec<_> = lines.map_while(Result::ok).take_while(|l| !l.is_empty()).collect();
    let field = |name: &str| {
        let mut fields = first.iter().filter_map(|line| line.split_once(':'));
        fields.find(|(key, _)| key.trim() == name).map(|(_, value)| value.trim())
    };
    let megahertz = field("cpu MHz").and_then(|text| text.parse().ok()).unwrap_or(0.0) as u32;
    Identity::new(field("model name"), field("vendor_id").or(field("CPU implementer")), megahertz)
}

pub fn memory_size() -> u64 {
    let physical = system_value(libc::_SC_PHYS_PAGES) * system_value(libc::_SC_PAGESIZE);
    cgroup::memory_limit().map_or(physical, |limit| physical.min(limit))
}

/// The bytes in the largest cache.
pub fn cache_size() -> u64 {
    [libc::_SC_LEVEL3_CACHE_SIZE, libc::_SC_LEVEL2_CACHE_SIZE, libc::_SC_LEVEL1_DCACHE_SIZE]
        .into_iter()
        .map(system_value)
        .fold(32 << 10, u64::max)
}

pub fn cache_line_size() -> u64 {
    system_value(libc::_SC_LEVEL1_DCACHE_LINESIZE).max(64)
}
