//! Compiled code, and the entry to it.

use std::ops::Range;

use memmap2::{MmapMut, MmapOptions};

use crate::abi::{Launch, MAX_ALIGN, NdRange};
use crate::audit::{Audit, Scene};
use crate::debug::{self, CodeMap, Registration};
use crate::executable::Executable;
use crate::partition::{Partition, Parts};
use crate::vectorize::STRAY_BYTES;
use crate::{Columns, Error, Kernel, Result};

/// What one call of generated code runs, and the memory that it has for that.
#[repr(C)]
pub(crate) struct Span {
    /// A box of groups or, for a launch in tiles, of global ids. It is not empty.
    pub start: [u64; 3],
    pub end: [u64; 3],
    pub local_arguments: *mut u8,
    /// Local and private variables, right after the local arguments.
    pub variables: *mut u8,
}

/// The box of a [`Span`].
#[derive(Clone, Copy)]
pub(crate) struct Bounds {
    pub start: [u64; 3],
    pub end: [u64; 3],
}

/// A thread's memory for local variables, private arrays and values kept across barriers.
#[derive(Default)]
pub struct Scratch(Option<MmapMut>);

impl Scratch {
    /// Less than this is never mapped, and so is rarely mapped again. Only touched pages count.
    const LEAST: usize = 1 << 20;
    /// More than this beyond what a launch needs is given back.
    const MOST_SPARE: usize = 64 << 20;

    /// At least `bytes`, aligned and with a margin at both ends.
    fn reserve(&mut self, bytes: u64) -> Result<*mut u8> {
        let needed = usize::try_from(bytes).unwrap_or(usize::MAX).saturating_add(2 * STRAY_BYTES);
        let fits = |pages: &MmapMut| {
            pages.len().checked_sub(needed).is_some_and(|spare| spare <= Self::MOST_SPARE)
        };
        let pages = match self.0.take().filter(fits) {
            Some(pages) => pages,
            None => MmapOptions::new().len(needed.max(Self::LEAST)).map_anon().map_err(|why| {
                Error::Resources(format!(
                    "no room for {bytes} bytes of local and private memory: {why}"
                ))
            })?,
        };
        Ok(self.0.insert(pages)[STRAY_BYTES..].as_mut_ptr())
    }
}

/// What must be known of machine code to run it.
#[derive(Clone, Copy)]
pub(crate) struct Needs {
    pub scratch_bytes: u64,
    pub stack_bytes: u64,
    pub lanes: u64,
    pub parts: Parts,
    /// These two are as in the [`Traversal`](crate::traversal::Traversal).
    pub by_groups: bool,
    pub column_width: u64,
    pub columns: Columns,
    pub may_wait: bool,
    pub has_rivals: bool,
}

/// One variant of a kernel in executable memory, which is freed with it.
pub struct Code {
    /// First, so that it is withdrawn before the code goes.
    registration: Option<Registration>,
    map: CodeMap,
    executable: Executable,
    length: usize,
    needs: Needs,
    audit: Option<Box<Audit>>,
}

impl Code {
    pub(crate) fn new(bytes: &[u8], needs: Needs, map: CodeMap) -> Result<Self> {
        let (executable, length) = (Executable::new(bytes)?, bytes.len());
        Ok(Self { registration: None, map, executable, length, needs, audit: None })
    }

    pub(crate) fn with_audit(self, audit: Audit) -> Self {
        Self { audit: Some(audit.into()), ..self }
    }

