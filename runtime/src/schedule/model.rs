//! Runs the real queues, events, tasks and pool in many orders of their threads, under shuttle.
//! A lost wake-up shows as a deadlock. Shuttle takes every atomic to be sequentially consistent.
//!
//!     cargo test -p gantry-runtime --features model-check --lib schedule::model

use std::ops::Range;
use std::sync::Arc;

use gantry_cl_headers::*;
use shuttle::rand::{Rng, thread_rng};
use shuttle::scheduler::{PctScheduler, RandomScheduler};
use shuttle::{Config, Runner, thread};

use super::{Child, Event, Executor, Order, Plan, Queue, QueueSpec, Work};
use crate::os::{Cpus, topology};
use crate::pool::Pool;
use crate::pool::sync::atomic::Ordering::SeqCst;
use crate::pool::sync::atomic::{AtomicBool, AtomicU32};
use crate::pool::sync::{GRANTED_THREADS, Latch};
use crate::{Context, Device, Result};

const SCHEDULES: usize = 1500;
/// The most preemptions at the worst moments that a fault may need, for the second scheduler.
const DEPTH: usize = 3;

const IN_ORDER: cl_command_queue_properties = 0;
const ANY_ORDER: cl_command_queue_properties = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;

/// Runs `test` with a device of one to four seats.
fn check(test: fn(&Arc<Context>)) {
    let run = move || {
        let seats = thread_rng().gen_range(1..=4);
        let cpus = Cpus::new((0..seats).map(topology::Cpu::plain).collect(), seats);
        let device = Device::with_pool(Pool::new(cpus));
        test(&Context::new(&[device], Vec::new(), None));
    };
    Runner::new(RandomScheduler::new_from_seed(1, SCHEDULES), Config::new()).run(run);
    Runner::new(PctScheduler::new_from_seed(1, DEPTH, SCHEDULES), Config::new()).run(run);
}

/// What has become of a command's work.
#[derive(Default)]
struct Trace {
    runs: [AtomicU32; 4],
    is_dropped: AtomicBool,
}

/// Work that checks that it runs after all of `earlier`, and that each part runs once.
struct Probe {
    plan: Plan,
    trace: Arc<Trace>,
    earlier: Vec<Arc<Trace>>,
    children: Vec<Child>,
}

impl Probe {
    fn after(earlier: &[&Command]) -> Self {
        let executor =
            [Executor::WorkerOrWaiter, Executor::Worker][thread_rng().gen_range(0..5) / 4];
        let parts = thread_rng().gen_range(1..=4);
        let plan = Plan {
            expected: Some(thread_rng().gen_range(1..=parts)),
            ..Plan::new(parts, 1, executor)
        };
        let earlier = earlier.iter().map(|command| command.trace.clone()).collect();
        Self { plan, trace: Arc::default(), earlier, children: Vec::new() }
    }

    fn brief(self) -> Self {
        let mut probe = self;
        probe.plan.executor = Executor::AnyThread;
        probe
    }
}

impl Work for Probe {
    fn plan(&self) -> Plan {
        self.plan
    }

    fn run(&self, parts: Range<u64>) -> Result<()> {
        assert!(self.earlier.iter().all(|trace| trace.is_dropped.load(SeqCst)));
        parts.for_each(|part| _ = self.trace.runs[part as usize].fetch_add(1, SeqCst));
        Ok(())
    }

    fn children(&mut self) -> Vec<Child> {
        std::mem::take(&mut self.children)
    }
}

impl Drop for Probe {
    fn drop(&mut self) {
        self.trace.is_dropped.store(true, SeqCst);
    }
}

struct Command {
    event: Arc<Event>,
    trace: Arc<Trace>,
    parts: u64,
}

impl Command {
    fn enqueue(queue: &Arc<Queue>, wait_list: &[Arc<Event>], probe: Probe) -> Self {
        let kind = CL_COMMAND_NDRANGE_KERNEL;
        let order = Order { kind, wait_list, blocking: false, wants_event: true };
        let (trace, parts) = (probe.trace.clone(), probe.plan.parts);
        Self { event: queue.enqueue(&order, probe).unwrap().unwrap(), trace, parts }
    }

