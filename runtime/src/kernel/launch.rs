//! The work of a kernel launch, and the entry to generated code. A part is a work-group.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::ptr;
use std::sync::{Arc, OnceLock};

use gantry_cl_headers::CL_OUT_OF_RESOURCES;
use gantry_codegen::abi::{self, Helpers, NdRange};
use gantry_codegen::{Code, LaunchView, Scratch};

use super::arguments::Captured;
use super::binding::Binding;
use crate::host::{self, FloatMode};
use crate::schedule::{Place, Plan, Work};
use crate::tiering::Variant;
use crate::{Result, error, printf};

/// Nanoseconds of work that are over sooner than another thread could be woken for them.
const BRIEF: u64 = 6_000;

/// Nanoseconds of work that make a claim on the shared counter negligible.
const GRAIN: u64 = 1_500;

/// Code that needs more stack than this gets one of its own, because a caller may have little.
const BORROWED_STACK: usize = 24 << 10;

/// Stack for the runtime's helpers, on top of what the code itself needs.
const HELPER_STACK: usize = 256 << 10;

/// Reading the clock would show in the cost of brief runs, so one in this many is timed.
const TIMED_EVERY: u64 = 16;

static HELPERS: Helpers = Helpers { printf: printf::helper };

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
    static BRIEF_RUNS: Cell<u64> = const { Cell::new(0) };
}

pub struct Launch {
    binding: Binding,
    range: NdRange,
    arguments: Captured,
    variant: Arc<Variant>,
    /// What takes over if `variant` is outgrown after this launch was enqueued.
    successor: OnceLock<Arc<Variant>>,
}

impl Launch {
    /// Compiles the kernel if need be, so that a failure is the enqueueing call's.
    pub(super) fn new(binding: Binding, range: NdRange, arguments: Captured) -> Result<Self> {
        let variant = select(&binding, &range, &arguments)?;
        Ok(Self { binding, range, arguments, variant, successor: OnceLock::new() })
    }

    /// The variant for the next run of work-groups.
    fn variant(&self) -> &Variant {
        if !self.variant.is_outgrown() {
            return &self.variant;
        }
        self.successor.get_or_init(|| {
            select(&self.binding, &self.range, &self.arguments)
                .unwrap_or_else(|_| self.variant.clone())
        })
    }

    fn enter(&self, code: &Code, groups: Range<u64>) -> Result<()> {
        let linked = self.binding.executable().linked();
        let launch = abi::Launch {
            range: self.range,
            arguments: self.arguments.block.as_ptr(),
            local_argument_bytes: self.arguments.local_bytes,
            program_data: linked.data(),
            library_data: linked.library_data(),
            helpers: &HELPERS,
            host: ptr::from_ref(self).cast(),
        };
        let run = |scratch: &mut Scratch| {
            let _mode = FloatMode::standard();
            // SAFETY: the code was selected for this launch, which keeps its program and memory
            // objects alive; SVM addresses are the application's promise. The mode was just set,
            // and the stack is seen to below.
            unsafe { code.run(&launch, groups.clone(), scratch) }
        };
        // A thread that is exiting may have lost its scratch memory already.
        let run = || {
            SCRATCH
                .try_with(|scratch| run(&mut scratch.borrow_mut()))
                .unwrap_or_else(|_| run(&mut Scratch::default()))
        };
        let stack = code.stack_bytes() + HELPER_STACK;
        let outcome =
            if code.stack_bytes() <= BORROWED_STACK { run() } else { stacker::grow(stack, run) };
        outcome.map_err(|cause| {
            error!(CL_OUT_OF_RESOURCES, "kernel '{}': {cause}", self.binding.info().name)
        })
    }
}

fn select(binding: &Binding, range: &NdRange, arguments: &Captured) -> Result<Arc<Variant>> {
    let view = LaunchView { range, arguments: &arguments.block, extents: &arguments.extents };
    binding.variants().select(binding, view)
}

impl Work for Launch {
    fn plan(&self) -> Plan {
        let parts = self.range.group_count();
        let nanos = self.variant.estimate(self.range.global_size.iter().product());
        let grain = parts.saturating_mul(GRAIN) / nanos.max(1);
        if !self.variant.is_predictable() {
            // This launch may take far longer than the last, so it is always open to all threads.
            return Plan { parts, grain: grain.min(parts / 64), place: Place::WorkerOrWaiter };
        }
        // Printing can block.
        if nanos > BRIEF || self.binding.info().uses_printf {
            return Plan { parts, grain, place: Place::WorkerOrWaiter };
        }
        Plan { parts, grain: parts, place: Place::AnyThread }
    }

    fn run(&self, groups: Range<u64>) -> Result<()> {
        let variant = self.variant();
        let items = (groups.end - groups.start).saturating_mul(self.range.group_size());
        let is_brief = variant.is_predictable() && variant.estimate(items) <= BRIEF;
        if is_brief && !BRIEF_RUNS.replace(BRIEF_RUNS.get() + 1).is_multiple_of(TIMED_EVERY) {
            return self.enter(&variant.code, groups);
        }
        let start = host::now();
        self.enter(&variant.code, groups)?;
        variant.record(items, host::now() - start, if is_brief { TIMED_EVERY } else { 1 });
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        if self.binding.info().uses_printf {
            printf::flush();
        }
        Ok(())
    }
}
