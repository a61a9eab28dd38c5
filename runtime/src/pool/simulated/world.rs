//! A made-up machine: CPUs with clocks of their own, cache lines that move between them, and an
//! operating system that places and wakes threads. Always the thread whose clock is earliest runs.
//!
//! Threads that outnumber the CPUs are not slowed down, and memory has no limit on bandwidth. Every
//! atomic has a cache line of its own, so that results do not depend on the allocator.

use std::cell::RefCell;
use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use shuttle::scheduler::{Schedule, Scheduler, Task, TaskId};
use shuttle::{Config, FailurePersistence, MaxSteps, Runner};

use crate::os::topology::{Cpu, Level};

/// The nanoseconds for a line that the CPU has, and for one from its L3, its node or the other node.
const LINE: [u64; 4] = [2, 40, 100, 200];
/// What waking a thread, or starting one, takes of the caller, and how much later that thread runs.
pub const WAKE: [u64; 2] = [3_000, 50_000];
pub const START: [u64; 2] = [30_000, 100_000];
const MIGRATION: u64 = 20_000;

pub const NEVER: u64 = u64::MAX;

thread_local!(static WORLD: RefCell<World> = RefCell::default());

#[derive(Default)]
pub struct World {
    cpus: Vec<Cpu>,
    /// By shuttle's number for each.
    threads: Vec<Thread>,
    /// Those that are not running, by when they go on.
    agenda: BTreeSet<(u64, usize)>,
    running: usize,
    lines: FxHashMap<usize, Line>,
    /// Of the lines that are gone.
    most_writers: usize,
    /// Writes to a line that another CPU had.
    pub contended_writes: u64,
    pub is_over: bool,
}

#[derive(Default)]
struct Thread {
    clock: u64,
    /// An index of `cpus`.
    cpu: usize,
    is_asleep: bool,
    /// The lines that it has read, while it is spinning on them.
    watched: Option<Vec<usize>>,
}

#[derive(Default)]
struct Line {
    /// The CPUs that have it, the last writer first.
    holders: Vec<usize>,
    /// Writes take turns.
    busy_until: u64,
    spinners: Vec<usize>,
    writers: BTreeSet<usize>,
}

pub fn with<R>(act: impl FnOnce(&mut World) -> R) -> R {
    WORLD.with_borrow_mut(act)
}

/// Runs `main` on the first of `cpus`.
pub fn run(cpus: Vec<Cpu>, main: impl Fn() + Send + Sync + 'static) {
    let agenda = [(0, 0)].into();
    WORLD.set(World { cpus, threads: vec![Thread::default()], agenda, ..World::default() });
    let mut config = Config::new();
    config.max_steps = MaxSteps::None;
    config.failure_persistence = FailurePersistence::None;
    Runner::new(Earliest { has_run: false }, config).run(move || {
        with(|world| world.agenda.clear());
        main();
        with(|world| {
            world.is_over = true;
            (1..world.threads.len()).for_each(|id| world.resume(id, 0));
        });
    });
}

/// Lets the other threads run until `time`, or until one of them [resumes](World::resume) this one.
pub fn pause_until(time: u64) {
    let must_yield = with(|world| {
        world.threads[world.running].clock = time;
        let is_first = world.agenda.first().is_none_or(|&first| (time, world.running) < first);
        !is_first && world.agenda.insert((time, world.running))
    });
    if must_yield {
        shuttle::thread::yield_now();
    }
}

pub fn spend(nanos: u64) {
    pause_until(now() + nanos);
}

pub fn now() -> u64 {
    with(|world| world.threads[world.running].clock)
}

/// The CPU that the running thread is on.
pub fn cpu() -> Cpu {
    with(|world| world.cpus[world.threads[world.running].cpu])
}

/// Waits for the cache line of `address`. The access takes effect when this returns.
pub fn access(address: usize, writes: bool) {
    let time = with(|world| world.transfer(address, writes));
    pause_until(time);
    with(|world| {
        let spinners = world
            .lines
            .get_mut(&address)
            .filter(|_| writes)
            .map(|it| std::mem::take(&mut it.spinners));
        spinners.into_iter().flatten().for_each(|id| world.resume(id, time));
    });
}

/// Spins until `happened` or the `deadline`, and tells which.
pub fn spin_until(deadline: u64, happened: impl Fn() -> bool) -> bool {
    loop {
        with(|world| world.threads[world.running].watched = Some(Vec::new()));
        let has_happened = happened();
        let is_current = with(World::watch_lines);
        if has_happened || now() >= deadline || with(|world| world.is_over) {
            return has_happened;
        }
        pause_until(if is_current { deadline } else { now() });
    }
}

