//! The names that users have for a machine and an effort.

use crate::machine::{Machine, Processor};
use crate::{cranelift, x86};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Tier {
    /// One work-item at a time, through Cranelift: quick to compile, and the reference.
    Baseline,
    /// Vectorised, through Cranelift.
    Cranelift,
    /// Vectorised, through the x86 emitter.
    Avx2,
    /// The same with AVX-512.
    Avx512,
}

impl Tier {
    /// From the slowest code to the fastest.
    pub const ALL: [Self; 4] = [Self::Baseline, Self::Cranelift, Self::Avx2, Self::Avx512];

    pub fn best_for(processor: Processor) -> Self {
        let runs = |tier: &Self| processor.has(tier.machine(processor).isa.features);
        Self::ALL.into_iter().rfind(runs).unwrap_or(Self::Cranelift)
    }

    pub fn machine(self, processor: Processor) -> Machine {
        let isa = match self {
            Self::Baseline | Self::Cranelift => &cranelift::ISA,
            Self::Avx2 => &x86::AVX2,
            Self::Avx512 => &x86::AVX512,
        };
        Machine { processor, isa }
    }

    /// Whether its compiles take their time to make good code.
    pub fn is_tuned(self) -> bool {
        self != Self::Baseline
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Baseline => "baseline",
            Self::Cranelift => "cranelift",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|tier| tier.name() == name)
    }
}
