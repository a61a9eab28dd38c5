//! The threads of a device, and the tasks that are ready for them.
//!
//! A pool has one [seat] for each compute unit. A seat is held by a *worker*, which is a rayon job
//! that serves until it has been idle for a moment, or by a *waiter*: an application thread that is
//! blocked on a command and does its work instead of sleeping. Counting both kinds keeps threads
//! from outnumbering the CPUs.
//!
//! A new task is listed, and one seat is called to look for it. That thread *leads* the task, and
//! [musters](muster) the others by calls from seat to seat. So only the leader takes the pool's lock.
//! If the system refuses every thread, whoever makes a task ready runs it.
//!
//! Invariant: a listed task is not missed. Who lists one counts it and then looks for a free seat.
//! Who frees a seat then looks at that count.

mod chore;
mod layout;
mod muster;
mod seat;
mod shares;
#[cfg_attr(all(test, feature = "model-check"), path = "model_sync.rs")]
#[cfg_attr(all(test, feature = "simulate"), path = "simulated/mod.rs")]
pub mod sync;
mod task;

use std::any::Any;
use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use crossbeam_utils::CachePadded;

pub use self::chore::Chore;
use self::layout::{Formation, Layout};
use self::seat::{Call, Post, Seat};
use self::shares::Shares;
use self::sync::atomic::Ordering::{Relaxed, SeqCst};
use self::sync::atomic::{AtomicBool, AtomicUsize};
use self::sync::{Mutex, MutexGuard, current_cpu, thread_local, watch};
pub use self::task::{Demand, Job, Task};
use self::task::{Hold, Team};
use crate::callbacks;
use crate::os::{Cpus, topology};

/// How far into the ready tasks a waiter looks for one of its own.
const WAITER_LOOKAHEAD: usize = 16;

/// Nanoseconds that an idle thread watches for work before it sleeps: about twice what it costs to
/// sleep and be woken.
const PATIENCE: u64 = 80_000;

thread_local! {
    /// The rank of the seat that this thread has, in whichever pool. It only guides choices.
    static RANK: Cell<Option<usize>> = Cell::default();
}

pub struct Pool {
    cpus: Cpus,
    seats: Box<[CachePadded<Seat>]>,
    lists: CachePadded<Mutex<Lists>>,
    /// The tasks that have been submitted and not finished.
    unfinished: CachePadded<AtomicUsize>,
    /// The most threads that any task has proved to need. No more have been started for one.
    proved: AtomicUsize,
    /// How many tasks in a row have outlasted that many.
    streak: CachePadded<AtomicUsize>,
    /// The seat that a waiter took last.
    spare: AtomicUsize,
    /// Whether the latest task for several threads had them keep to their homes.
    is_at_home: AtomicBool,
    layout: OnceLock<Layout>,
    /// For each power of two, or for all seats if they are fewer.
    formations: Box<[OnceLock<Arc<Formation>>]>,
}

#[derive(Default)]
struct Lists {
    /// Those that nobody leads yet, oldest first.
    ready: VecDeque<Arc<dyn Task>>,
    /// Those that others may still join.
    led: Vec<Arc<dyn Task>>,
    /// Whether a thread of the application is doing the workers' job, because there are none.
    has_stand_in: bool,
}

/// How a thread comes to a task.
enum Role {
    Leader,
    /// It is to pass the call on to these ranks.
    Helper(std::ops::Range<usize>),
}

impl Pool {
    /// Starts no thread.
    pub fn new(cpus: Cpus) -> Arc<Self> {
        let seats = cpus.threads();
        Arc::new(Self {
            cpus,
            seats: (0..seats).map(|_| CachePadded::default()).collect(),
            lists: CachePadded::default(),
            unfinished: CachePadded::new(0.into()),
            proved: 2.into(),
            streak: CachePadded::new(0.into()),
            spare: 1.min(seats - 1).into(),
            is_at_home: false.into(),
            layout: OnceLock::new(),
            formations: (0..=seats.next_power_of_two().ilog2()).map(|_| OnceLock::new()).collect(),
        })
    }

    pub fn cpus(&self) -> &Cpus {
        &self.cpus
    }

    pub fn job(&self, demand: Demand) -> Job {
        let most = demand.most.min(demand.parts).min(self.seats.len() as u64) as usize;
        let team = (most > 1).then(|| {
            // Few widths, so that tasks of about one size use the same seats for the same parts.
            let wanted = demand.expected.unwrap_or(u64::MAX).clamp(2, most as u64) as usize;
            let expected = if wanted == self.seats.len() { wanted } else { 1 << wanted.ilog2() };
            let formation = self.formation(if demand.is_ordered { 1 } else { expected });
            let shares = Shares::new(&demand, formation, most);
            let called = expected.min(self.proved.load(Relaxed));
            Team {
                shares,
                is_sure: demand.expected.is_none(),
                expected,
                most,
                called: called.into(),
                wants_watcher: (called < most).into(),
            }
        });
        let job = Job { parts: demand.parts, team };
        let is_at_home = !self.homes(&job).is_empty();
        if job.team.is_some() && self.is_at_home.load(Relaxed) != is_at_home {
            self.is_at_home.store(is_at_home, Relaxed);
        }
        job
    }

