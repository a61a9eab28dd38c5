//! The work of a kernel launch, and the entry to generated code. A part is a work-group or,
//! if the kernel cannot tell, a tile of the range.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::ptr;
use std::sync::{Arc, OnceLock};

use gantry_abi::monitor::Monitor;
use gantry_abi::{self as abi, Helpers, NdRange};
use gantry_cl_headers::*;
use gantry_codegen::LaunchView;
use parking_lot::Mutex;

use super::arguments::{Captured, Reach};
use super::audit::audit;
use super::enter::enter;
use super::resources::check_resources;
use super::stack::with_stack;
use super::{Arguments, Binding, Family, RangeRequest, Scratch, enqueue_helper};
use crate::check::host::{Access, Effects, Usage};
use crate::check::{Checker, Scene};
use crate::device::limits;
use crate::jit::{Code, Compiler, Lap, Run, Variant};
use crate::os::FloatMode;
use crate::profile::{self, Activity, Stopwatch};
use crate::report::Record;
use crate::schedule::{Child, Executor, Plan, Work};
use crate::settings::settings;
use crate::storage::{Allocation, ledger};
use crate::{Device, Result, ensure, error, os, printf};

/// Nanoseconds of work that are over sooner than another thread could be woken for them.
const BRIEF: u64 = 6_000;

/// Reading the clock would show in the cost of brief runs, so one in this many is timed.
const TIMED_EVERY: u64 = 16;

static HELPERS: Helpers = {
    abi::extern_fn!(printf(_: *const abi::Launch, request: *mut u64) -> u64 {
        // SAFETY: generated code makes a request of the form that the helper asks for.
        unsafe { printf::helper(request) }
    });
    abi::extern_fn!(enqueue(launch: *const abi::Launch, request: *mut u64) -> u64 {
        // SAFETY: as above, and it passes the launch that it was entered with.
        unsafe { enqueue_helper::helper(launch, request) }
    });
    abi::extern_fn!(clock(_: *const abi::Launch, _: *mut u64) -> u64 { os::now() });
    Helpers { printf, enqueue, clock }
};

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
    static BRIEF_RUNS: Cell<u64> = const { Cell::new(0) };
}

pub struct Launch {
    binding: Binding,
    range: NdRange,
    parts: u64,
    arguments: Captured,
    variant: Arc<Variant>,
    /// Whether `variant` is baseline code, and the tuned code that has taken over from it.
    is_provisional: bool,
    successor: OnceLock<Arc<Variant>>,
    lap: Lap,
    descent: Option<Box<Descent>>,
    stopwatch: Stopwatch,
    checker: Option<Box<Checker>>,
}

/// What a launch needs if it enqueues kernels or was enqueued by one.
struct Descent {
    family: Arc<Family>,
    children: Mutex<Vec<Child>>,
    /// The copy of the block literal that a child's first argument points at.
    _literal: Option<Allocation>,
}

impl Launch {
    /// Compiles the kernel if need be, so that a failure is the enqueueing call's. `None` if there
    /// are no work-items.
    pub(crate) fn new(
        binding: Binding,
        device: &Device,
        request: &RangeRequest,
        arguments: Captured,
        family: Option<Arc<Family>>,
    ) -> Result<Option<Self>> {
        let Some(range) = binding.resolve(device, request)? else { return Ok(None) };
        check_resources(binding.info(), &arguments)?;
        let variant = binding.variants().select(&binding, view(&range, &arguments))?;
        let is_provisional = binding.variants().is_provisional(&variant);
        let descent = family.map(|family| Descent::new(family, None));
        let kernel = binding.kernel()?;
        let parts = kernel.parts(&range);
        // The system would grant more than it has, and end the process once that was touched.
        let private = variant.code().scratch_bytes().saturating_mul(range.threads.min(parts));
        ensure!(
            private <= limits::global_memory(),
            CL_OUT_OF_RESOURCES,
            "kernel '{}' needs {private} bytes of private memory at once, and the device has {}",
            binding.info().name,
            limits::global_memory()
        );
        let checker = kernel.inventory().map(|inventory| {
            Box::new(Checker::new(Scene {
                inventory: inventory.clone(),
                kernel: binding.info().clone(),
                range,
                block: arguments.block.to_vec(),
                arguments: arguments.passed(binding.info()),
                program_data: binding.executable().linked().data().addr(),
            }))
        });
        Ok(Some(Self {
            binding,
            range,
            parts,
            arguments,
            variant,
            is_provisional,
            successor: OnceLock::new(),
            lap: Lap::default(),
            descent,
            stopwatch: Stopwatch::default(),
            checker,
        }))
    }

