//! Finds the fastest [`Schedule`] for a hot kernel by timing the planner's candidates on its real work.
//!
//! All schedules give the same bits, so a *challenger* simply does some of the work of the
//! *champion*. If a launch has many parts, the two take neighbouring slices of it, which cancels out
//! the arguments, the data and the machine's load. If it has few, or the slices disagree, they take
//! whole launches in turn. They also do if a winner of slices turns out slower once it runs alone, as
//! when it trains a predictor of the core badly.
//!
//! ```text
//! Saving -> Compiling -> Timing (-> Proving) -> Saving ... -> Settled, and much later, Saving
//! ```
//!
//! Compiles and lost time are paid from a small share of the wall time that the kernel has run for.
//! Invariant: no thread waits here. Whichever gets the lock keeps the time, and the others just run.

mod score;
#[cfg(test)]
mod tests;
mod verdict;

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::task::Poll;

use gantry_codegen::{Candidate, Schedule};
use parking_lot::Mutex;

use self::score::{Outcome, Score};
pub use self::verdict::Verdict;
use crate::Result;

/// The share of a kernel's wall time that tuning may cost.
const BUDGET: f64 = 0.035;
/// A challenger starts only if the credit covers its being slower by this much, whatever is expected.
const RISK: f64 = 0.4;
/// A verdict is reopened once the kernel has run for this many nanoseconds, and then whenever that
/// time has grown by this factor.
const REOPENING: (f64, f64) = (2e9, 8.0);
/// A launch is timed in slices if each thread has this many.
const MANY_SLICES: u64 = 12;
/// A challenger's launch is handed back once it has taken this many times the champion's last.
const PATIENCE: f64 = 1.5;
/// A winner of slices runs so many launches alone, and is doubted if it is slower by this factor.
const PROOF: (u64, f64) = (3, 1.15);
/// The most codes that one variant has.
const MAX_CODES: usize = 16;
/// No code has this index.
const NOBODY: usize = usize::MAX;

/// What the tuner must know of compiled code.
pub trait Contender {
    /// The schedule that it came to.
    fn schedule(&self) -> Schedule;
    fn candidates(&self) -> &[Candidate];
    /// Nanoseconds that it took to compile, even if this process loaded it.
    fn compile_time(&self) -> u64;
    fn has_same_instructions(&self, other: &Self) -> bool;
}

/// The clock, the compiler and the cache.
pub trait Host {
    type Code: Contender;
    type Job;

    fn now(&self) -> u64;
    /// Starts a compile elsewhere, unless that cannot be done now.
    fn compile(&self, schedule: Schedule) -> Option<Self::Job>;
    /// The code, if the compile gave any, and the nanoseconds that it took.
    fn poll(&self, job: &Self::Job) -> Poll<Option<(Self::Code, u64)>>;
    fn remember(&self, verdict: &Verdict);
    /// Whether every challenger is to win at once, which is for tests of the code.
    fn is_eager(&self) -> bool;
}

/// One launch, as the tuner sees it.
#[derive(Clone, Copy)]
pub struct Course<'a> {
    pub parts: u64,
    /// How many of them take long enough to be timed.
    pub slice: u64,
    pub threads: u64,
    /// How many launches like it this one stands for.
    pub weight: u64,
    pub lap: &'a Lap,
}

/// The record of a launch that is timed whole. It is kept with the launch.
#[derive(Default)]
pub struct Lap {
    /// One more than the index of its code, or zero.
    code: AtomicUsize,
    start: AtomicU64,
    parts: AtomicU64,
}

impl Lap {
    pub fn is_started(&self) -> bool {
        self.code.load(Relaxed) != 0
    }
}

pub struct Tuner<C, J> {
    codes: [OnceLock<C>; MAX_CODES],
    champion: AtomicUsize,
    challenger: AtomicUsize,
    /// The code for the next launch that is timed whole.
    next_lap: AtomicUsize,
    /// Nanoseconds after which a challenger's launch is handed back.
    lap_limit: AtomicU64,
    is_settled: AtomicBool,
    state: Mutex<State<J>>,
}

struct State<J> {
    phase: Phase<J>,
    verdict: Verdict,
    /// The schedule that was asked of each code.
    asked: Vec<Schedule>,
    /// In nanoseconds of wall time.
    credit: f64,
    run_time: f64,
    /// What a part has lately taken the champion, on one thread.
    part_time: f64,
    /// The champion's, since it took over.
    pace: Pace,
    reopens_at: f64,
    coin: fastrand::Rng,
    /// Whether the challenger leads in the next pair of slices, if the last pair settled that.
    owed_order: Option<bool>,
}

