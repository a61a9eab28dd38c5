//! Tests what the analyses claim against the values of a real launch.
//!
//! A wrong claim often leaves the output right by luck, so comparing outputs finds it late or
//! never. An audited compile keeps a copy of the IR before each pass that relies on a claim. Before
//! parts of a launch run, a sample of them is evaluated in each copy, on a private view of memory.
//!
//! | Claim | Tested by |
//! |---|---|
//! | An integer is within a range; arithmetic does not wrap | [`values`] |
//! | An access lies in its object; two accesses do not overlap | [`accesses`] |
//! | Shapes and strides; which lanes are present; 32-bit offsets; what idle lanes touch; a loop waits for no one | [`chunks`] |
//!
//! The [`machine`] shares only the IR's arithmetic with the compiler. The kernel is taken to be
//! valid: its own overflow or stray access is reported like a wrong claim.

mod accesses;
mod chunks;
mod machine;
mod memory;
#[cfg(test)]
pub(crate) mod samples;
pub(crate) mod subject;
mod values;

use std::cell::RefCell;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use gantry_abi::{Bounds, KernelInfo};
use gantry_ir::analysis::facts::Facts;
use gantry_ir::{Error, Module, Result};

use self::machine::{Machine, Stop};
use self::subject::Stage;
use crate::plan::LaunchView;
use crate::vectorize::Chunk;

/// The passes whose input is kept, besides the first and those that follow the vectoriser.
const RELYING_PASSES: [&str; 8] = [
    "read-originals",
    "select-elements",
    "tighten",
    "eliminate-loads",
    "narrow",
    "licm",
    "strength-reduce",
    "blend-stores",
];

/// A launch, as far as its code can see it.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub launch: LaunchView<'a>,
    pub program_data: u64,
    pub library_data: u64,
    /// Copies from the process's memory. Tells whether the address was mapped.
    pub read: &'a dyn Fn(u64, &mut [u8]) -> bool,
}

/// Follows one compile.
#[derive(Default)]
pub(crate) struct Recorder {
    /// What the vectoriser has emitted since the last pass began.
    pub chunks: RefCell<Vec<Chunk>>,
    stages: RefCell<Vec<Stage>>,
}

impl Recorder {
    pub fn before(&self, pass: &str, module: &Module, facts: &Facts) {
        let (chunks, mut stages) = (self.chunks.take(), self.stages.borrow_mut());
        if stages.is_empty() || !chunks.is_empty() || RELYING_PASSES.contains(&pass) {
            stages.push(Stage::new(pass, module, facts, chunks));
        }
    }

    pub fn finish(self, info: KernelInfo, facts: Facts) -> Audit {
        Audit { stages: self.stages.take(), info, facts, runs: 0.into() }
    }
}

pub(crate) struct Audit {
    pub stages: Vec<Stage>,
    info: KernelInfo,
    facts: Facts,
    runs: AtomicU64,
}

impl Audit {
    /// Whether the next run of parts is in the sample, which thins out as the code is used.
    pub fn is_due(&self) -> bool {
        let run = self.runs.fetch_add(1, Relaxed) + 1;
        run.is_power_of_two() && run.ilog2().is_multiple_of(2)
    }

    /// Evaluates the items within `bounds`, or the first group of them, in every stage.
    pub fn evaluate(&self, scene: Scene, bounds: Bounds, by_groups: bool) -> Result<()> {
        let range = scene.launch.range;
        let group = std::array::from_fn(|dim| match by_groups {
            true => bounds.start[dim],
            false => (bounds.start[dim] - range.global_offset[dim]) / range.local_size[dim],
        });
        for stage in &self.stages {
            let mut machine = Machine::new(stage, &self.info, &self.facts, scene);
            let outcome =
                if stage.runs_spans { machine.run_span(bounds) } else { machine.run_group(group) };
            if let Err(Stop::Fault(fault)) = outcome {
                return Err(Error::Internal(format!("audit before {}: {fault}", stage.pass)));
            }
        }
        Ok(())
    }
}