    /// A launch of the program's block number `index`, which captured `literal`.
    pub(crate) fn child(
        &self,
        index: usize,
        request: &RangeRequest,
        literal: &[u8],
        local_sizes: &[u64],
    ) -> Result<Option<Self>> {
        let family = self.family()?;
        let binding = self
            .binding
            .block(index)
            .ok_or_else(|| error!(CL_INVALID_KERNEL, "the program has no block {index}"))?;
        let literal = Allocation::copy_of(literal)?;
        let address = literal.as_ptr().expose_provenance();
        let arguments = Arguments::of_block(&family.context, binding.info(), address, local_sizes)?;
        let arguments = arguments.capture(&family.context.svm, binding.info())?;
        let child = Self::new(binding, &family.device, request, arguments, None)?;
        Ok(child.map(|child| Self {
            descent: Some(Descent::new(family.clone(), Some(literal))),
            ..child
        }))
    }

    pub(crate) fn family(&self) -> Result<&Arc<Family>> {
        let descent = self
            .descent
            .as_ref()
            .ok_or_else(|| error!(CL_INVALID_OPERATION, "the kernel was not known to enqueue"))?;
        Ok(&descent.family)
    }

    pub(crate) fn adopt(&self, child: Child) {
        if let Some(descent) = &self.descent {
            descent.children.lock().push(child);
        }
    }

    pub(crate) fn is_debugged(&self) -> bool {
        self.binding.executable().is_debugged()
    }

    fn items_per_part(&self) -> u64 {
        self.range.global_size.iter().product::<u64>().div_ceil(self.parts)
    }

    /// The variant that has run last.
    fn variant(&self) -> &Variant {
        self.successor.get().unwrap_or(&self.variant)
    }

    /// Lets tuned code take over, if there is some by now. Tells whether that is still to come.
    fn awaits_successor(&self) -> bool {
        self.is_provisional && self.successor.get().is_none() && {
            let tuned = self.binding.variants().successor(view(&self.range, &self.arguments));
            tuned.map(|variant| self.successor.set(variant)).is_none()
        }
    }

    /// Whether it is sure to be over sooner than another thread could be woken for it.
    fn is_brief(&self) -> bool {
        let (variant, items) = (self.variant(), self.range.global_size.iter().product());
        variant.is_predictable() && variant.estimate(items) <= BRIEF
    }

    fn as_run(&self) -> Run<'_> {
        let (threads, weight) = if self.is_brief() {
            (1, TIMED_EVERY)
        } else {
            (self.range.threads.min(self.parts), 1)
        };
        Run { parts: self.parts, items: self.items_per_part(), threads, weight, lap: &self.lap }
    }

    fn activity(&self) -> Activity {
        let last = self.variant();
        let variant = profile::Variant { tier: last.tier(), lanes: last.code().lanes() };
        Activity::Launch { variant, global: self.range.global_size, local: self.range.local_size }
    }

    #[cold]
    fn finish_checks(&self) {
        let name = &self.binding.info().name;
        match &self.checker {
            Some(checker) => checker.finish(),
            // What it has written cannot be told, so all that it may have counts.
            None => {
                self.arguments.reach(self.binding.info()).filter(|it| it.may_write).for_each(|it| {
                    ledger::mark_written(
                        ptr::without_provenance(it.addresses.start),
                        it.addresses.len(),
                    );
                })
            }
        }
        let is_chosen = settings().checked_kernels.admits(name);
        [Record::Skipped, Record::Checked][usize::from(is_chosen)](name.clone()).append();
    }

    fn enter(&self, code: &Code, parts: Range<u64>) -> Result<()> {
        if settings().audit {
            audit(&self.binding, code, view(&self.range, &self.arguments), parts.clone())?;
        }
        match &self.checker {
            None => self.enter_with(code, parts, self.arguments.block.as_ptr(), ptr::null_mut()),
            Some(checker) => checker
                .watch(parts, |some, block, monitor| self.enter_with(code, some, block, monitor)),
        }
    }

    fn enter_with(
        &self,
        code: &Code,
        parts: Range<u64>,
        arguments: *const u8,
        monitor: *mut Monitor,
    ) -> Result<()> {
        let linked = self.binding.executable().linked();
        let launch = abi::Launch {
            range: self.range,
            arguments,
            local_argument_bytes: self.arguments.local_bytes,
            program_data: linked.data(),
            library_data: linked.library_data(),
            helpers: &HELPERS,
            host: ptr::from_ref(self).cast(),
            monitor,
        };
        let run = |scratch: &mut Scratch| {
            let _mode = FloatMode::standard();
            // SAFETY: the code was selected for this launch, which keeps its program and memory
            // objects alive; SVM addresses are the application's promise. The mode was just set,
            // and the stack is seen to below.
            unsafe { enter(code, &launch, parts.clone(), scratch) }
        };
        // A thread that is exiting may have lost its scratch memory already.
        let run = || {
            SCRATCH
                .try_with(|scratch| run(&mut scratch.borrow_mut()))
                .unwrap_or_else(|_| run(&mut Scratch::default()))
        };
        with_stack(code.stack_bytes(), run).map_err(|cause| {
            error!(CL_OUT_OF_RESOURCES, "kernel '{}': {cause}", self.binding.info().name)
        })
    }
}

