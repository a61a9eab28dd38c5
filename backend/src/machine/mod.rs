//! The one description of what code is made for. Every pass and the cost model ask it.
//!
//! A new target is an [`Isa`] and, unless Cranelift has one, an encoder.

mod costs;
mod pressure;
mod processor;

use std::hash::{Hash, Hasher};

use gantry_ir::Type;

pub use self::costs::Costs;
pub use self::pressure::{Demand, Pressure};
pub use self::processor::Processor;
use crate::lir;

/// A processor, as one emitter uses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Machine {
    pub processor: Processor,
    pub isa: &'static Isa,
}

/// The part of an instruction set that an emitter uses.
pub struct Isa {
    pub name: &'static str,
    pub(crate) emitter: Emitter,
    /// What a processor must have for it.
    pub(crate) features: &'static [&'static str],
    /// The size of the widest vector. There is also every narrower size, down to 16 bytes.
    pub register_bytes: u32,
    pub vector_registers: u32,
    pub general_registers: u32,
    /// Whether it has an operation at a type. Operations that have no recipe are not asked about.
    pub(crate) has: fn(lir::Op, Type) -> bool,
    pub costs: Costs,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Emitter {
    Cranelift,
    X86,
}

/// What may be expected of the memory system of one core.
pub struct Caches {
    pub line_bytes: u64,
    /// Accesses further apart than this lose the prefetcher's help, and crowd into few cache sets.
    pub near_bytes: u64,
    /// From this stride on, they get no help at all.
    pub far_bytes: u64,
    /// Data of this size stays in the first-level cache.
    pub nearest_bytes: u64,
    /// Data of this size stays in the core's own caches.
    pub private_bytes: u64,
}

impl Machine {
    /// The 32-bit lanes of a vector register.
    pub fn lanes(self) -> u8 {
        (self.isa.register_bytes / 4) as u8
    }

    /// Whether it has an instruction for masked loads of 32 and 64 bits.
    pub fn has_masked_loads(self) -> bool {
        (self.isa.has)(lir::Op::MaskedLoad(0), Type::I32.with_lanes(self.lanes()))
    }

    /// Those of the smallest cores that are in common use.
    pub fn caches(self) -> Caches {
        Caches {
            line_bytes: 64,
            near_bytes: 256,
            far_bytes: 2048,
            nearest_bytes: 32 << 10,
            private_bytes: 256 << 10,
        }
    }
}

impl std::fmt::Debug for Isa {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name)
    }
}

impl PartialEq for Isa {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Isa {}

impl Hash for Isa {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}
