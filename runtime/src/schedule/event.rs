//! Events: the nodes of the dependency graph.
//!
//! An unsettled command is owned by the events that block it, and then by its task. Edges point
//! only forward and are taken away when their event settles, so the graph holds no cycle and
//! dropping an event never drops a chain.

use std::any::Any;
use std::mem;
use std::sync::{Arc, OnceLock};

use gantry_cl_headers::*;
use smallvec::SmallVec;

use super::task::Running;
use super::{Queue, Work};
use crate::callbacks::{self, Callback, Ticket};
use crate::object::Header;
use crate::pool::Waiter;
use crate::pool::sync::atomic::{AtomicI32, AtomicU64, AtomicUsize, Ordering};
use crate::pool::sync::{Latch, Mutex, post, run_stranded};
use crate::{Context, Error, Result, bail, ensure, os, settings};

/// The status of a command that did not run because one in its wait list failed.
const SKIPPED: cl_int = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;

pub struct Event {
    pub header: Header,
    origin: Origin,
    /// Falls from `CL_QUEUED` to `CL_COMPLETE`, or to an error code. Changes under `links`.
    status: AtomicI32,
    /// Opens once the status is final.
    settled: Latch,
    /// Unsettled events that this one follows, plus one while it is being enqueued.
    blockers: AtomicUsize,
    /// Why the command is not to complete. Set before the status is final.
    failure: OnceLock<Failure>,
    /// The latest of its callbacks to have been posted.
    ticket: AtomicU64,
    links: Mutex<Links>,
    times: [AtomicU64; 5],
}

#[derive(Clone)]
struct Failure {
    status: cl_int,
    /// What went wrong in this command or one that it waited for. `None` if the application
    /// itself called it off, through a user event.
    cause: Option<Arc<Error>>,
}

enum Origin {
    User(Arc<Context>),
    Command(Command),
}

pub(super) struct Command {
    pub queue: Arc<Queue>,
    pub kind: cl_command_type,
    /// Its position among the queue's commands.
    pub serial: u64,
    /// Whether it follows all earlier commands of the queue.
    pub follows_all: bool,
}

#[derive(Default)]
struct Links {
    work: Option<Box<dyn Work>>,
    followers: Followers,
    listeners: Vec<Listener>,
    time_readers: Vec<Box<dyn FnMut(Times) + Send>>,
}

type Followers = SmallVec<[(Arc<Event>, Edge); 1]>;

/// Why one event follows another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Edge {
    /// The order of a queue, which goes on after a command has failed.
    Order,
    /// A wait list, which passes a failure on.
    WaitList,
}

struct Listener {
    status: cl_int,
    callback: EventCallback,
}

type EventCallback = Box<dyn FnOnce(&Arc<Event>, cl_int) + Send>;

/// The moments that profiling records.
#[derive(Clone, Copy)]
pub enum Moment {
    Queued,
    Submitted,
    Started,
    Ended,
    Completed,
}

/// A time for each [`Moment`].
type Times = [u64; 5];

/// A command that another's work has made, and that is held back until that work has ended.
pub struct Child(pub(super) Arc<Event>);

impl Child {
    pub fn event(&self) -> &Arc<Event> {
        &self.0
    }
}

impl Event {
    pub fn new_user(context: &Arc<Context>) -> Arc<Self> {
        Self::new(Origin::User(context.clone()), CL_SUBMITTED, None)
    }

    /// The event of a command, which stays blocked until [`Self::unblock`].
    pub(super) fn new_command(command: Command, work: Option<Box<dyn Work>>) -> Arc<Self> {
        let event = Self::new(Origin::Command(command), CL_QUEUED, work);
        event.record(Moment::Queued);
        event
    }

    fn new(origin: Origin, status: cl_int, work: Option<Box<dyn Work>>) -> Arc<Self> {
        Arc::new(Self {
            header: Header::default(),
            origin,
            status: status.into(),
            settled: Latch::default(),
            blockers: 1.into(),
            failure: OnceLock::new(),
            ticket: 0.into(),
            links: Mutex::new(Links { work, ..Links::default() }),
            times: Default::default(),
        })
    }

