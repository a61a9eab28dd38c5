//! What a compile gives: machine code, and what the runtime must know to run it.

use std::ops::Range;

use gantry_abi::partition::{Partition, Parts};
use gantry_abi::{Bounds, NdRange};
use gantry_backend::debug::CodeMap;
use gantry_ir::Result;

use crate::audit::{Audit, Scene};
use crate::plan::{Candidate, Schedule};

/// What must be known of machine code to run it.
#[derive(Clone, Copy)]
pub(crate) struct Needs {
    pub scratch_bytes: u64,
    pub stack_bytes: u64,
    pub lanes: u64,
    pub parts: Parts,
    /// These two are as in the [`Traversal`](crate::plan::Traversal).
    pub by_groups: bool,
    pub block_width: u64,
    pub may_wait: bool,
}

/// One variant of a kernel.
pub struct Compiled {
    /// Position independent, with the [entry](gantry_abi::Entry) first.
    pub bytes: Vec<u8>,
    /// It is empty for code that was stored.
    pub map: CodeMap,
    /// What the planner made of the schedule that was asked for.
    pub schedule: Schedule,
    /// The most promising first.
    pub candidates: Vec<Candidate>,
    pub(crate) needs: Needs,
    pub(crate) audit: Option<Box<Audit>>,
}

impl Compiled {
    /// Tests the compiler's claims on a sample of the `parts` that are about to run, if the code
    /// was [compiled for that](crate::Kernel::compile_for_audit). It changes no memory. It recurses, so
    /// it needs a large stack.
    pub fn audit(&self, scene: Scene, parts: Range<u64>) -> Result<()> {
        let Some(audit) = self.audit.as_ref().filter(|audit| audit.is_due()) else { return Ok(()) };
        let last = (parts.end - 1 > parts.start).then_some(parts.end - 1);
        for part in [parts.start].into_iter().chain(last) {
            let bounds = self.spans(scene.launch.range, part..part + 1).next();
            audit.evaluate(scene, bounds.expect("a part has items"), self.needs.by_groups)?;
        }
        Ok(())
    }

    /// The boxes that these of a launch's [parts](crate::Kernel::parts) come to, in order.
    pub fn spans(&self, range: &NdRange, parts: Range<u64>) -> impl Iterator<Item = Bounds> {
        let partition = Partition::new(range, self.needs.parts);
        let place = move |cells: [u64; 3]| {
            let id = |dim: usize| {
                let items = cells[dim].saturating_mul(partition.tile[dim]);
                range.global_offset[dim] + items.min(range.global_size[dim])
            };
            if self.needs.by_groups { cells } else { std::array::from_fn(id) }
        };
        partition.boxes(parts).flat_map(move |[xs, ys, zs]| {
            let [start, end] =
                [[xs.start, ys.start, zs.start], [xs.end, ys.end, zs.end]].map(place);
            let width = if end[1] - start[1] > 1 { self.needs.block_width } else { u64::MAX };
            (start[0]..end[0]).step_by(width as usize).map(move |x| Bounds {
                start: [x, start[1], start[2]],
                end: [x.saturating_add(width).min(end[0]), end[1], end[2]],
            })
        })
    }

    /// The private and local memory that each thread needs, not counting local arguments.
    pub fn scratch_bytes(&self) -> u64 {
        self.needs.scratch_bytes
    }

    /// The most stack that the code itself uses.
    pub fn stack_bytes(&self) -> usize {
        self.needs.stack_bytes as usize
    }

    /// The most work-items that run side by side.
    pub fn lanes(&self) -> u32 {
        self.needs.lanes as u32
    }

    /// Whether a work-item may wait for an earlier one, so that parts must start in order.
    pub fn may_wait(&self) -> bool {
        self.needs.may_wait
    }

    /// For the disk cache. Only this build of the compiler, on the same target, may read them.
    pub fn to_bytes(&self) -> Vec<u8> {
        let needs = self.needs;
        let candidates = self.candidates.iter().map(|candidate| format!("\n{candidate}"));
        let text = self.schedule.to_string() + &candidates.collect::<String>();
        let header = [
            needs.scratch_bytes,
            needs.stack_bytes,
            needs.lanes,
            needs.parts as u64,
            needs.by_groups.into(),
            needs.block_width,
            needs.may_wait.into(),
            text.len() as u64,
        ];
        [header.map(u64::to_le_bytes).as_flattened(), text.as_bytes(), &self.bytes].concat()
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let header = bytes.as_chunks::<8>().0.first_chunk::<8>()?;
        let [
            scratch_bytes,
            stack_bytes,
            lanes,
            parts,
            by_groups,
            block_width,
            may_wait,
            text_bytes,
        ] = header.map(u64::from_le_bytes);
        let needs = Needs {
            scratch_bytes,
            stack_bytes,
            lanes,
            parts: *[Parts::Groups, Parts::Tiles, Parts::FineTiles, Parts::Items]
                .get(parts as usize)?,
            by_groups: by_groups != 0,
            block_width,
            may_wait: may_wait != 0,
        };
        let (text, bytes) = bytes[size_of_val(header)..].split_at_checked(text_bytes as usize)?;
        let mut lines = str::from_utf8(text).ok()?.lines();
        let schedule = lines.next()?.parse().ok()?;
        let candidates = lines.map(|line| line.parse().ok()).collect::<Option<_>>()?;
        Some(Self {
            bytes: bytes.to_vec(),
            map: CodeMap::default(),
            schedule,
            candidates,
            needs,
            audit: None,
        })
    }
}
