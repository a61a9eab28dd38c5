//! Runs the tuner on a simulated clock, with made-up codes whose costs are known.

use std::cell::{Cell, RefCell};

use super::*;

const MILLISECOND: u64 = 1_000_000;

struct Fake {
    schedule: Schedule,
    candidates: Vec<Candidate>,
    /// Its time as a multiple of the first code's.
    pace: f64,
}

impl Contender for Fake {
    fn schedule(&self) -> Schedule {
        self.schedule
    }

    fn candidates(&self) -> &[Candidate] {
        &self.candidates
    }

    fn compile_time(&self) -> u64 {
        MILLISECOND
    }

    fn has_same_instructions(&self, other: &Self) -> bool {
        self.schedule == other.schedule
    }
}

/// One thread, which a compile takes its whole time from.
struct Simulation {
    clock: Cell<u64>,
    /// Each schedule with its pace. The planner offers them all, and expects ties.
    paces: RefCell<Vec<(&'static str, f64)>>,
    compiles: Cell<u32>,
    compiles_end: bool,
    stored: RefCell<String>,
}

impl Host for Simulation {
    type Code = Fake;
    type Job = Schedule;

    fn now(&self) -> u64 {
        self.clock.get()
    }

    fn compile(&self, schedule: Schedule) -> Option<Schedule> {
        self.compiles.update(|count| count + 1);
        Some(schedule)
    }

    fn poll(&self, &schedule: &Schedule) -> Poll<Option<(Fake, u64)>> {
        if !self.compiles_end {
            return Poll::Pending;
        }
        self.clock.update(|now| now + MILLISECOND);
        Poll::Ready(Some((self.code(schedule), MILLISECOND)))
    }

    fn remember(&self, verdict: &Verdict) {
        self.stored.replace(verdict.to_string());
    }