    fn command(&self) -> Option<&Command> {
        match &self.origin {
            Origin::User(_) => None,
            Origin::Command(command) => Some(command),
        }
    }

    pub fn context(&self) -> &Arc<Context> {
        match &self.origin {
            Origin::User(context) => context,
            Origin::Command(command) => command.queue.context(),
        }
    }

    pub fn queue(&self) -> Option<&Arc<Queue>> {
        self.command().map(|command| &command.queue)
    }

    pub fn command_type(&self) -> cl_command_type {
        self.command().map_or(CL_COMMAND_USER, |command| command.kind)
    }

    pub fn status(&self) -> cl_int {
        self.status.load(Ordering::Acquire)
    }

    /// Whether the event is complete or has failed.
    pub fn is_settled(&self) -> bool {
        self.status() <= CL_COMPLETE
    }

    /// Whether this event is known not to settle before `other`.
    pub(super) fn implies(&self, other: &Event) -> bool {
        let (Some(this), Some(that)) = (self.command(), other.command()) else { return false };
        Arc::ptr_eq(&this.queue, &that.queue)
            && (this.serial == that.serial || (this.follows_all && this.serial > that.serial))
    }

    pub fn time(&self, moment: Moment) -> Result<u64> {
        const CODE: cl_int = CL_PROFILING_INFO_NOT_AVAILABLE;
        ensure!(self.is_profiled(), CODE, "the event is not of a queue with profiling enabled");
        ensure!(self.status() == CL_COMPLETE, CODE, "the command is not complete");
        Ok(self.times()[moment as usize])
    }

    /// Gives a profiled command's times to `read` before anything can see that it is complete, or
    /// now if it is. `read` runs under a lock.
    pub(crate) fn read_times(&self, mut read: impl FnMut(Times) + Send + 'static) {
        let mut links = self.links.lock();
        match self.status() {
            _ if !self.is_profiled() => {}
            CL_COMPLETE => read(self.times()),
            1.. => links.time_readers.push(Box::new(read)),
            _ => {}
        }
    }

    fn is_profiled(&self) -> bool {
        self.times[Moment::Queued as usize].load(Ordering::Relaxed) != 0
    }

    /// A command with nothing to do skips moments, which then take the time of the next one.
    fn times(&self) -> Times {
        let mut times = self.times.each_ref().map(|time| time.load(Ordering::Relaxed));
        for moment in (1..times.len()).rev() {
            if times[moment - 1] == 0 {
                times[moment - 1] = times[moment];
            }
        }
        times
    }

    fn record(&self, moment: Moment) {
        if self.queue().is_some_and(|queue| queue.is_profiled()) {
            self.times[moment as usize].store(os::now(), Ordering::Relaxed);
        }
    }

    /// Has the callback thread call `callback` once the status has reached `status`. It is given
    /// that status, or the error code if the command failed. If it is due already, waits for it.
    pub fn listen(
        self: &Arc<Self>,
        status: cl_int,
        callback: impl FnOnce(&Arc<Event>, cl_int) + Send + 'static,
    ) -> Result<()> {
        ensure!(
            [CL_SUBMITTED, CL_RUNNING, CL_COMPLETE].contains(&status),
            CL_INVALID_VALUE,
            "a callback is for CL_SUBMITTED, CL_RUNNING or CL_COMPLETE, not status {status}"
        );
        let (listener, mut links) =
            (Listener { status, callback: Box::new(callback) }, self.links.lock());
        if self.status() > status {
            links.listeners.push(listener);
            return Ok(());
        }
        let ticket = self.call(listener, self.status());
        drop(links);
        callbacks::wait_for(ticket);
        Ok(())
    }

    pub fn set_user_status(self: &Arc<Self>, status: cl_int) -> Result<()> {
        ensure!(self.command().is_none(), CL_INVALID_EVENT, "the event is not a user event");
        ensure!(
            status <= CL_COMPLETE,
            CL_INVALID_VALUE,
            "a user event is set to CL_COMPLETE or a negative code, not {status}"
        );
        let first = self.blockers.swap(0, Ordering::AcqRel) == 1;
        ensure!(first, CL_INVALID_OPERATION, "the user event's status has already been set");
        release(self.advance(status), (status < 0).then_some(Failure::CALLED_OFF));
        callbacks::wait_for(self.ticket.load(Ordering::Relaxed));
        Ok(())
    }

