//! The code for one specialisation of a kernel, and what has been learnt from running it.

use std::hash::Hash;
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::task::Poll;

use gantry_backend::Tier;
use gantry_codegen::{Candidate, Schedule, Specialization};

use super::background::Job;
use super::cache::{self, SizeClass};
use super::history::History;
use super::tuner::{Contender, Course, Host, Lap, Tuner, Verdict};
use super::{Code, Compiler};
use crate::settings::settings;
use crate::{Result, os};

/// Picoseconds for a work-item of loop-free code that has not been timed yet.
const PRESUMED_ITEM_COST: u64 = 4_000;

/// While better code may yet take over, work is done in slices of about this many nanoseconds.
const SLICE: u64 = 150_000;

/// The accesses of work-items in lockstep stream only if about this many run at once.
const LOCKSTEP_ITEMS: u64 = 512;

/// More lanes than this are not worth an idle thread.
const FILLED_LANES: u32 = 16;

type Compile = Job<Option<(Code, u64)>>;

pub struct Variant {
    tuner: Tuner<Code, Compile>,
    pub(super) specialization: Specialization,
    size_class: SizeClass,
    has_loops: bool,
    /// Nanoseconds that this process took to compile or load its first code.
    pub(super) made_in: u64,
    /// Picoseconds for a work-item on one thread, lately.
    item_cost: AtomicU64,
}

/// What a run of parts belongs to.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub parts: u64,
    /// In each part.
    pub items: u64,
    pub threads: u64,
    /// How many launches like it this one stands for.
    pub weight: u64,
    pub lap: &'a Lap,
}

impl Variant {
    /// Compiles it, in the schedule that the user or an earlier process has chosen if there is one.
    pub(super) fn new(
        compiler: &impl Compiler,
        mut specialization: Specialization,
        size_class: SizeClass,
    ) -> Result<Self> {
        let is_first = specialization.tier.is_tuned() && !compiler.variants().has_tuned_code();
        let is_tuned = specialization.tier.is_tuned() && settings().schedule.is_none();
        let stored = || cache::recall(subject(compiler, &specialization, size_class));
        let verdict: Option<Verdict> = is_tuned.then(|| stored().unwrap_or_default());
        let chosen = verdict.as_ref().map(|verdict| verdict.champion);
        specialization.schedule = chosen.or(settings().schedule).unwrap_or_default();
        let news = is_first.then(|| heed_history(compiler, &mut specialization)).flatten();
        let start = os::now();
        let code = compiler.compile(&specialization, true)?;
        let made_in = os::now() - start;
        if let Some(history) = news.filter(|_| code.is_stored) {
            cache::remember(("history", compiler.identity()), history);
        }
        Ok(Self {
            tuner: Tuner::new(code, verdict),
            made_in,
            specialization,
            size_class,
            has_loops: compiler.kernel()?.has_loops(),
            item_cost: PRESUMED_ITEM_COST.into(),
        })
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
        let mut running = self.tuner.challenger().into_iter().chain([self.code()]);
        let has_lockstep = running.any(|code| code.schedule.strip > Some(0));
        if has_lockstep { LOCKSTEP_ITEMS.div_ceil(items) } else { 1 }
    }

    /// How many parts, of `items` work-items each, fill the lanes of a launch that starts now.
    pub fn parts_to_fill_lanes(&self, items: u64) -> u64 {
        parts_to_fill_lanes(self.tuner.upcoming(), items)
    }

    /// The best code so far.
    pub fn code(&self) -> &Code {
        self.tuner.champion()
    }

    /// Has `enter` run the first of `parts`, or all if no other code can be better for the rest.
    /// Gives the nanoseconds that it took, if this thread kept the time.
    pub fn run(
        &self,
        compiler: &impl Compiler,
        run: Run,
        (parts, is_provisional): (&mut Range<u64>, bool),
        enter: impl Fn(&Code, Range<u64>) -> Result<()>,
    ) -> Result<Option<u64>> {
        let (available, course) = (parts.end - parts.start, self.course(run));
        let count = match is_provisional || !self.tuner.is_settled() {
            true if settings().tunes_eagerly => available / 8 + 1,
            true if available >= 2 * course.slice => course.slice,
            _ => available,
        };
        let host = Driver { variant: self, compiler };
        let nanos = self.tuner.run(&host, course, (parts, count), enter)?;
        Ok(nanos.inspect(|&nanos| self.record(count.saturating_mul(run.items), nanos)))
    }

