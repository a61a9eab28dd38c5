//! The optional instructions that a processor has.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Processor {
    /// A bit for each row of [`FEATURES`].
    features: u32,
}

struct Feature {
    name: &'static str,
    /// The setting that lets Cranelift use it, or nothing.
    setting: &'static str,
    is_on_host: fn() -> bool,
}

macro_rules! features {
    ($detect:ident: $($name:tt $setting:literal),* $(,)?) => {
        &[$(Feature { name: $name, setting: $setting, is_on_host: || std::arch::$detect!($name) }),*]
    };
}

#[cfg(target_arch = "x86_64")]
const FEATURES: &[Feature] = features!(is_x86_feature_detected:
    "sse3" "has_sse3",
    "ssse3" "has_ssse3",
    "sse4.1" "has_sse41",
    "sse4.2" "has_sse42",
    "popcnt" "has_popcnt",
    "avx" "has_avx",
    "fma" "has_fma",
    "avx2" "has_avx2",
    "f16c" "",
    "bmi1" "has_bmi1",
    "bmi2" "has_bmi2",
    "lzcnt" "has_lzcnt",
    "avx512f" "",
    "avx512vl" "",
    "avx512bw" "",
    "avx512dq" "",
    "avx512cd" "",
    "avx512vbmi" "",
    "avx512vpopcntdq" "",
    "avx512bitalg" "",
);

#[cfg(target_arch = "aarch64")]
const FEATURES: &[Feature] = features!(is_aarch64_feature_detected:
    "lse" "has_lse",
    "fp16" "has_fp16",
    "dotprod" "has_dotprod",
);

/// All generated code may use so many of the first features.
const REQUIRED: usize = if cfg!(target_arch = "x86_64") { 5 } else { 0 };

impl Processor {
    /// The least that Gantry runs on: x86-64-v2, or ARMv8.0.
    pub const OLDEST: Self = Self { features: (1 << REQUIRED) - 1 };
    /// One with every feature that is of any use.
    pub const NEWEST: Self = Self { features: (1 << FEATURES.len()) - 1 };

    pub fn host() -> Self {
        let bits = FEATURES.iter().map(|feature| u32::from((feature.is_on_host)()));
        Self { features: bits.rfold(0, |features, bit| features << 1 | bit) }
    }

    /// Whether it has all of these, by the names that Rust gives them.
    pub fn has(self, names: &[&str]) -> bool {
        names.iter().all(|&name| self.features().any(|feature| feature.name == name))
    }

    /// The same processor without these.
    pub fn without(self, names: &[&str]) -> Self {
        let rows = FEATURES.iter().enumerate().filter(|(_, feature)| names.contains(&feature.name));
        Self { features: rows.fold(self.features, |features, (row, _)| features & !(1 << row)) }
    }

    /// Fused multiply-add changes results, so every tier must have the same answer here.
    pub fn has_fma(self) -> bool {
        cfg!(target_arch = "aarch64") || self.has(&["avx", "fma"])
    }

    /// What generated code may use although this processor does not have it.
    pub fn lacking(self) -> impl Iterator<Item = &'static str> {
        let missing = Self { features: Self::OLDEST.features & !self.features };
        missing.features().map(|feature| feature.name)
    }

    pub(crate) fn cranelift_settings(self) -> impl Iterator<Item = &'static str> {
        self.features().map(|feature| feature.setting).filter(|setting| !setting.is_empty())
    }

    fn features(self) -> impl Iterator<Item = &'static Feature> {
        let rows = FEATURES.iter().enumerate();
        rows.filter(move |(row, _)| self.features >> row & 1 == 1).map(|(_, feature)| feature)
    }
}

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_processor_is_x86_64_v2() {
        assert!(Processor::OLDEST.has(&["sse4.2", "popcnt"]) && !Processor::OLDEST.has_fma());
        assert_eq!(Processor::OLDEST.lacking().count(), 0);
        let core_2 = Processor { features: 0b111 };
        assert_eq!(core_2.lacking().collect::<Vec<_>>(), ["sse4.2", "popcnt"]);
    }
}