    /// Blocks until all `events` are settled, and fails if one of them did, or another command of
    /// their queues has.
    pub fn wait_for_all(events: &[Arc<Event>]) -> Result<()> {
        let Some(first) = events.first() else { bail!(CL_INVALID_VALUE, "no events are listed") };
        for event in events {
            first.context().check_same(event.context(), "one of the events")?;
        }
        for event in events.iter().filter(|event| !event.is_settled()) {
            event.wait(event.queue().and_then(|queue| queue.seat_waiter()));
        }
        events.iter().map(|event| event.conclude_wait()).fold(Ok(()), Result::and).map_err(
            |error| {
                let has_failed = events.iter().any(|event| event.status() < 0);
                if has_failed { Error { code: SKIPPED, ..error } } else { error }
            },
        )
    }

    /// What a blocking call does once the event has settled, and what it returns.
    pub(super) fn conclude_wait(&self) -> Result<()> {
        let of_the_queue = match self.queue() {
            Some(queue) => queue.conclude_wait(),
            None => {
                callbacks::wait_for(self.ticket.load(Ordering::Relaxed));
                Ok(())
            }
        };
        match (self.status(), self.failure.get().and_then(|failure| failure.cause.as_ref())) {
            (CL_COMPLETE, _) => of_the_queue,
            (status, Some(cause)) => bail!(status, "an awaited command failed: {}", cause.reason),
            (status, None) => bail!(status, "an awaited event failed with status {status}"),
        }
    }

    pub(super) fn wait(&self, seat: Option<Waiter<'_>>) {
        if let Some(seat) = seat {
            let suits = |task: &dyn Any| {
                task.downcast_ref().is_some_and(|it: &Running| it.suits_waiter(self))
            };
            seat.help(suits, || self.is_settled());
        }
        self.settled.wait();
    }

    /// Keeps this command from running until `earlier` is settled.
    pub(super) fn follow(self: &Arc<Self>, earlier: &Event, edge: Edge) {
        let mut links = earlier.links.lock();
        if !earlier.is_settled() {
            self.blockers.fetch_add(1, Ordering::Relaxed);
            links.followers.push((self.clone(), edge));
        } else if edge == Edge::WaitList && earlier.status() < 0 {
            self.skip_after(earlier.failure.get().unwrap_or(&Failure::CALLED_OFF));
        }
    }

    fn skip_after(&self, earlier: &Failure) {
        _ = self.failure.set(Failure { status: SKIPPED, cause: earlier.cause.clone() });
    }

    /// Lets the command run as soon as the events that it follows are settled.
    pub(super) fn unblock(self: Arc<Self>) {
        release(Followers::from_buf([(self, Edge::Order)]), None);
    }

    pub(super) fn start(self: &Arc<Self>) {
        self.record(Moment::Started);
        self.advance(CL_RUNNING);
    }

    /// Drops the command's work. A blocking call waits for the destructor callbacks that follow.
    pub(super) fn let_go(&self, work: Box<dyn Work>) {
        callbacks::dispose(work).into_iter().for_each(|ticket| self.note_callback(ticket));
    }

    /// The command's own work is over. It is complete once its `children` are.
    pub(super) fn end(self: &Arc<Self>, outcome: Result<()>, children: Vec<Child>) {
        // A command buffer's children are a part of its own work.
        if self.command_type() != CL_COMMAND_COMMAND_BUFFER_KHR {
            self.record(Moment::Ended);
        }
        if let Err(error) = outcome {
            self.fail(error);
        }
        self.blockers.store(1, Ordering::Relaxed);
        for Child(child) in children {
            self.follow(&child, Edge::WaitList);
            child.unblock();
        }
        self.clone().unblock();
    }