enum Phase<J> {
    Saving,
    Compiling(J),
    Timing(Trial),
    /// It has the pace of the champion before.
    Proving(Pace),
    Settled,
}

/// Sums over the slices that were timed.
#[derive(Clone, Copy, Default)]
struct Pace {
    nanos: u64,
    parts: u64,
}

impl Pace {
    fn part_time(self) -> f64 {
        self.nanos as f64 / self.parts as f64
    }
}

struct Trial {
    challenger: usize,
    score: Score,
    /// The first launch of a pair: its code, its parts and its time.
    opening: Option<(usize, u64, u64)>,
}

impl<C: Contender, J> Tuner<C, J> {
    /// `first` was compiled for the champion of `verdict`. With no verdict it stays.
    pub fn new(first: C, verdict: Option<Verdict>) -> Self {
        let is_tuned = verdict.is_some();
        let mut verdict = verdict.unwrap_or_default();
        if is_tuned && verdict.waiting.is_empty() && verdict.beaten.is_empty() {
            verdict.consider(first.candidates().iter().copied());
        }
        let is_settled = verdict.waiting.is_empty();
        let state = State {
            phase: if is_settled { Phase::Settled } else { Phase::Saving },
            asked: vec![verdict.champion],
            verdict,
            credit: 0.0,
            run_time: 0.0,
            part_time: 0.0,
            pace: Pace::default(),
            reopens_at: REOPENING.0,
            coin: fastrand::Rng::with_seed(0),
            owed_order: None,
        };
        let tuner = Self {
            codes: Default::default(),
            champion: 0.into(),
            challenger: NOBODY.into(),
            next_lap: NOBODY.into(),
            lap_limit: u64::MAX.into(),
            is_settled: is_settled.into(),
            state: state.into(),
        };
        tuner.codes[0].get_or_init(|| first);
        tuner
    }

    pub fn champion(&self) -> &C {
        self.code(self.champion.load(Acquire))
    }

    pub fn challenger(&self) -> Option<&C> {
        self.codes.get(self.challenger.load(Acquire))?.get()
    }

    /// The code that will run most or all of a launch that starts now.
    pub fn upcoming(&self) -> &C {
        let next = self.next_lap.load(Acquire);
        if next == NOBODY { self.champion() } else { self.code(next) }
    }

    /// Whether the champion will stay for a good while.
    pub fn is_settled(&self) -> bool {
        self.is_settled.load(Relaxed)
    }

    fn code(&self, index: usize) -> &C {
        self.codes[index].get().expect("only compiled codes are named")
    }

    /// Has `enter` run the first `count` of `parts`, or twice as many for a pair of slices. Gives
    /// the nanoseconds that `count` took, if they were the champion's and this thread timed them.
    pub fn run(
        &self,
        host: &impl Host<Code = C, Job = J>,
        course: Course,
        (parts, count): (&mut Range<u64>, u64),
        enter: impl Fn(&C, Range<u64>) -> Result<()>,
    ) -> Result<Option<u64>> {
        let has_pair = parts.end - parts.start >= 2 * count;
        let mut enter = |index: usize| {
            parts.start += count;
            enter(self.code(index), parts.start - count..parts.start)
        };
        if let Some(index) = self.join_lap(host, course, count) {
            return enter(index).map(|()| None);
        }
        let champion = self.champion.load(Acquire);
        let state = (!self.state.is_locked()).then(|| self.state.try_lock()).flatten();
        let Some(mut state) = state else { return enter(champion).map(|()| None) };
        let mut time = |index| {
            let start = host.now();
            enter(index).map(|()| host.now() - start)
        };
        let nanos = match self.sliced_challenger(&state, course).filter(|_| has_pair) {
            None => time(champion)?,
            Some(challenger) => {
                let leads = state.draw_order();
                let order = if leads { [challenger, champion] } else { [champion, challenger] };
                let times = [time(order[0])?, time(order[1])?];
                let (own, other) = (times[usize::from(leads)], times[usize::from(!leads)]);
                state.earn(own as f64);
                state.credit -= (other as f64 - own as f64) / course.threads as f64;
                self.judge(host, &mut state, own, other);
                own
            }
        };
        state.earn((nanos * course.weight) as f64);
        state.part_time = nanos as f64 / count as f64;
        state.pace = Pace { nanos: state.pace.nanos + nanos, parts: state.pace.parts + count };
        self.advance(host, &mut state, course);
        Ok(Some(nanos))
    }