impl World {
    /// The most threads that have written one line, since this was last asked.
    pub fn most_writers(&mut self) -> usize {
        let counts = self.lines.values_mut().map(|line| std::mem::take(&mut line.writers).len());
        counts.fold(std::mem::take(&mut self.most_writers), usize::max)
    }

    /// Whatever is next at `address` starts afresh.
    pub fn forget(&mut self, address: usize) {
        let writers = self.lines.remove(&address).map_or(0, |line| line.writers.len());
        self.most_writers = self.most_writers.max(writers);
    }

    pub fn running(&self) -> usize {
        self.running
    }

    /// A thread that will first run at `time`, on an idle CPU.
    pub fn add_thread(&mut self, time: u64) -> usize {
        let id = self.threads.len();
        self.threads.push(Thread { clock: time, is_asleep: true, ..Thread::default() });
        self.threads[id].cpu = fastrand::Rng::with_seed(id as u64).usize(..self.cpus.len());
        self.agenda.insert((time, id));
        id
    }

    /// Brings a paused thread's time forward.
    pub fn resume(&mut self, id: usize, time: u64) {
        let (before, time) = (self.threads[id].clock, time.max(self.threads[self.running].clock));
        if time < before && self.agenda.remove(&(before, id)) {
            self.threads[id].clock = time;
            self.agenda.insert((time, id));
        }
    }

    pub fn is_asleep(&self, id: usize) -> bool {
        self.threads[id].is_asleep
    }

    pub fn fall_asleep(&mut self) {
        self.threads[self.running].is_asleep = true;
    }

    /// Puts the running thread on one of the CPUs that it `may_use`: its last if that is idle, or
    /// else the least busy. Gives the time that a move takes.
    pub fn place(&mut self, may_use: impl Fn(&Cpu) -> bool) -> u64 {
        let (id, last) = (self.running, self.threads[self.running].cpu);
        let mut load = vec![0; self.cpus.len()];
        let others = self.threads.iter().enumerate().filter(|it| it.0 != id && !it.1.is_asleep);
        others.for_each(|(_, thread)| load[thread.cpu] += 1);
        let allowed = (0..self.cpus.len()).filter(|&cpu| may_use(&self.cpus[cpu]));
        let cpu = allowed.min_by_key(|&cpu| (load[cpu], cpu.abs_diff(last))).unwrap_or(last);
        (self.threads[id].cpu, self.threads[id].is_asleep) = (cpu, false);
        if cpu == last { 0 } else { MIGRATION }
    }

    /// When the running thread has the line.
    fn transfer(&mut self, key: usize, writes: bool) -> u64 {
        let (thread, line) = (&mut self.threads[self.running], self.lines.entry(key).or_default());
        let (here, cpus) = (thread.cpu, &self.cpus);
        let cost = |&there: &usize| match () {
            _ if there == here => LINE[0],
            _ if cpus[here].shares(Level::L3, &cpus[there]) => LINE[1],
            _ if cpus[here].shares(Level::Node, &cpus[there]) => LINE[2],
            _ => LINE[3],
        };
        // A read takes the nearest copy, and a write must hear from the farthest.
        let costs = line.holders.iter().map(cost);
        let cost = if writes { costs.max() } else { costs.min() }.unwrap_or(LINE[0]);
        let time = thread.clock.max(line.busy_until) + cost;
        if writes {
            self.contended_writes += u64::from(cost > LINE[0]);
            (line.holders, line.busy_until) = (vec![here], time);
            line.writers.insert(self.running);
        } else if !line.holders.contains(&here) {
            line.holders.push(here);
        }
        thread.watched.iter_mut().for_each(|watched| watched.push(key));
        time
    }

    /// Has the next write to a line that the running thread has just read resume it. Tells whether
    /// there has been none since.
    fn watch_lines(&mut self) -> bool {
        let thread = &mut self.threads[self.running];
        thread.watched.take().into_iter().flatten().all(|key| {
            let line = self.lines.entry(key).or_default();
            line.spinners.push(self.running);
            line.holders.contains(&thread.cpu)
        })
    }
}

struct Earliest {
    has_run: bool,
}

impl Scheduler for Earliest {
    fn new_execution(&mut self) -> Option<Schedule> {
        (!std::mem::replace(&mut self.has_run, true)).then(|| Schedule::new(0))
    }

    fn next_task(
        &mut self,
        runnable: &[&Task],
        current: Option<TaskId>,
        is_yielding: bool,
    ) -> Option<TaskId> {
        let goes_on = |id: &TaskId| !is_yielding && runnable.iter().any(|task| task.id() == *id);
        current.filter(goes_on).or_else(|| {
            with(|world| {
                let (time, id) = world.agenda.pop_first()?;
                assert!(time != NEVER, "every thread waits for another");
                world.running = id;
                Some(id.into())
            })
        })
    }

    fn next_u64(&mut self) -> u64 {
        unreachable!("nothing is left to chance")
    }
}