    fn fail(&self, error: Error) {
        let (context, message) = (self.context().clone(), format!("a command failed: {error}"));
        // Here and now, because the process may end as soon as the event has settled.
        settings::log(&message);
        self.post(Box::new(move || context.notify(&message)));
        _ = self.failure.set(Failure { status: error.code, cause: Some(Arc::new(error)) });
    }

    /// Hands an unblocked command to its pool, or gives its final status if it has nothing to run.
    fn launch(self: &Arc<Self>) -> Option<cl_int> {
        let work = self.links.lock().work.take();
        let Some((work, queue)) = work.zip(self.queue()) else { return Some(self.outcome()) };
        let plan = work.plan();
        if plan.parts == 0 || self.failure.get().is_some() {
            self.let_go(work);
            return Some(self.outcome());
        }
        self.record(Moment::Submitted);
        self.advance(CL_SUBMITTED);
        let pool = queue.device().pool();
        pool.submit(Running::new(self.clone(), work, plan, pool));
        None
    }

    /// The status to settle with. The queue hears of a failure before anything can see it.
    fn outcome(&self) -> cl_int {
        let Some(Failure { status, cause }) = self.failure.get() else { return CL_COMPLETE };
        if let Some((queue, cause)) = self.queue().zip(cause.as_ref()) {
            queue.note_failure(cause);
        }
        *status
    }

    /// Lowers the status to `status` and tells the listeners that are due. If that settles the
    /// event, gives the followers, which the caller must release.
    fn advance(self: &Arc<Self>, status: cl_int) -> Followers {
        let mut links = self.links.lock();
        if status == CL_COMPLETE {
            self.record(Moment::Completed);
            links.time_readers.iter_mut().for_each(|read| read(self.times()));
        }
        // Posted first, so that whoever sees the status finds the tickets to wait for.
        for listener in links.listeners.extract_if(.., |listener| status <= listener.status) {
            self.call(listener, status);
        }
        self.status.store(status, Ordering::Release);
        let settled = status <= CL_COMPLETE;
        // What a settled event no longer needs is dropped outside the lock.
        let rest = if settled { mem::take(&mut *links) } else { Links::default() };
        drop(links);
        if settled {
            self.settled.open();
        }
        rest.followers
    }

    /// Posts a listener's call. Hold `links` until the event has `status`.
    fn call(self: &Arc<Self>, listener: Listener, status: cl_int) -> Ticket {
        let (event, status) = (self.clone(), if status < 0 { status } else { listener.status });
        self.post(Box::new(move || {
            drop(event.links.lock());
            (listener.callback)(&event, status);
        }))
    }

    fn post(&self, callback: Callback) -> Ticket {
        let ticket = post(callback);
        self.note_callback(ticket);
        ticket
    }

    fn note_callback(&self, ticket: Ticket) {
        self.ticket.fetch_max(ticket, Ordering::Relaxed);
        self.queue().inspect(|queue| queue.note_callback(ticket));
    }
}

impl Failure {
    const CALLED_OFF: Self = Self { status: SKIPPED, cause: None };
}

impl Drop for Event {
    /// A user event that is released before it is set can never complete. Failing what waits for
    /// it is kinder than a hang.
    fn drop(&mut self) {
        release(mem::take(&mut self.links.get_mut().followers), Some(Failure::CALLED_OFF));
    }
}

/// Tells `followers` that an event has settled, and so on for each that this settles.
fn release(followers: Followers, failure: Option<Failure>) {
    let mut worklist: SmallVec<[_; 2]> = smallvec::smallvec![(followers, failure)];
    let mut has_callbacks = false;
    while let Some((followers, failure)) = worklist.pop() {
        for (follower, edge) in followers {
            if let Some(failure) = failure.as_ref().filter(|_| edge == Edge::WaitList) {
                follower.skip_after(failure);
            }
            if follower.blockers.fetch_sub(1, Ordering::AcqRel) == 1
                && let Some(status) = follower.launch()
            {
                worklist.push((follower.advance(status), follower.failure.get().cloned()));
                has_callbacks |= follower.ticket.load(Ordering::Relaxed) != 0;
            }
        }
    }
    if has_callbacks {
        run_stranded();
    }
}