    /// The code for `count` more parts of a launch that is timed whole.
    fn join_lap(&self, host: &impl Host, Course { lap, .. }: Course, count: u64) -> Option<usize> {
        if lap.code.load(Acquire) == 0 {
            let next = Some(self.next_lap.load(Acquire)).filter(|&next| next != NOBODY)?;
            _ = lap.start.compare_exchange(0, host.now(), Relaxed, Relaxed);
            _ = lap.code.compare_exchange(0, next + 1, Release, Acquire);
        }
        lap.parts.fetch_add(count, Relaxed);
        let is_late =
            host.now().saturating_sub(lap.start.load(Relaxed)) > self.lap_limit.load(Relaxed);
        let code = lap.code.load(Acquire).checked_sub(1).filter(|_| !is_late);
        Some(code.unwrap_or_else(|| self.champion.load(Acquire)))
    }

    /// Is called when a launch has ended.
    pub fn finish(&self, host: &impl Host<Code = C, Job = J>, course: Course) {
        let Course { lap, parts, .. } = course;
        let Some(code) = lap.code.swap(0, Acquire).checked_sub(1) else { return };
        let nanos = host.now().saturating_sub(lap.start.swap(0, Relaxed));
        let is_whole = lap.parts.swap(0, Relaxed) == parts;
        let Some(mut state) = self.state.try_lock() else { return };
        state.earn((nanos * course.weight) as f64);
        let champion = self.champion.load(Acquire);
        if code == champion {
            self.lap_limit.store((PATIENCE * nanos as f64) as u64, Relaxed);
        }
        if let Phase::Timing(trial) = &mut state.phase
            && is_whole
            && [champion, trial.challenger].contains(&code)
            && let Some((first, first_parts, first_nanos)) =
                trial.opening.replace((code, parts, nanos))
            && first != code
            && first_parts == parts
        {
            trial.opening = None;
            let (own, other) =
                if code == champion { (nanos, first_nanos) } else { (first_nanos, nanos) };
            state.credit -= other as f64 - own as f64;
            self.judge(host, &mut state, own, other);
        }
        self.advance(host, &mut state, course);
    }

    /// The challenger, if it is to be timed on slices of this launch now.
    fn sliced_challenger(&self, state: &State<J>, course: Course) -> Option<usize> {
        let Phase::Timing(trial) = &state.phase else { return None };
        (state.has_slices(course) && state.can_afford(course, course.slice))
            .then_some(trial.challenger)
    }

    fn judge(&self, host: &impl Host, state: &mut State<J>, champion: u64, challenger: u64) {
        let Phase::Timing(trial) = &mut state.phase else { return };
        match trial.score.add(champion, challenger) {
            None => {}
            Some(Outcome::Unclear) if !state.verdict.by_launches => {
                (trial.score, state.verdict.by_launches) = (Score::default(), true);
            }
            Some(outcome) => {
                let (challenger, ratio) = (trial.challenger, trial.score.ratio());
                self.conclude(state, (outcome == Outcome::Won).then_some(challenger), ratio);
                host.remember(&state.verdict);
            }
        }
    }

    fn conclude(&self, state: &mut State<J>, winner: Option<usize>, ratio: f32) {
        state.verdict.settle(winner.is_some(), ratio);
        state.phase = Phase::Saving;
        self.challenger.store(NOBODY, Relaxed);
        if let Some(winner) = winner {
            self.champion.store(winner, Release);
            state.phase = Phase::Proving(std::mem::take(&mut state.pace));
            let known = || self.codes.iter().map_while(OnceLock::get);
            let is_new =
                |it: &Candidate| known().all(|code| !it.schedule.is_met_by(&code.schedule()));
            state.verdict.consider(self.code(winner).candidates().iter().copied().filter(is_new));
        }
    }