    /// Waits as `clWaitForEvents` does, or as an application that only polls.
    fn wait(&self) {
        if thread_rng().gen_bool(0.5) {
            _ = Event::wait_for_all(std::slice::from_ref(&self.event));
        } else {
            self.event.wait(None);
        }
    }

    /// It has let go of its work, and has run each part once or, if it failed, none.
    fn assert_settled(&self, status: cl_int) {
        assert_eq!(self.event.status(), status);
        assert!(self.trace.is_dropped.load(SeqCst));
        for (part, runs) in (0..).zip(&self.trace.runs) {
            assert_eq!(runs.load(SeqCst), u32::from(part < self.parts && status == CL_COMPLETE));
        }
    }
}

fn queue(context: &Arc<Context>, flags: cl_command_queue_properties) -> Arc<Queue> {
    Queue::new(context, &context.devices()[0], QueueSpec { flags, ..QueueSpec::default() }).unwrap()
}

/// Runs `body` on two threads.
fn twice<T: Send + 'static>(body: impl Fn() -> T + Clone + Send + 'static) -> [T; 2] {
    let other = thread::spawn(body.clone());
    [body(), other.join().unwrap()]
}

#[test]
fn threads_that_share_a_queue_keep_its_order() {
    check(|context| {
        let queue = queue(context, IN_ORDER);
        twice(move || {
            let first = Command::enqueue(&queue, &[], Probe::after(&[]));
            let second = Command::enqueue(&queue, &[], Probe::after(&[&first]).brief());
            queue.finish().unwrap();
            [first, second].iter().for_each(|command| command.assert_settled(CL_COMPLETE));
        });
    });
}

#[test]
fn a_seat_that_a_waiter_takes_or_leaves_strands_no_task() {
    check(|context| {
        let context = context.clone();
        twice(move || {
            let [own, other] = [(); 2].map(|()| queue(&context, IN_ORDER));
            let needed = Command::enqueue(&other, &[], Probe::after(&[]));
            let wait_list = [needed.event.clone()];
            let awaited = Command::enqueue(&own, &wait_list, Probe::after(&[&needed]));
            awaited.wait();
            [needed, awaited].iter().for_each(|command| command.assert_settled(CL_COMPLETE));
        });
    });
}

#[test]
fn a_join_runs_once_after_all_its_arms() {
    check(|context| {
        let queue = queue(context, ANY_ORDER);
        let [left, right, loose] =
            [(); 3].map(|()| Command::enqueue(&queue, &[], Probe::after(&[])));
        let wait_list = [left.event.clone(), right.event.clone()];
        let join = Command::enqueue(&queue, &wait_list, Probe::after(&[&left, &right]));
        queue.finish().unwrap();
        [left, right, loose, join].iter().for_each(|command| command.assert_settled(CL_COMPLETE));
    });
}

#[test]
fn a_user_event_is_set_once_and_passes_on_its_outcome() {
    check(|context| {
        let gate = Event::new_user(context);
        let setters = [CL_COMPLETE, -1].map(|status| {
            let gate = gate.clone();
            thread::spawn(move || gate.set_user_status(status).is_ok())
        });
        let queue = queue(context, IN_ORDER);
        let gated = Command::enqueue(&queue, std::slice::from_ref(&gate), Probe::after(&[]));
        let next = Command::enqueue(&queue, &[], Probe::after(&[&gated]));
        next.wait();
        let [completed, failed] = setters.map(|setter| setter.join().unwrap());
        assert_ne!(completed, failed);
        gated.assert_settled(if failed { CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST } else { 0 });
        next.assert_settled(CL_COMPLETE);
    });
}

#[test]
fn a_listener_is_called_however_late_it_comes() {
    check(|context| {
        let command = Command::enqueue(&queue(context, IN_ORDER), &[], Probe::after(&[]));
        let calls = [CL_RUNNING, CL_COMPLETE].map(|awaited| {
            let called = Arc::new(Latch::default());
            let latch = called.clone();
            let listener = move |event: &Arc<Event>, status| {
                assert!(status == awaited && event.status() <= awaited);
                latch.open();
            };
            command.event.listen(awaited, listener).unwrap();
            called
        });
        calls.iter().for_each(|called| called.wait());
        command.assert_settled(CL_COMPLETE);
    });
}

