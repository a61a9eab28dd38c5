//! Finds the fastest [`Style`] for a hot kernel by timing them on its real work.
//!
//! All styles give the same bits, so a challenger simply runs some of the launch's parts. It and the
//! champion take neighbouring slices in turn, which cancels out the arguments, the data and whatever
//! else the machine is doing. A challenger is compiled only once the kernel has run for several
//! times as long as the last compile took, so the contest costs a bounded share of any run.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::*;
use std::sync::atomic::{AtomicI64, AtomicUsize};

use gantry_codegen::{Columns, Style};
use parking_lot::Mutex;

use super::Code;
use crate::os;
use crate::settings::settings;

/// Cheapest to compile first.
const CHALLENGERS: [Style; 7] = [
    Style::Scalar,
    Style::Lockstep(32),
    Style::Registers(1),
    Style::Registers(2),
    Style::Tiled,
    Style::Registers(4),
    Style::Lockstep(4),
];

/// How many times as long as a compile the kernel must run to pay for the next.
const PAYBACK: i64 = 3;
/// Once more for each of these nanoseconds in the compile: large kernels leave lanes less choice.
const DEAR: i64 = 8_000_000;
/// No contest starts before the kernel has run for this many nanoseconds.
const WARM_UP: i64 = 20_000_000;
/// A verdict needs this many pairs of slices, and this many nanoseconds in them.
const ENOUGH_PAIRS: u32 = 16;
const ENOUGH_TIME: f64 = 1_500_000.0;
/// A quarter of that is enough against a challenger whose time is this many times the champion's.
const HOPELESS: f64 = 1.4;
/// If lanes are this much slower than a champion without them, more lanes will not help.
const FUTILE: f64 = 1.8;
/// A challenger must take less than this share of the champion's time.
const WINNING: f64 = 0.97;

/// No code has this index.
const NOBODY: usize = usize::MAX;

pub struct Contest {
    /// The first code, and then the challengers'.
    codes: [OnceLock<Code>; CHALLENGERS.len() + 1],
    champion: AtomicUsize,
    challenger: AtomicUsize,
    /// How many challengers have been compiled.
    entered: AtomicUsize,
    /// Nanoseconds that the kernel must still run before the next is.
    debt: AtomicI64,
    /// Also held during a compile.
    score: Mutex<Score>,
}

#[derive(Default)]
struct Score {
    pairs: u32,
    time: f64,
    /// The difference of the two times over their sum, weighted by time. Unlike their ratio, it
    /// treats both sides alike.
    lag: f64,
}

impl Contest {
    /// `compile_time` is `None` if the first code is to stay.
    pub fn new(first: Code, compile_time: Option<u64>) -> Self {
        let contest = Self {
            codes: Default::default(),
            champion: 0.into(),
            challenger: NOBODY.into(),
            entered: compile_time.map_or(CHALLENGERS.len(), |_| 0).into(),
            debt: price(compile_time.unwrap_or(0)).max(WARM_UP).into(),
            score: Mutex::default(),
        };
        contest.codes[0].get_or_init(|| first);
        contest
    }

    pub fn champion(&self) -> &Code {
        self.codes[self.champion.load(Acquire)].get().expect("a champion has been compiled")
    }

    pub fn challenger(&self) -> Option<&Code> {
        self.codes.get(self.challenger.load(Acquire))?.get()
    }

    /// Whether code in the running gains from being given many items at once.
    pub fn has_lockstep(&self) -> bool {
        let mut running = self.challenger().into_iter().chain([self.champion()]);
        running.any(|code| code.columns() == Columns::InLockstep)
    }

    pub fn is_open(&self) -> bool {
        self.entered.load(Relaxed) < CHALLENGERS.len() || self.challenger().is_some()
    }

    /// Notes that the champion ran for `nanos`, and compiles a challenger if that pays for one.
    pub fn earn(&self, nanos: u64, compile: impl FnOnce(Style) -> Option<Code>) {
        let is_eager = settings().tunes_eagerly;
        if !self.is_open() || self.debt.fetch_sub(nanos as i64, Relaxed) > 0 && !is_eager {
            return;
        }
        let Some(mut score) = self.score.try_lock().filter(|_| self.challenger().is_none()) else {
            return;
        };
        let index = self.entered.fetch_add(1, Relaxed) + 1;
        let Some(&style) = CHALLENGERS.get(index - 1) else { return };
        if matches!(style, Style::Lockstep(_)) && self.champion().columns() == Columns::None {
            return;
        }
        let start = os::now();
        let is_new = |code: &Code| {
            let mut known = self.codes.iter().filter_map(OnceLock::get);
            known.all(|other| other.instructions() != code.instructions())
        };
        let code = compile(style).filter(is_new);
        self.debt.store(price(os::now() - start), Relaxed);
        if let Some(code) = code {
            *score = Score::default();
            self.codes[index].get_or_init(|| code);
            if is_eager { &self.champion } else { &self.challenger }.store(index, Release);
        }
    }

    /// Notes the times of the champion and of `challenger` on like slices.
    pub fn judge(&self, challenger: &Code, defence: u64, attack: u64) {
        self.debt.fetch_sub((defence + attack) as i64, Relaxed);
        let Some(mut score) = self.score.try_lock() else { return };
        if !self.challenger().is_some_and(|current| std::ptr::eq(current, challenger)) {
            return;
        }
        if let Some(ratio) = score.add(defence as f64, attack as f64) {
            let index = self.challenger.swap(NOBODY, Relaxed);
            if ratio < WINNING {
                self.champion.store(index, Release);
            } else if ratio > FUTILE && self.champion().lanes() == 1 && challenger.lanes() > 1 {
                self.entered.store(CHALLENGERS.len(), Relaxed);
            }
        }
    }
}

/// How long a kernel must run to pay for a compile.
fn price(compile_time: u64) -> i64 {
    let nanos = compile_time as i64;
    nanos.saturating_mul(PAYBACK + nanos / DEAR)
}

impl Score {
    /// Gives the challenger's time over the champion's, once that is clear.
    fn add(&mut self, defence: f64, attack: f64) -> Option<f64> {
        // A slice that was preempted must not decide the contest alone.
        let weight = defence.min(attack).max(1.0);
        self.lag += weight
            * ((attack - defence) / (attack + defence).max(1.0)).clamp(-1.0 / 3.0, 1.0 / 3.0);
        self.time += weight;
        self.pairs += 1;
        let ratio = (self.time + self.lag) / (self.time - self.lag);
        let haste = if ratio > HOPELESS { 4 } else { 1 };
        let is_clear =
            self.pairs * haste >= ENOUGH_PAIRS && self.time * f64::from(haste) >= ENOUGH_TIME;
        is_clear.then_some(ratio)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The verdict on a challenger with these times, and how many pairs it took.
    fn verdict(attack: impl Fn(u32) -> f64) -> (bool, u32) {
        let mut score = Score::default();
        let ratio = (0..).find_map(|pair| score.add(100_000.0, attack(pair)));
        (ratio.unwrap() < WINNING, score.pairs)
    }

    #[test]
    fn a_faster_challenger_wins_despite_one_preemption() {
        assert!(verdict(|pair| if pair == 3 { 9e6 } else { 80_000.0 }).0);
    }

    #[test]
    fn a_tie_keeps_the_champion() {
        assert_eq!(verdict(|_| 99_000.0), (false, ENOUGH_PAIRS));
    }

    #[test]
    fn a_hopeless_challenger_is_dismissed_early() {
        assert_eq!(verdict(|_| 300_000.0), (false, ENOUGH_PAIRS / 4));
    }
}