    /// Moves on as far as the credit allows.
    fn advance(&self, host: &impl Host<Code = C, Job = J>, state: &mut State<J>, course: Course) {
        // A compile takes a processor from the launch, whose other threads take over its share.
        let compile_share = 1.0 / course.threads.min(2) as f64;
        match &state.phase {
            Phase::Settled if state.run_time >= state.reopens_at => {
                state.reopens_at = state.run_time * REOPENING.1;
                state.verdict.reopen();
                state.phase = Phase::Saving;
            }
            Phase::Saving => self.call_next(host, state, compile_share),
            Phase::Compiling(job) => {
                if let Poll::Ready(compiled) = host.poll(job) {
                    let (code, nanos) = compiled.unzip();
                    state.credit -= nanos.unwrap_or(0) as f64 * compile_share;
                    self.admit(host, state, code);
                }
            }
            &Phase::Proving(former) => state.prove(host, course, former),
            Phase::Settled | Phase::Timing(_) => {}
        }
        let next_lap = self.choose_lap(state, course);
        // Every thread reads these, so they are not written in vain.
        if self.next_lap.load(Relaxed) != next_lap {
            self.next_lap.store(next_lap, Release);
        }
        if self.is_settled() != matches!(state.phase, Phase::Settled) {
            self.is_settled.store(!self.is_settled(), Relaxed);
        }
    }

    fn call_next(
        &self,
        host: &impl Host<Code = C, Job = J>,
        state: &mut State<J>,
        compile_share: f64,
    ) {
        let Some(&next) = state.verdict.waiting.first() else {
            state.phase = Phase::Settled;
            return;
        };
        let price = self.champion().compile_time() as f64 * f64::from(next.growth) * compile_share;
        if let Some(index) = state.asked.iter().position(|&asked| asked == next.schedule) {
            self.begin(host, state, index);
        } else if state.asked.len() == MAX_CODES {
            state.verdict.waiting.remove(0);
        } else if (state.credit >= price || host.is_eager())
            && let Some(job) = host.compile(next.schedule)
        {
            state.phase = Phase::Compiling(job);
        }
    }

    fn admit(&self, host: &impl Host, state: &mut State<J>, code: Option<C>) {
        let known = || self.codes.iter().map_while(OnceLock::get);
        let Some(code) = code.filter(|code| !known().any(|it| it.has_same_instructions(code)))
        else {
            return self.conclude(state, None, f32::INFINITY);
        };
        let index = state.asked.len();
        self.codes[index].get_or_init(|| code);
        state.asked.push(state.verdict.waiting[0].schedule);
        self.begin(host, state, index);
    }

    fn begin(&self, host: &impl Host, state: &mut State<J>, challenger: usize) {
        if host.is_eager() {
            return self.conclude(state, Some(challenger), 1.0);
        }
        state.phase = Phase::Timing(Trial { challenger, score: Score::default(), opening: None });
        self.challenger.store(challenger, Release);
    }

    /// The code for the next launch, if that is to be timed whole.
    fn choose_lap(&self, state: &mut State<J>, course: Course) -> usize {
        let (has_slices, champion) = (state.has_slices(course), self.champion.load(Relaxed));
        let Phase::Timing(trial) = &state.phase else { return NOBODY };
        match trial.opening {
            _ if has_slices => NOBODY,
            Some((first, ..)) if first == champion => trial.challenger,
            Some(_) => champion,
            None if !state.can_afford(course, course.parts) => NOBODY,
            // The champion's first launch sets the limit for the challenger's.
            None if self.lap_limit.load(Relaxed) == u64::MAX || state.coin.bool() => champion,
            None => trial.challenger,
        }
    }
}

impl<J> State<J> {
    fn earn(&mut self, nanos: f64) {
        self.credit += BUDGET * nanos;
        self.run_time += nanos;
    }

    /// Paces are compared only over whole launches, within which the work may be unequal.
    fn prove(&mut self, host: &impl Host, course: Course, former: Pace) {
        let enough = PROOF.0 * course.parts / course.threads;
        if former.parts >= enough && self.has_slices(course) && !host.is_eager() {
            if self.pace.parts < enough {
                return;
            }
            if self.pace.part_time() > PROOF.1 * former.part_time() {
                self.verdict.doubt();
                host.remember(&self.verdict);
            }
        }
        self.phase = Phase::Saving;
    }

    /// Whether the challenger leads. The second slice may find the caches warmer, or always hold
    /// less work, so each side leads once in two pairs, and chance says in which.
    fn draw_order(&mut self) -> bool {
        self.owed_order.take().unwrap_or_else(|| !*self.owed_order.insert(self.coin.bool()))
    }

    /// Whether the credit covers what the challenger is expected to lose on so many parts.
    fn can_afford(&self, course: Course, parts: u64) -> bool {
        let slowdown = f64::from(self.verdict.waiting[0].time - 1.0).max(RISK);
        self.credit > slowdown * self.part_time * parts as f64 / course.threads as f64
    }

    fn has_slices(&self, course: Course) -> bool {
        !self.verdict.by_launches && course.parts / course.slice >= MANY_SLICES * course.threads
    }
}