    /// Runs these of the launch's [parts](crate::Kernel::parts). It fails only if `scratch` cannot
    /// grow enough.
    ///
    /// # Safety
    /// The launch satisfies the code's specialization, every pointer in it and in its arguments
    /// is valid, the floating-point mode is the default, and [`Self::stack_bytes`] are free.
    pub unsafe fn run(
        &self,
        launch: &Launch,
        parts: Range<u64>,
        scratch: &mut Scratch,
    ) -> Result<()> {
        let local_bytes = launch.local_argument_bytes.next_multiple_of(MAX_ALIGN as u64);
        let memory = local_bytes.saturating_add(self.needs.scratch_bytes);
        let local_arguments =
            if memory == 0 { std::ptr::null_mut() } else { scratch.reserve(memory)? };
        let variables = local_arguments.wrapping_add(local_bytes as usize);
        // SAFETY: the executable holds the output of `emit`, whose entry has this signature.
        let entry: unsafe extern "C" fn(&Launch, &Span) =
            unsafe { std::mem::transmute(self.executable.entry()) };

        for Bounds { start, end } in self.spans(&launch.range, parts) {
            // SAFETY: the span lies within the launch and has the memory that the code needs.
            // The caller vouches for the rest.
            unsafe { entry(launch, &Span { start, end, local_arguments, variables }) };
        }
        Ok(())
    }

    /// Tests the compiler's claims on a sample of the `parts` that are about to run, if the code
    /// was [compiled for that](Kernel::compile_for_audit). It changes no memory. It recurses, so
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

    fn spans(&self, range: &NdRange, parts: Range<u64>) -> impl Iterator<Item = Bounds> {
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
            let width = if end[1] - start[1] > 1 { self.needs.column_width } else { u64::MAX };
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

    pub fn columns(&self) -> Columns {
        self.needs.columns
    }

    /// Whether a work-item may wait for an earlier one, so that parts must start in order.
    pub fn may_wait(&self) -> bool {
        self.needs.may_wait
    }

    /// Whether the kernel's other [styles](crate::Style) are worth trying against this code.
    pub fn has_rivals(&self) -> bool {
        self.needs.has_rivals
    }

    /// The instructions, where they run.
    pub fn instructions(&self) -> &[u8] {
        &self.executable.bytes()[..self.length]
    }

    /// It is empty for code that was stored.
    pub fn map(&self) -> &CodeMap {
        &self.map
    }

    /// Describes the code, which was compiled from `kernel`, to a debugger for as long as it lives.
    /// `path_of` may give another path for a source file's name.
    pub fn show_to_debugger(
        &mut self,
        kernel: &Kernel,
        path_of: impl Fn(&str) -> Option<String>,
    ) -> Result<()> {
        for name in &mut self.map.files {
            if let Some(path) = path_of(name) {
                *name = path;
            }
        }
        let symbols = kernel.symbols.as_deref();
        self.registration = Some(debug::register(self.instructions(), &self.map, symbols)?);
        Ok(())
    }

    /// Leaves the instructions in memory until the process ends.
    pub fn keep_mapped(&self) {
        self.executable.keep_mapped();
    }

    /// For the disk cache. Only this build of the compiler, on the same target, may read them.
    pub fn to_bytes(&self) -> Vec<u8> {
        let needs = self.needs;
        let header = [
            needs.scratch_bytes,
            needs.stack_bytes,
            needs.lanes,
            needs.parts as u64,
            needs.by_groups.into(),
            needs.column_width,
            needs.columns as u64,
            needs.may_wait.into(),
            needs.has_rivals.into(),
        ];
        [header.map(u64::to_le_bytes).as_flattened(), self.instructions()].concat()
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let header = bytes.as_chunks::<8>().0.first_chunk::<9>();
        let header = header.ok_or_else(|| Error::Invalid("the stored code is cut short".into()))?;
        let [scratch_bytes, stack_bytes, lanes, parts, spans, column_width, columns, waits, rivals] =
            header.map(u64::from_le_bytes);
        let columns = [Columns::None, Columns::Free, Columns::InLockstep][columns.min(2) as usize];
        let needs = Needs {
            scratch_bytes,
            stack_bytes,
            lanes,
            parts: [Parts::Groups, Parts::Tiles, Parts::FineTiles][parts.min(2) as usize],
            by_groups: spans != 0,
            column_width,
            columns,
            may_wait: waits != 0,
            has_rivals: rivals != 0,
        };
        Self::new(&bytes[size_of_val(header)..], needs, CodeMap::default())
    }
}
