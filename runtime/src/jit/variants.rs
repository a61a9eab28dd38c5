//! Which compiled code a launch runs, and when better code is worth its compile.
//!
//! A kernel starts with baseline code if its first launch is sure to be short. It moves on to
//! tuned code, even in the middle of a launch, once running has cost more than tuning is likely
//! to. Within a tier it has one variant for each specialisation that a launch has needed, and a
//! variant that stays hot holds a [contest](super::contest) among the ways of using the lanes.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use gantry_backend::Tier;
use gantry_codegen::{Kernel, LaunchView, Specialization};
use parking_lot::Mutex;

use crate::jit::Code;
use crate::jit::contest::Contest;
use crate::os::machine;
use crate::settings::settings;
use crate::{Result, os};

/// A launch of loop-free code with up to this many work-items costs less than tuning would.
const SHORT_LAUNCH: u64 = 1 << 16;

/// How many times longer a tuned compile takes than a baseline one, roughly.
const TUNING_COST: u64 = 3;

/// Picoseconds for a work-item of loop-free code that has not been timed yet.
const PRESUMED_ITEM_COST: u64 = 4_000;

/// While better code may yet take over, work is done in slices of about this many nanoseconds.
const SLICE: u64 = 150_000;

/// Work-items in lockstep need about this much company for their accesses to stream.
const COMPANY: u64 = 512;

/// Beyond this many variants, the oldest is dropped. Only image formats can call for so many.
const MAX_VARIANTS: usize = 32;

/// The way from one kernel of a program to its machine code.
pub trait Compiler {
    fn read(&self) -> Result<Kernel>;
    fn compile(&self, kernel: &Kernel, specialization: &Specialization) -> Result<Code>;
}

/// All that has been compiled for one kernel of a program.
#[derive(Default)]
pub struct Variants {
    kernel: OnceLock<Kernel>,
    /// Newest last. Held during a compile, so that threads which need the same code wait for it.
    compiled: Mutex<Vec<Arc<Variant>>>,
}

pub struct Variant {
    contest: Contest,
    specialization: Specialization,
    has_loops: bool,
    /// Nanoseconds that this code may still run before it is replaced, if it ever is.
    allowance: Option<AtomicU64>,
    /// Picoseconds for a work-item on one thread, lately.
    item_cost: AtomicU64,
}

impl Variants {
    /// The kernel as IR, which is read when it is first needed.
    pub fn kernel(&self, compiler: &impl Compiler) -> Result<&Kernel> {
        if let Some(kernel) = self.kernel.get() {
            return Ok(kernel);
        }
        let kernel = compiler.read()?;
        Ok(self.kernel.get_or_init(|| kernel))
    }

    /// The code for `launch`, compiled now if there is none.
    pub fn select(&self, compiler: &impl Compiler, launch: LaunchView<'_>) -> Result<Arc<Variant>> {
        let kernel = self.kernel(compiler)?;
        let mut compiled = self.compiled.lock();
        let best = machine::best_tier();
        let forced = settings().tier.map(|tier| if tier == Tier::Avx2 { best } else { tier });
        // Tuning does little for code that spends its time calling the runtime's checks.
        let is_watched = kernel.inventory().is_some_and(|it| it.checks.watch_groups());
        let forced = kernel.only_tier().or(forced).or(is_watched.then_some(Tier::Baseline));
        let tier = forced.unwrap_or_else(|| {
            let is_short = !kernel.has_loops()
                && launch.range.global_size.iter().product::<u64>() <= SHORT_LAUNCH;
            let is_new = compiled.last().is_none_or(|newest| newest.is_provisional());
            if is_short && is_new { Tier::Baseline } else { best }
        });
        let of_tier = || compiled.iter().filter(|variant| variant.specialization.tier == tier);
        if let Some(variant) = of_tier().find(|variant| variant.specialization.holds_for(launch)) {
            return Ok(variant.clone());
        }
        let earlier = of_tier().map(|variant| &variant.specialization);
        let mut specialization = kernel.specialize(machine::target(), tier, launch, earlier);
        specialization.style = settings().style.unwrap_or(specialization.style);
        let start = os::now();
        let code = compiler.compile(kernel, &specialization)?;
        let compile_time = os::now() - start;
        let is_provisional = tier == Tier::Baseline && forced.is_none();
        let is_contested = code.has_rivals() && settings().style.is_none();
        let variant = Arc::new(Variant {
            contest: Contest::new(code, is_contested.then_some(compile_time)),
            specialization,
            has_loops: kernel.has_loops(),
            allowance: is_provisional.then(|| price_of_tuning(compile_time).into()),
            item_cost: PRESUMED_ITEM_COST.into(),
        });
        if compiled.len() == MAX_VARIANTS {
            compiled.remove(0);
        }
        compiled.push(variant.clone());
        Ok(variant)
    }
}