impl Descent {
    fn new(family: Arc<Family>, literal: Option<Allocation>) -> Box<Self> {
        Box::new(Self { family, children: Mutex::default(), _literal: literal })
    }
}

fn view<'a>(range: &'a NdRange, arguments: &'a Captured) -> LaunchView<'a> {
    LaunchView { range, arguments: &arguments.block, extents: &arguments.extents }
}

impl Work for Launch {
    fn plan(&self) -> Plan {
        let parts = self.parts;
        if self.binding.executable().is_stepped() {
            return Plan::new(parts, parts, Executor::WorkerOrWaiter);
        }
        let variant = self.variant();
        let nanos = variant.estimate(self.range.global_size.iter().product());
        let plan = Plan::of_launch(parts, nanos, self.range.threads, variant.is_predictable());
        if !variant.is_predictable() {
            let items = self.items_per_part();
            let least = variant.least_run(items).min(parts / (4 * self.range.threads));
            let stands_alone = self.range.local_size == [1; 3];
            let step = if stands_alone { variant.parts_to_fill_lanes(items) } else { 1 };
            let step = step.min(parts / self.range.threads).max(1);
            return Plan { grain: plan.grain.max(least).max(1).next_multiple_of(step), ..plan };
        }
        // Printing can block, and enqueueing can compile.
        if !self.is_brief() || self.binding.info().uses_printf || self.descent.is_some() {
            return plan;
        }
        Plan::new(parts, parts, Executor::AnyThread)
    }

    fn run(&self, mut parts: Range<u64>) -> Result<()> {
        self.arguments.clear_new_objects();
        self.stopwatch.start();
        let is_timed = !self.is_brief()
            || settings().tunes_eagerly
            || BRIEF_RUNS.replace(BRIEF_RUNS.get() + 1).is_multiple_of(TIMED_EVERY);
        while !parts.is_empty() {
            let is_provisional = self.awaits_successor();
            let variant = self.variant();
            if !is_timed {
                return self.enter(variant.code(), parts);
            }
            let (run, enter) = (self.as_run(), |code: &Code, some| self.enter(code, some));
            let nanos = variant.run(&self.binding, run, (&mut parts, is_provisional), enter)?;
            if let Some(nanos) = nanos.filter(|_| is_provisional) {
                let (launch, nanos) =
                    (view(&self.range, &self.arguments), nanos * run.weight * run.threads);
                self.binding.variants().promote(&self.binding, variant, launch, nanos);
            }
        }
        Ok(())
    }

    fn never_waits(&self) -> bool {
        // Printed lines are easier to read in the order of the groups.
        !self.variant.code().may_wait() && !self.binding.info().uses_printf
    }

    fn finish(&self) -> Result<()> {
        if self.lap.is_started() {
            self.variant().finish(&self.binding, self.as_run());
        }
        self.stopwatch.stop(|| (self.activity(), &self.binding.info().name));
        if self.binding.info().uses_printf {
            os::flush_output();
        }
        if settings().checks.any() {
            self.finish_checks();
        }
        Ok(())
    }

    fn children(&mut self) -> Vec<Child> {
        self.descent.take().map_or_else(Vec::new, |descent| descent.children.into_inner())
    }
}

impl Effects for Launch {
    fn reach(&self) -> Vec<Access> {
        let access = |Reach { addresses, object, may_write }| {
            let usage = if may_write { Usage::Write } else { Usage::Read };
            Access::new(usage, vec![addresses], object)
        };
        self.arguments.reach(self.binding.info()).map(access).collect()
    }

    fn accesses(&self) -> Option<Vec<Access>> {
        self.checker.as_ref().filter(|_| self.descent.is_none())?.take_accesses()
    }

    fn kernel(&self) -> Option<&str> {
        Some(&self.binding.info().name)
    }
}
