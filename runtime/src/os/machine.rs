//! Facts about the machine. Each is looked up when first asked for, because some are slow to get.

use std::sync::LazyLock;

use gantry_backend::{Processor, Tier};
use gantry_cl_headers::CL_DEVICE_NOT_FOUND;

use super::system::machine as system;
pub use super::system::machine::{cache_line_size, cache_size};
use crate::ensure;
use crate::settings::settings;

/// What the processor calls itself.
pub struct Identity {
    pub name: String,
    pub vendor_id: u32,
    pub megahertz: u32,
}

impl Identity {
    /// From what the system has to say, where the `maker` is x86's name or Arm's number for it.
    pub(super) fn new(name: Option<&str>, maker: Option<&str>, megahertz: u32) -> Self {
        // The numbers are the vendors' PCI identifiers.
        let vendor_id = match maker {
            Some("AuthenticAMD") => 0x1022,
            Some("GenuineIntel") => 0x8086,
            Some("0x41") => 0x13b5,
            _ => 0,
        };
        let unnamed = || format!("{} processor", std::env::consts::ARCH);
        Self { name: name.map_or_else(unnamed, |name| name.trim().into()), vendor_id, megahertz }
    }
}

pub fn processor() -> &'static Identity {
    static PROCESSOR: LazyLock<Identity> = LazyLock::new(system::identify);
    &PROCESSOR
}

/// The bytes of memory in the machine, or a container's limit if that is lower.
pub fn memory_size() -> u64 {
    static SIZE: LazyLock<u64> = LazyLock::new(system::memory_size);
    *SIZE
}

/// Tells models of processor apart, where that is quicker to find out than their names.
pub fn model() -> u32 {
    #[cfg(target_arch = "x86_64")]
    static MODEL: LazyLock<u32> = LazyLock::new(|| std::arch::x86_64::__cpuid(1).eax);
    #[cfg(not(target_arch = "x86_64"))]
    static MODEL: &u32 = &0;
    *MODEL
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
