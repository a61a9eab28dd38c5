//! The processor that code is made for, and the ways of making it.

/// The features that change what the compiler does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    /// Fused multiply-add in hardware. It changes results, so every tier has the same answer here.
    pub fma: bool,
    /// AVX2 with FMA, F16C, BMI1, BMI2, LZCNT and POPCNT: all that the AVX2 emitter uses.
    pub avx2: bool,
}

impl Target {
    #[cfg(target_arch = "x86_64")]
    pub fn host() -> Self {
        macro_rules! has {
            ($($feature:tt),*) => { $(std::arch::is_x86_feature_detected!($feature))&&* };
        }
        Self {
            fma: has!("avx", "fma"),
            avx2: has!("avx2", "fma", "f16c", "bmi1", "bmi2", "lzcnt", "popcnt"),
        }
    }

    #[cfg(not(target_arch = "x86_64"))]
    pub fn host() -> Self {
        Self { fma: true, avx2: false }
    }

    /// The features that all generated code may use, and that this processor does not have.
    pub fn lacking_on_host() -> Vec<&'static str> {
        #[cfg(target_arch = "x86_64")]
        let features = {
            macro_rules! detect {
                ($($name:tt),*) => { [$(($name, std::arch::is_x86_feature_detected!($name))),*] };
            }
            detect!("sse3", "ssse3", "sse4.1", "sse4.2", "popcnt")
        };
        #[cfg(not(target_arch = "x86_64"))]
        let features: [(&str, bool); 0] = [];
        features.into_iter().filter(|(_, is_there)| !is_there).map(|(name, _)| name).collect()
    }

    /// The tier that runs fastest here.
    pub fn best_tier(self) -> Tier {
        if self.avx2 { Tier::Avx2 } else { Tier::Cranelift }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tier {
    /// One work-item at a time, through Cranelift: quick to compile, and the reference.
    Baseline,
    /// Vectorised, through Cranelift.
    Cranelift,
    /// Vectorised, through the AVX2 emitter.
    Avx2,
}

impl Tier {
    pub const ALL: [Self; 3] = [Self::Baseline, Self::Cranelift, Self::Avx2];

    /// As users know it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Baseline => "baseline",
            Self::Cranelift => "cranelift",
            Self::Avx2 => "avx2",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|tier| tier.name() == name)
    }
}