    fn layout(&self) -> &Layout {
        self.layout.get_or_init(|| Layout::new(&self.cpus))
    }

    fn formation(&self, width: usize) -> Arc<Formation> {
        let make = || match width {
            // Two seats need no order, and a short program then never reads the topology.
            ..=2 => Formation::new(&[0, 1].map(topology::Cpu::plain)[..width]),
            _ => Formation::new(&self.layout().ranked[..width]),
        };
        let cell = &self.formations[width.next_power_of_two().ilog2() as usize];
        cell.get_or_init(|| make().into()).clone()
    }

    pub fn submit(self: &Arc<Self>, task: Arc<dyn Task>) {
        self.unfinished.fetch_add(1, SeqCst);
        self.lists.lock().ready.push_back(task);
        self.call_one();
    }

    /// Has one free seat look for a task, the caller's own if it can.
    fn call_one(self: &Arc<Self>) {
        let own = RANK.with(Cell::get).filter(|&rank| rank < self.seats.len());
        let mut ranks = own.into_iter().chain(0..self.seats.len());
        let mut is_refused = false;
        let mut tries = |rank: usize| {
            let may_hire = !is_refused || self.seats[rank].thread.is_started();
            self.seats[rank].call(
                || Call::Look,
                |tenure| {
                    may_hire && self.hire(rank, tenure) || {
                        is_refused = true;
                        false
                    }
                },
            )
        };
        if !ranks.any(&mut tries)
            && is_refused
            && !self.seats.iter().any(|it| it.thread.is_started())
        {
            self.stand_in();
        }
    }

    fn hire(self: &Arc<Self>, rank: usize, tenure: u64) -> bool {
        let pool = self.clone();
        let serve = move || callbacks::held_off(|| pool.serve(rank, tenure));
        self.seats[rank].thread.spawn(rank, &self.cpus, serve)
    }

    /// Runs the ready tasks here, with those that they make ready. One thread does so at a time,
    /// which keeps a long chain from recursing.
    fn stand_in(&self) {
        let mut lists = self.lists.lock();
        if std::mem::replace(&mut lists.has_stand_in, true) {
            return;
        }
        while let Some(task) = lists.ready.pop_front() {
            let run = || {
                task.job().work(0, |parts| task.run(parts));
                self.release(Hold::Root(task));
            };
            MutexGuard::unlocked(&mut lists, || callbacks::held_off(run));
        }
        lists.has_stand_in = false;
    }

    /// The life of a worker.
    fn serve(self: &Arc<Self>, rank: usize, tenure: u64) {
        let seat = &self.seats[rank];
        RANK.with(|it| it.set(Some(rank)));
        loop {
            let call = match seat.answer(tenure) {
                Post::Call(call) => call,
                Post::Lost => return,
                Post::Empty(bell) => {
                    // With nothing to do, one CPU is left to the application, to enqueue more.
                    let is_spare =
                        || self.spare.load(Relaxed) == rank && self.unfinished.load(Relaxed) == 0;
                    watch(PATIENCE, || seat.has_rung_since(bell) || is_spare());
                    if !seat.has_rung_since(bell) && seat.retire(tenure) {
                        return;
                    }
                    continue;
                }
            };
            let found = match call {
                Call::Help(hold, ranks) => Some((hold, Role::Helper(ranks))),
                Call::Look => self.look(rank, usize::MAX, |_| true).ok(),
            };
            if let Some((hold, role)) = found {
                self.take_part(rank, hold, role, |home| seat.thread.keep_to(home, &self.cpus));
            }
        }
    }

    /// A task that `suits`, among the first few that are ready or else those that are led. Without
    /// one the seat is free again, and the error tells whether others are ready.
    fn look(
        &self,
        rank: usize,
        few: usize,
        suits: impl Fn(&dyn Any) -> bool,
    ) -> Result<(Hold, Role), bool> {
        let mut lists = self.lists.lock();
        let index = lists.ready.iter().take(few).position(|task| suits(&**task));
        if let Some(task) = index.and_then(|index| lists.ready.remove(index)) {
            if task.job().team.is_some() {
                lists.led.push(task.clone());
            }
            return Ok((Hold::Root(task), Role::Leader));
        }
        if let Some(task) = lists.led.iter().find(|task| suits(&***task) && task.job().is_open()) {
            return Ok((Hold::Root(task.clone()), Role::Helper(0..0)));
        }
        // Under the lock, so that whoever lists the next task finds the seat free.
        self.seats[rank].rest();
        Err(!lists.ready.is_empty())
    }

