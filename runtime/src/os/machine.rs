//! Facts about the machine. Each is looked up when first asked for, because some are slow to get.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::sync::LazyLock;

use gantry_backend::{Processor, Tier};
use gantry_cl_headers::CL_DEVICE_NOT_FOUND;

use crate::ensure;
use crate::settings::settings;

/// What the processor calls itself.
pub struct Identity {
    pub name: String,
    pub vendor_id: u32,
    pub megahertz: u32,
}

pub fn processor() -> &'static Identity {
    static PROCESSOR: LazyLock<Identity> = LazyLock::new(|| {
        // The kernel writes this file as it is read, so stop after the first CPU.
        let lines = File::open("/proc/cpuinfo").into_iter().flat_map(|f| BufReader::new(f).lines());
        let first: Vec<_> = lines.map_while(Result::ok).take_while(|l| !l.is_empty()).collect();
        Identity::describe(&first)
    });
    &PROCESSOR
}

impl Identity {
    fn describe(cpuinfo: &[String]) -> Self {
        let field = |name: &str| {
            let mut fields = cpuinfo.iter().filter_map(|line| line.split_once(':'));
            fields.find(|(key, _)| key.trim() == name).map(|(_, value)| value.trim())
        };
        // The numbers are the vendors' PCI identifiers.
        let vendor_id = match field("vendor_id").or(field("CPU implementer")) {
            Some("AuthenticAMD") => 0x1022,
            Some("GenuineIntel") => 0x8086,
            Some("0x41") => 0x13b5,
            _ => 0,
        };
        let unnamed = || format!("{} processor", std::env::consts::ARCH);
        Self {
            name: field("model name").map_or_else(unnamed, str::to_owned),
            vendor_id,
            megahertz: field("cpu MHz").and_then(|text| text.parse().ok()).unwrap_or(0.0) as u32,
        }
    }
}

/// Tells models of processor apart, where that is quicker to find out than their names.
pub fn model() -> u32 {
    #[cfg(target_arch = "x86_64")]
    static MODEL: LazyLock<u32> = LazyLock::new(|| std::arch::x86_64::__cpuid(1).eax);
    #[cfg(not(target_arch = "x86_64"))]
    static MODEL: &u32 = &0;
    *MODEL
}

/// The bytes of memory in the machine, or the cgroup's limit if that is lower.
pub fn memory_size() -> u64 {
    static SIZE: LazyLock<u64> = LazyLock::new(|| {
        let physical = system_value(libc::_SC_PHYS_PAGES) * system_value(libc::_SC_PAGESIZE);
        super::cgroup::memory_limit().map_or(physical, |limit| physical.min(limit))
    });
    *SIZE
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

/// Fails if the processor lacks instructions that compiled kernels may use.
pub fn check_processor() -> crate::Result<()> {
    let lacking = Processor::host().lacking().collect::<Vec<_>>().join(", ");
    ensure!(
        lacking.is_empty(),
        CL_DEVICE_NOT_FOUND,
        "Gantry needs an x86-64-v2 processor, and this one lacks {lacking}"
    );
    Ok(())
}

/// The processor features that kernels are compiled for.
pub fn target() -> Processor {
    if settings().without_fma { Processor::OLDEST } else { Processor::host() }
}

/// The tier whose code is fastest here. Every launch asks.
pub fn best_tier() -> Tier {
    static BEST: LazyLock<Tier> = LazyLock::new(|| Tier::best_for(target()));
    *BEST
}

/// The bytes in the widest vector register that kernels use.
pub fn vector_size() -> u32 {
    best_tier().machine(target()).isa.register_bytes
}

/// Zero if the system does not know.
fn system_value(name: libc::c_int) -> u64 {
    // SAFETY: `sysconf` takes any name.
    unsafe { libc::sysconf(name) }.try_into().unwrap_or(0)
}