/// How many nanoseconds baseline code runs for, if it took so many to compile.
fn price_of_tuning(compile_time: u64) -> u64 {
    if settings().tunes_eagerly { 1 } else { TUNING_COST * compile_time }
}

impl Variant {
    /// Whether this is baseline code that has not yet earned a replacement.
    fn is_provisional(&self) -> bool {
        self.allowance.as_ref().is_some_and(|left| left.load(Relaxed) > 0)
    }

    /// Whether launches that hold this variant should select again.
    pub fn is_outgrown(&self) -> bool {
        self.allowance.as_ref().is_some_and(|left| left.load(Relaxed) == 0)
    }

    /// Whether the estimate holds whatever the arguments and the data are.
    pub fn is_predictable(&self) -> bool {
        !self.has_loops
    }

    /// The nanoseconds that one thread is expected to need for `items` work-items.
    pub fn estimate(&self, items: u64) -> u64 {
        self.item_cost.load(Relaxed).saturating_mul(items) / 1000
    }

    pub fn tier(&self) -> Tier {
        self.specialization.tier
    }

    /// The fewest parts, of `items` work-items each, that are worth running at once.
    pub fn least_run(&self, items: u64) -> u64 {
        if self.contest.has_lockstep() { COMPANY.div_ceil(items) } else { 1 }
    }

    /// The best code so far.
    pub fn code(&self) -> &Code {
        self.contest.champion()
    }

    /// Has `enter` run the first of `parts`, which have `items` work-items each, and learns from
    /// the time. It takes them all unless other code may be better for the rest. The run stands
    /// for `weight` like it.
    pub fn run_timed(
        &self,
        (variants, compiler): (&Variants, &impl Compiler),
        parts: &mut Range<u64>,
        items: u64,
        weight: u64,
        enter: impl Fn(&Code, Range<u64>) -> Result<()>,
    ) -> Result<()> {
        let available = parts.end - parts.start;
        let may_change = self.contest.is_open() || self.is_provisional();
        let slice = match may_change {
            false => available,
            true if settings().tunes_eagerly => available / 8 + 1,
            true => SLICE / self.estimate(items).max(1) + 1,
        };
        let slice = slice.max(self.least_run(items));
        let mut time = |code, count| {
            let (start, taken) = (os::now(), parts.start..parts.start + count);
            parts.start = taken.end;
            enter(code, taken).map(|()| os::now() - start)
        };

        let champion = self.contest.champion();
        if let Some(challenger) = self.contest.challenger().filter(|_| available > 1) {
            // Whichever goes second may find the caches warmer, so that is left to chance.
            let (count, attacks_first) = (slice.min(available / 2), os::now() & 1 << 10 == 0);
            let order = if attacks_first { [challenger, champion] } else { [champion, challenger] };
            let (first, second) = (time(order[0], count)?, time(order[1], count)?);
            let (defence, attack) = if attacks_first { (second, first) } else { (first, second) };
            self.contest.judge(challenger, defence, attack);
            return Ok(());
        }
        let count = if available < 2 * slice { available } else { slice };
        let nanos = time(champion, count)?;
        self.record(count.saturating_mul(items), nanos, weight);
        self.contest.earn(nanos * weight, |style| {
            let mut specialization = self.specialization.clone();
            specialization.style = style;
            compiler.compile(variants.kernel.get()?, &specialization).ok()
        });
        Ok(())
    }

    fn record(&self, items: u64, nanos: u64, weight: u64) {
        let mut cost = (nanos.saturating_mul(1000) / items).max(1);
        if self.is_predictable() {
            // A sudden rise is more likely a page fault or a preemption than the kernel's doing.
            cost = cost.min(2 * self.item_cost.load(Relaxed));
        }
        self.item_cost.store(cost, Relaxed);
        if let Some(left) = &self.allowance {
            left.store(left.load(Relaxed).saturating_sub(nanos * weight), Relaxed);
        }
    }
}