    /// Is called when a launch has ended.
    pub fn finish(&self, compiler: &impl Compiler, run: Run) {
        self.tuner.finish(&Driver { variant: self, compiler }, self.course(run));
    }

    fn course<'a>(&self, Run { parts, items, threads, weight, lap }: Run<'a>) -> Course<'a> {
        let slice = (SLICE / self.estimate(items).max(1) + 1).max(self.least_run(items));
        let running = self.tuner.challenger().into_iter().chain([self.code()]);
        let slice = running.map(|code| parts_to_fill_lanes(code, items)).fold(slice, u64::max);
        Course { parts, slice, threads, weight, lap }
    }

    fn record(&self, items: u64, nanos: u64) {
        let mut cost = (nanos.saturating_mul(1000) / items).max(1);
        if self.is_predictable() {
            // A sudden rise is more likely a page fault or a preemption than the kernel's doing.
            cost = cost.min(2 * self.item_cost.load(Relaxed));
        }
        self.item_cost.store(cost, Relaxed);
    }
}

fn parts_to_fill_lanes(code: &Code, items: u64) -> u64 {
    u64::from(code.lanes().min(FILLED_LANES)).div_ceil(items)
}

/// Gives up the guesses that keep failing from process to process. Gives the history if it changed.
fn heed_history(compiler: &impl Compiler, assumed: &mut Specialization) -> Option<History> {
    let before: History = cache::recall(("history", compiler.identity())).unwrap_or_default();
    let history = before.after(&assumed.guesses());
    assumed.give_up(|guess| history.is_restless(guess));
    Some(history).filter(|it| *it != before)
}

/// What a verdict is about. It holds for any arguments.
fn subject<C: Compiler>(
    compiler: &C,
    assumed: &Specialization,
    size_class: SizeClass,
) -> impl Hash + Send + use<C> {
    (compiler.identity(), assumed.tier, assumed.processor, size_class)
}

/// The real clock, compiler and cache.
struct Driver<'a, C> {
    variant: &'a Variant,
    compiler: &'a C,
}

impl<C: Compiler> Host for Driver<'_, C> {
    type Code = Code;
    type Job = Compile;

    fn now(&self) -> u64 {
        os::now()
    }

    fn compile(&self, schedule: Schedule) -> Option<Compile> {
        let (compiler, mut specialization) =
            (self.compiler.clone(), self.variant.specialization.clone());
        specialization.schedule = schedule;
        let compile = move || {
            let start = os::now();
            Some((compiler.compile(&specialization, false).ok()?, os::now() - start))
        };
        if self.is_eager() { Some(Job::finished(compile)) } else { Job::start_alone(compile) }
    }

    fn poll(&self, job: &Compile) -> Poll<Option<(Code, u64)>> {
        job.poll().map(Option::flatten)
    }

    fn remember(&self, verdict: &Verdict) {
        let key = subject(self.compiler, &self.variant.specialization, self.variant.size_class);
        let verdict = verdict.clone();
        if cache::is_on() {
            Job::start(move || cache::remember(key, verdict));
        }
    }

    fn is_eager(&self) -> bool {
        settings().tunes_eagerly
    }
}

impl Contender for Code {
    fn schedule(&self) -> Schedule {
        self.schedule
    }

    fn candidates(&self) -> &[Candidate] {
        &self.candidates
    }

    fn compile_time(&self) -> u64 {
        self.compile_time
    }

    fn has_same_instructions(&self, other: &Self) -> bool {
        self.bytes == other.bytes && self.schedule.blocks == other.schedule.blocks
    }
}
