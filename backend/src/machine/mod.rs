//! The one description of what code is made for. Every pass and the cost model ask it.
//!
//! A new target is an [`Isa`] and, unless Cranelift has one, an encoder.

mod costs;
mod pressure;
mod processor;

use std::hash::{Hash, Hasher};

use gantry_ir::{Scalar, Type};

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
    /// Whether masks have registers of their own, with a bit for each lane.
    pub has_mask_registers: bool,
    /// The same instructions on registers of half the size, where those may well be faster.
    pub(crate) halved: Option<&'static Self>,
    /// Whether it has an operation at a type. Operations that have no recipe are not asked about.
    pub(crate) has: fn(Machine, lir::Op, Type) -> bool,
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

    pub fn register_bits(self) -> u16 {
        8 * self.isa.register_bytes as u16
    }

    /// The same with registers of half the size, if that is a choice on it.
    pub fn halved(self) -> Option<Self> {
        self.isa.halved.map(|isa| Self { isa, ..self })
    }

    pub(crate) fn has(self, op: lir::Op, ty: Type) -> bool {
        (self.isa.has)(self, op, ty)
    }

    /// Whether it has an instruction for masked loads of such lanes.
    pub fn has_masked_loads(self, lane: Scalar) -> bool {
        self.has(lir::Op::MaskedLoad(0), Type::of(lane).with_lanes(self.lanes()))
    }

    /// Whether its code can prefetch, and store past the caches.
    pub fn has_cache_hints(self) -> bool {
        self.isa.emitter == Emitter::X86
    }

    /// The size of the largest table of such lanes that is looked up sooner in registers than in memory.
    pub fn table_bytes(self, lane: Scalar) -> u32 {
        let ty = Type::of(lane).with_lanes((self.isa.register_bytes / lane.bytes()) as u8);
        let piece = if self.has(lir::Op::Permute, ty) { ty.bytes() } else { 16 };
        piece * if lane.bits() < 32 || self.has(lir::Op::PermuteTwo, ty) { 4 } else { 2 }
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
