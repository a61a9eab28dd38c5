//! One kernel as IR, ready to be compiled for any launch.

use crate::{Code, Error, LaunchView, Program, Result, Specialization, Tier};

/// Is shown the name and the text of each stage of a compile.
pub type Observer<'a> = Option<&'a dyn Fn(&str, &str)>;

pub struct Kernel {}

impl Kernel {
    /// Reads kernel `index` of `program`. It recurses, so it needs a large stack.
    pub fn new(_program: &Program, _index: usize) -> Result<Self> {
        Ok(Self {})
    }

    /// Whether a work-item's cost has no bound that is known before it runs.
    pub fn has_loops(&self) -> bool {
        true
    }

    /// A local size that divides `global`, for a launch on `threads` threads that names none.
    pub fn suggest_local_size(&self, _global: [u64; 3], _threads: usize) -> [u64; 3] {
        [1; 3]
    }

    /// The assumptions worth making for `launch`, less those of `earlier` compiles that it breaks.
    /// So a kernel's variants grow more general, and their number is bounded.
    pub fn specialize<'s>(
        &self,
        tier: Tier,
        _launch: LaunchView<'_>,
        _earlier: impl IntoIterator<Item = &'s Specialization>,
    ) -> Specialization {
        Specialization { tier }
    }

    /// It recurses, so it needs a large stack.
    pub fn compile(&self, _for: &Specialization, _observer: Observer<'_>) -> Result<Code> {
        Err(Error::Unsupported("no emitter".into()))
    }
}
