//! Checked mode's half in the runtime: what checked code cannot decide alone, and the reports.
//!
//! Each thread that runs part of a launch has a [`Watcher`], which serves the code's requests. It
//! knows the launch's [objects], follows the [order] that barriers and atomics give to accesses, and
//! keeps their [history]. A [finding](findings) is reported at once, so that it survives a crash or a hang.
//!
//! The checks of the [host] follow its commands, and are told each launch's [footprint].
//!
//! Invariant: checks err towards silence. What cannot be known to be a fault is carried out.

mod barriers;
mod findings;
mod footprint;
mod history;
pub mod host;
mod narrator;
mod objects;
mod order;
mod remarks;
mod watcher;

use std::ops::Range;
use std::sync::Arc;

use gantry_abi::monitor::{Inventory, Monitor};
use gantry_abi::{KernelInfo, NdRange};
use parking_lot::Mutex;

use self::history::Archive;
use self::host::Access;
pub(crate) use self::remarks::report_remarks;
use self::watcher::Watcher;
use crate::{Memory, Result};

/// What an argument was set to, where its bytes do not tell.
#[derive(Clone)]
pub(crate) enum Passed {
    Bytes,
    Local(u64),
    Memory(Arc<Memory>),
}

/// A launch as the checks see it.
pub(crate) struct Scene {
    pub inventory: Arc<Inventory>,
    pub kernel: KernelInfo,
    pub range: NdRange,
    pub block: Vec<u8>,
    pub arguments: Vec<Passed>,
    /// The address of the program-scope variables.
    pub program_data: usize,
}

/// Watches a launch. A command buffer may run that many times, and each run starts afresh.
pub(crate) struct Checker {
    scene: Arc<Scene>,
    run: Mutex<Option<Run>>,
    /// Those of the last run, if the kernel was compiled to tell them.
    accesses: Mutex<Option<Vec<Access>>>,
}

struct Run {
    archive: Arc<Archive>,
    idle: Vec<Watcher>,
}

impl Checker {
    pub fn new(scene: Scene) -> Self {
        Self { scene: Arc::new(scene), run: Mutex::default(), accesses: Mutex::default() }
    }

    /// Has `enter` run `groups`, with the argument block and the monitor that it is given.
    pub fn watch(
        &self,
        groups: Range<u64>,
        enter: impl Fn(Range<u64>, *const u8, *mut Monitor) -> Result<()>,
    ) -> Result<()> {
        let (archive, idle) = {
            let mut run = self.run.lock();
            let run = run.get_or_insert_with(|| Run {
                archive: Arc::new(Archive::new(&self.scene)),
                idle: Vec::new(),
            });
            (run.archive.clone(), run.idle.pop())
        };
        let mut watcher = idle.unwrap_or_else(|| Watcher::new(self.scene.clone(), archive));
        let outcome = watcher.run(groups, enter);
        if let Some(run) = &mut *self.run.lock() {
            run.idle.push(watcher);
        }
        outcome
    }

    /// Ends a run.
    pub fn finish(&self) {
        let Some(run) = self.run.lock().take() else { return };
        findings::count_repeats(run.idle.into_iter().map(Watcher::into_findings));
        *self.accesses.lock() = run.archive.footprints.as_ref().map(|it| it.accesses(&self.scene));
    }

    pub fn take_accesses(&self) -> Option<Vec<Access>> {
        self.accesses.lock().take()
    }
}

impl Scene {
    /// The id of the group with this linear id, and its size.
    fn group(&self, linear: u64) -> ([u64; 3], [u64; 3]) {
        let range = &self.range;
        let id = unflatten(linear, range.num_groups);
        let size = |dim: usize| {
            range.local_size[dim].min(range.global_size[dim] - id[dim] * range.local_size[dim])
        };
        (id, std::array::from_fn(size))
    }
}

/// The point that has this linear index in a box.
fn unflatten(index: u64, [width, height, _]: [u64; 3]) -> [u64; 3] {
    [index % width, index / width % height, index / width / height]
}
