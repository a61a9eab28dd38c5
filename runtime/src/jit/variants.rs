//! Which compiled code a launch runs, and when tuned code is worth its compile.
//!
//! A kernel starts with baseline code if its first launch is sure to be short. Once that has run
//! for longer than tuning is likely to take, tuned code is compiled in the background, and takes
//! over even in the middle of a launch. Within a tier a kernel has one [`Variant`] for each
//! specialisation that a launch has needed.
//!
//! Invariant: a launch waits for a compile only if no code fits it.

use std::hash::Hash;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use gantry_backend::Tier;
use gantry_codegen::{Kernel, LaunchView, Specialization};
use parking_lot::Mutex;

use super::background::Job;
use super::cache::SizeClass;
use super::{Code, Variant};
use crate::Result;
use crate::os::machine;
use crate::settings::settings;

/// A launch of loop-free code with up to this many work-items costs less than tuning would.
const SHORT_LAUNCH: u64 = 1 << 16;

/// Baseline code is replaced once it has run for this many times as long as it took to make, which
/// is a little less than a tuned compile takes.
const TUNING_COST: u64 = 2;

/// Only image formats can call for so many variants. Beyond it, one is dropped at random: dropping
/// the oldest would make every launch miss in a program that goes round a few more.
const MAX_VARIANTS: usize = 256;

/// The way from one kernel of a program to its machine code.
pub trait Compiler: Clone + Send + 'static {
    fn variants(&self) -> &Variants;
    /// The same in every process for the same kernel.
    fn identity(&self) -> impl Hash + Send + use<Self>;
    fn read(&self) -> Result<Kernel>;
    fn compile(&self, specialization: &Specialization, is_awaited: bool) -> Result<Code>;

    /// The kernel as IR, which is read when it is first needed.
    fn kernel(&self) -> Result<&Kernel> {
        let cell = &self.variants().kernel;
        if let Some(kernel) = cell.get() {
            return Ok(kernel);
        }
        let kernel = self.read()?;
        Ok(cell.get_or_init(|| kernel))
    }
}

/// All that has been compiled for one kernel of a program.
#[derive(Default)]
pub struct Variants {
    kernel: OnceLock<Kernel>,
    /// Newest last. Never held during a compile.
    compiled: Mutex<Vec<Arc<Variant>>>,
    /// Held by a launch that compiles, so that others which need the same code wait for it.
    compiling: Mutex<()>,
    has_tuned_code: AtomicBool,
    promotion: Mutex<Promotion>,
}

#[derive(Default)]
struct Promotion {
    /// Nanoseconds that baseline code has run for since the last.
    run_time: u64,
    job: Option<Job<()>>,
}

impl Variants {
    /// The code for `launch`, compiled now if there is none.
    pub fn select(&self, compiler: &impl Compiler, launch: LaunchView<'_>) -> Result<Arc<Variant>> {
        let kernel = compiler.kernel()?;
        let forced = forced_tier(kernel);
        let is_short = || {
            !kernel.has_loops() && launch.range.global_size.iter().product::<u64>() <= SHORT_LAUNCH
        };
        let may_start_low = forced.is_none() && is_short();
        let tier = forced.unwrap_or_else(machine::best_tier);
        let fitting = || {
            let baseline = || self.find(Tier::Baseline, launch).filter(|_| may_start_low);
            self.find(tier, launch).or_else(baseline)
        };
        if let Some(variant) = fitting() {
            return Ok(variant);
        }
        let _alone = self.compiling.lock();
        if let Some(variant) = fitting() {
            return Ok(variant);
        }
        let starts_low = may_start_low && !self.has_tuned_code();
        let specialization =
            self.specialize(kernel, if starts_low { Tier::Baseline } else { tier }, launch);
        Ok(self.add(Variant::new(compiler, specialization, SizeClass::of(launch.range))?))
    }

    pub(super) fn has_tuned_code(&self) -> bool {
        self.has_tuned_code.load(Relaxed)
    }

    /// Whether `variant` is baseline code that tuned code is to replace.
    pub fn is_provisional(&self, variant: &Variant) -> bool {
        !variant.tier().is_tuned() && self.kernel.get().is_some_and(|it| forced_tier(it).is_none())
    }

    /// The tuned code for a launch that has provisional code, once there is some.
    pub fn successor(&self, launch: LaunchView<'_>) -> Option<Arc<Variant>> {
        self.has_tuned_code().then(|| self.find(machine::best_tier(), launch))?
    }

    /// Notes that a provisional `variant` ran `launch` for `nanos`, and starts tuning if that pays for it.
    pub fn promote(
        &self,
        compiler: &impl Compiler,
        variant: &Variant,
        launch: LaunchView<'_>,
        nanos: u64,
    ) {
        let (Some(kernel), Some(mut promotion)) = (self.kernel.get(), self.promotion.try_lock())
        else {
            return;
        };
        if promotion.job.as_ref().is_some_and(|job| job.poll().is_pending()) {
            return;
        }
        promotion.run_time += nanos;
        let is_eager = settings().tunes_eagerly;
        if promotion.run_time < TUNING_COST * variant.made_in && !is_eager
            || self.successor(launch).is_some()
        {
            return;
        }
        let specialization = self.specialize(kernel, machine::best_tier(), launch);
        let (compiler, size_class) = (compiler.clone(), SizeClass::of(launch.range));
        let compile = move || {
            if let Ok(variant) = Variant::new(&compiler, specialization, size_class) {
                compiler.variants().add(variant);
            }
        };
        let job = if is_eager { Some(Job::finished(compile)) } else { Job::start(compile) };
        *promotion = Promotion { run_time: 0, job };
    }

    fn find(&self, tier: Tier, launch: LaunchView<'_>) -> Option<Arc<Variant>> {
        let fits = |it: &&Arc<Variant>| it.tier() == tier && it.specialization.holds_for(launch);
        self.compiled.lock().iter().find(fits).cloned()
    }

    fn specialize(&self, kernel: &Kernel, tier: Tier, launch: LaunchView<'_>) -> Specialization {
        let compiled = self.compiled.lock();
        let earlier = compiled.iter().filter(|it| it.tier() == tier).map(|it| &it.specialization);
        kernel.specialize(machine::target(), tier, launch, earlier)
    }

    fn add(&self, variant: Variant) -> Arc<Variant> {
        let (variant, mut compiled) = (Arc::new(variant), self.compiled.lock());
        if compiled.len() == MAX_VARIANTS {
            compiled.remove(fastrand::usize(..MAX_VARIANTS));
        }
        compiled.push(variant.clone());
        self.has_tuned_code.fetch_or(variant.tier().is_tuned(), Relaxed);
        variant
    }
}

fn forced_tier(kernel: &Kernel) -> Option<Tier> {
    let asked = settings().tier.map(|tier| tier.min(machine::best_tier()));
    // Tuning does little for code that spends its time calling the runtime's checks.
    let is_watched = kernel.inventory().is_some_and(|it| it.checks.watch_groups());
    kernel.only_tier().or(asked).or(is_watched.then_some(Tier::Baseline))
}