#[test]
fn a_parent_is_complete_only_after_its_children() {
    check(|context| {
        let (queue, mut parent) = (queue(context, IN_ORDER), Probe::after(&[]));
        let children = [(); 2].map(|()| {
            let mut probe = Probe::after(&[]);
            probe.earlier.push(parent.trace.clone());
            let (trace, parts) = (probe.trace.clone(), probe.plan.parts);
            let child = queue.hold(CL_COMMAND_NDRANGE_KERNEL, &[], probe);
            let event = child.event().clone();
            parent.children.push(child);
            Command { event, trace, parts }
        });
        let parent = Command::enqueue(&queue, &[], parent);
        parent.wait();
        children.iter().chain([&parent]).for_each(|command| command.assert_settled(CL_COMPLETE));
    });
}

/// Work that cannot get what it needs.
struct Doomed;

impl Work for Doomed {
    fn plan(&self) -> Plan {
        Plan::new(2, 1, Executor::WorkerOrWaiter)
    }

    fn run(&self, _: Range<u64>) -> Result<()> {
        crate::bail!(CL_OUT_OF_RESOURCES, "no room")
    }
}

#[test]
fn a_failure_reaches_the_next_blocking_call_of_each_queue_that_it_touched() {
    check(|context| {
        let [own, other] = [(); 2].map(|()| queue(context, IN_ORDER));
        let kind = CL_COMMAND_NDRANGE_KERNEL;
        let order = Order { kind, wait_list: &[], blocking: false, wants_event: true };
        let doomed = own.enqueue(&order, Doomed).unwrap().unwrap();
        let skipped = Command::enqueue(&other, &[doomed], Probe::after(&[]));
        for queue in [other, own] {
            assert!(queue.finish().unwrap_err().reason.ends_with("no room"));
            queue.finish().unwrap();
        }
        skipped.assert_settled(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    });
}

#[test]
fn with_one_thread_or_none_every_command_runs() {
    for threads in [0, 1] {
        GRANTED_THREADS.set(threads);
        check(|context| {
            let context = context.clone();
            twice(move || {
                let queue = queue(&context, IN_ORDER);
                let first = Command::enqueue(&queue, &[], Probe::after(&[]));
                let second = Command::enqueue(&queue, &[], Probe::after(&[&first]));
                second.wait();
                [first, second].iter().for_each(|command| command.assert_settled(CL_COMPLETE));
            });
        });
    }
    GRANTED_THREADS.set(usize::MAX);
}

/// Work in which no part ends before all have begun.
struct Meeting {
    arrived: AtomicU32,
    parts: u32,
    all_here: Latch,
}

impl Work for Meeting {
    fn plan(&self) -> Plan {
        Plan { expected: Some(1), ..Plan::new(self.parts.into(), 1, Executor::WorkerOrWaiter) }
    }

    fn run(&self, _: Range<u64>) -> Result<()> {
        if self.arrived.fetch_add(1, SeqCst) + 1 == self.parts {
            self.all_here.open();
        }
        self.all_here.wait();
        Ok(())
    }
}

#[test]
fn work_that_was_thought_short_gets_every_seat_that_it_needs() {
    check(|context| {
        let [own, other] = [(); 2].map(|()| queue(context, IN_ORDER));
        let beside =
            thread_rng().gen_bool(0.5).then(|| Command::enqueue(&other, &[], Probe::after(&[])));
        let parts = context.devices()[0].compute_units() as u32;
        let (kind, blocking) = (CL_COMMAND_NDRANGE_KERNEL, thread_rng().gen_bool(0.5));
        let order = Order { kind, wait_list: &[], blocking, wants_event: false };
        own.enqueue(&order, Meeting { arrived: 0.into(), parts, all_here: Latch::default() })
            .unwrap();
        own.finish().unwrap();
        beside.iter().for_each(Command::wait);
    });
}