    fn is_eager(&self) -> bool {
        false
    }
}

impl Simulation {
    fn new(others: &[(&'static str, f64)]) -> Self {
        let paces = [&[("estimated", 1.0)], others].concat().into();
        let (clock, compiles, stored) = Default::default();
        Self { clock, paces, compiles, compiles_end: true, stored }
    }

    fn code(&self, schedule: Schedule) -> Fake {
        let paces = self.paces.borrow();
        let all = || paces.iter().map(|&(name, pace)| (name.parse::<Schedule>().unwrap(), pace));
        let others =
            all().skip(1).map(|(schedule, _)| Candidate { schedule, time: 1.0, growth: 1.0 });
        let pace = all().find(|it| it.0 == schedule).unwrap().1;
        Fake { schedule, candidates: others.collect(), pace }
    }

    /// A new process.
    fn tuner(&self) -> Tuner<Fake, Schedule> {
        let verdict: Verdict = self.stored.borrow().parse().unwrap();
        Tuner::new(self.code(verdict.champion), Some(verdict))
    }

    /// Makes `launches` of `parts`, each of which takes the first code `work` nanoseconds.
    fn launch(
        &self,
        tuner: &Tuner<Fake, Schedule>,
        launches: u32,
        parts: u64,
        work: impl Fn(u64) -> u64,
    ) {
        let lap = Lap::default();
        let course = Course { parts, slice: 1, threads: 1, weight: 1, lap: &lap };
        let enter = |code: &Fake, parts: Range<u64>| {
            let pace = self.code(code.schedule).pace;
            self.clock.update(|now| now + (parts.map(&work).sum::<u64>() as f64 * pace) as u64);
            Ok(())
        };
        for _ in 0..launches {
            let mut left = 0..parts;
            while !left.is_empty() {
                tuner.run(self, course, (&mut left, 1), enter).unwrap();
            }
            tuner.finish(self, course);
        }
    }
}

fn champion(tuner: &Tuner<Fake, Schedule>) -> f64 {
    tuner.champion().pace
}

const CLOSE_FIELD: [(&str, f64); 3] = [("x1", 1.3), ("x2", 0.9), ("x4", 0.7)];

#[test]
fn one_long_launch_finds_the_fastest() {
    let host = Simulation::new(&CLOSE_FIELD);
    let tuner = host.tuner();
    host.launch(&tuner, 1, 2000, |_| MILLISECOND / 5);
    assert_eq!(champion(&tuner), 0.7);
    assert!(tuner.is_settled());
}

#[test]
fn few_unequal_parts_are_judged_by_whole_launches() {
    let host = Simulation::new(&CLOSE_FIELD);
    let tuner = host.tuner();
    host.launch(&tuner, 100, 4, |part| (1 + 2 * part) * MILLISECOND / 4);
    assert_eq!(champion(&tuner), 0.7);
}

#[test]
fn slices_that_disagree_give_way_to_whole_launches() {
    let host = Simulation::new(&[("x2", 0.93)]);
    let tuner = host.tuner();
    host.launch(
        &tuner,
        30,
        64,
        |part| if part % 2 == 0 { MILLISECOND / 2 } else { MILLISECOND / 20 },
    );
    assert_eq!(champion(&tuner), 0.93);
    assert!(host.stored.borrow().contains("by-launches true"));
}

#[test]
fn a_winner_of_slices_that_is_slower_alone_is_undone() {
    let host = Simulation::new(&[("x4", 0.8)]);
    let tuner = host.tuner();
    while champion(&tuner) == 1.0 {
        host.launch(&tuner, 1, 64, |_| MILLISECOND / 20);
    }
    host.paces.borrow_mut()[1].1 = 2.0;
    host.launch(&tuner, 100, 64, |_| MILLISECOND / 20);
    assert_eq!(tuner.champion().schedule, Schedule::default());
}

#[test]
fn tuning_in_vain_costs_under_a_twentieth_of_fifty_launches() {
    for (parts, part_time) in [(4, 100_000), (4, 5_000_000), (100, 20_000), (1000, 200_000)] {
        for pace in [1.05, 1.5, 3.0] {
            let host =
                Simulation::new(&["x1", "x2", "x4", "tiled", "scalar"].map(|name| (name, pace)));
            host.launch(&host.tuner(), 50, parts, |_| part_time);
            let cost = host.now() as f64 / (50 * parts * part_time) as f64;
            assert!(cost < 1.05, "{cost} for {parts} parts of {part_time} ns at {pace}");
        }
    }
}

#[test]
fn a_kernel_that_hardly_runs_is_not_compiled_again() {
    let host = Simulation::new(&CLOSE_FIELD);
    host.launch(&host.tuner(), 20, 100, |_| 10_000);
    assert_eq!(host.compiles.get(), 0);
}

#[test]
fn launches_go_on_while_a_compile_does() {
    let host = Simulation { compiles_end: false, ..Simulation::new(&CLOSE_FIELD) };
    host.launch(&host.tuner(), 100, 10, |_| MILLISECOND);
    assert_eq!((host.compiles.get(), host.now()), (1, 1000 * MILLISECOND));
}

#[test]
fn the_next_process_starts_from_the_verdict() {
    let host = Simulation::new(&CLOSE_FIELD);
    host.launch(&host.tuner(), 1, 2000, |_| MILLISECOND / 5);
    let (tuner, compiles) = (host.tuner(), host.compiles.get());
    assert_eq!(champion(&tuner), 0.7);
    host.launch(&tuner, 1, 2000, |_| MILLISECOND / 5);
    assert_eq!(host.compiles.get(), compiles);
}

#[test]
fn short_processes_share_the_work() {
    let host = Simulation::new(&CLOSE_FIELD);
    for _ in 0..3 {
        assert_ne!(champion(&host.tuner()), 0.7);
        host.launch(&host.tuner(), 1, 250, |_| MILLISECOND / 5);
    }
    assert_eq!(champion(&host.tuner()), 0.7);
}

#[test]
fn a_verdict_is_reopened_after_a_long_run() {
    let host = Simulation::new(&[("x1", 1.2)]);
    let tuner = host.tuner();
    host.launch(&tuner, 1, 1000, |_| MILLISECOND);
    host.paces.borrow_mut()[1].1 = 0.8;
    host.launch(&tuner, 1, 500, |_| MILLISECOND);
    assert_eq!(tuner.champion().schedule, Schedule::default());
    host.launch(&tuner, 1, 1000, |_| MILLISECOND);
    assert_eq!(tuner.champion().schedule, "x1".parse().unwrap());
}