    /// `keep_to` is told where a thread that may be moved should be.
    fn take_part(
        self: &Arc<Self>,
        rank: usize,
        hold: Hold,
        role: Role,
        keep_to: impl FnOnce(Option<&Cpus>),
    ) {
        let is_listed = matches!(role, Role::Leader) && hold.task().job().team.is_some();
        let muster = self.muster(hold, role);
        let task = muster.task();
        keep_to(self.homes(task.job()).get(rank));
        task.job().work(rank, |parts| task.run(parts));
        if is_listed {
            self.lists.lock().led.retain(|it| !Arc::ptr_eq(it, task));
        }
        let hold = self.dismiss(muster);
        // Free before the task is over, so that the next one finds every seat ready for it.
        self.seats[rank].rest();
        self.look_for_others();
        self.release(hold);
    }

    /// Is called when a seat has become free, by a thread that still holds a task.
    fn look_for_others(self: &Arc<Self>) {
        if self.unfinished.load(SeqCst) > 1 {
            self.call_one();
        }
    }

    fn wants_threads(&self) -> bool {
        let lists = self.lists.lock();
        !lists.ready.is_empty() || lists.led.iter().any(|task| task.job().is_open())
    }

    fn release(&self, hold: Hold) {
        if hold.release() {
            self.unfinished.fetch_sub(1, SeqCst);
        }
    }

    /// The CPUs that each rank keeps to for `job`. Only a task that wants most of the machine has
    /// any: smaller ones of several processes would crowd into the same places.
    fn homes(&self, job: &Job) -> &[Cpus] {
        let width = job.team.as_ref().map_or(1, |team| team.expected);
        if width > 2 && 2 * width >= self.seats.len() { &self.layout().homes } else { &[] }
    }

    /// Seats the calling thread, unless every seat has a busy thread in it.
    pub fn seat_waiter(self: &Arc<Self>) -> Option<Waiter<'_>> {
        // The first seat is left to the worker that a task without a waiter gets.
        let ranks = layout::rotated(0..self.seats.len(), 1);
        let here = self.is_at_home.load(Relaxed).then(current_cpu);
        let is_here = |&rank: &usize| {
            here.is_some_and(|id| {
                self.layout().homes[rank].located().iter().any(|cpu| cpu.id == id)
            })
        };
        let near = ranks.clone().take_while(|_| here.is_some()).filter(is_here);
        let (rank, tenure) =
            near.chain(ranks).find_map(|it| Some((it, self.seats[it].take_over()?)))?;
        if self.spare.load(Relaxed) != rank {
            self.spare.store(rank, Relaxed);
        }
        let outer = RANK.with(|it| it.replace(Some(rank)));
        Some(Waiter { pool: self, rank, tenure, declined: None, outer })
    }
}

/// An application thread's place in a pool.
pub struct Waiter<'a> {
    pool: &'a Arc<Pool>,
    rank: usize,
    tenure: u64,
    /// A call to help with a task that does not suit it.
    declined: Option<Call>,
    /// The [`RANK`] that the thread had before.
    outer: Option<usize>,
}

impl Waiter<'_> {
    /// Works on the tasks that `suit` until `is_done`, or there has been none for a while.
    pub fn help(mut self, suit: impl Fn(&dyn Any) -> bool, is_done: impl Fn() -> bool) {
        let (pool, seat) = (self.pool, &self.pool.seats[self.rank]);
        seat.call(|| Call::Look, |_| false);
        while !is_done() {
            let (hold, role) = match seat.answer(self.tenure) {
                Post::Call(Call::Look) => match pool.look(self.rank, WAITER_LOOKAHEAD, &suit) {
                    Ok(found) => found,
                    // A worker can make better use of the seat.
                    Err(true) => break,
                    Err(false) => continue,
                },
                Post::Call(Call::Help(hold, ranks)) if suit(&**hold.task()) => {
                    (hold, Role::Helper(ranks))
                }
                Post::Call(call) => return self.declined = Some(call),
                Post::Empty(bell) if watch(PATIENCE, || is_done() || seat.has_rung_since(bell)) => {
                    continue;
                }
                Post::Empty(_) | Post::Lost => break,
            };
            callbacks::held_off(|| pool.take_part(self.rank, hold, role, |_| {}));
        }
    }
}

impl Drop for Waiter<'_> {
    fn drop(&mut self) {
        let (pool, rank) = (self.pool, self.rank);
        RANK.with(|it| it.set(self.outer));
        let hold =
            pool.seats[rank].hand_back(self.declined.take(), |tenure| pool.hire(rank, tenure));
        hold.into_iter().for_each(|hold| pool.release(hold));
        if pool.unfinished.load(SeqCst) > 0 && pool.wants_threads() {
            pool.call_one();
        }
    }
}
