//! Command queues: they decide when a command may run, never how it runs.
//!
//! Nothing is held back for `clFlush`. A brief command with nothing ahead of it is done inside the
//! enqueueing call, which then allocates nothing unless the application asks for an event.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use gantry_cl_headers::*;

use super::event::{Command, Edge};
use super::{Child, Event, Executor, Nothing, Work};
use crate::callbacks::{self, Ticket};
use crate::device::{features, limits};
use crate::object::Header;
use crate::pool::Waiter;
use crate::pool::sync::Mutex;
use crate::{Context, Device, Error, Result, bail, ensure};

pub struct Queue {
    pub header: Header,
    context: Arc<Context>,
    device: Arc<Device>,
    flags: AtomicU64,
    spec: QueueSpec,
    backlog: Mutex<Backlog>,
    /// The first failure of a command since the last blocking call.
    failure: Mutex<Option<Arc<Error>>>,
    /// The latest callback of any of its commands.
    ticket: AtomicU64,
}

/// What the application asks of a new queue.
#[derive(Default)]
pub struct QueueSpec {
    pub flags: cl_command_queue_properties,
    /// The size of a queue on the device.
    pub size: Option<u64>,
    /// The list that this was read from, kept for queries.
    pub properties: Vec<cl_queue_properties>,
}

/// How a command is to be enqueued.
pub struct Order<'a> {
    pub kind: cl_command_type,
    pub wait_list: &'a [Arc<Event>],
    pub blocking: bool,
    pub wants_event: bool,
}

/// The commands that a new one may have to follow. One that is gone has settled.
#[derive(Default)]
struct Backlog {
    /// The command that all later ones follow: the last barrier, or in order, the last command.
    fence: Weak<Event>,
    /// Commands that neither `fence` nor another of these is known to follow.
    loose: Vec<Weak<Event>>,
    count: u64,
}

fn unsettled(event: &Weak<Event>) -> Option<Arc<Event>> {
    event.upgrade().filter(|event| !event.is_settled())
}

impl Backlog {
    /// Whether a new command would have to wait for one of these.
    fn blocks(&mut self, follows_all: bool) -> bool {
        if unsettled(&self.fence).is_some() {
            return true;
        }
        self.fence = Weak::new();
        while follows_all && self.loose.pop_if(|last| unsettled(last).is_none()).is_some() {}
        follows_all && !self.loose.is_empty()
    }

    fn append(&mut self, event: &Arc<Event>, follows_all: bool, is_fence: bool) {
        if let Some(fence) = unsettled(&self.fence) {
            event.follow(&fence, Edge::Order);
        }
        if follows_all {
            let earlier = self.loose.drain(..).filter_map(|earlier| unsettled(&earlier));
            earlier.for_each(|earlier| event.follow(&earlier, Edge::Order));
        }
        if is_fence {
            self.fence = Arc::downgrade(event);
            return;
        }
        super::push_swept(&mut self.loose, event, |earlier| unsettled(earlier).is_some());
    }
}

impl Queue {
    /// The flags that a queue on the host may have.
    pub const HOST_FLAGS: cl_command_queue_properties =
        CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

    pub fn new(context: &Arc<Context>, device: &Arc<Device>, spec: QueueSpec) -> Result<Arc<Self>> {
        context.check_device(device)?;
        spec.check()?;
        let queue = Arc::new(Self {
            header: Header::default(),
            context: context.clone(),
            device: device.clone(),
            flags: spec.flags.into(),
            spec,
            backlog: Mutex::default(),
            failure: Mutex::default(),
            ticket: 0.into(),
        });
        Ok(context.queues.add(queue))
    }

    pub fn check_host_flags(flags: cl_command_queue_properties) -> Result<()> {
        let unknown = flags & !Self::HOST_FLAGS;
        ensure!(unknown == 0, CL_INVALID_VALUE, "{unknown:#x} is not a flag of a host queue");
        Ok(())
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    pub fn device(&self) -> &Arc<Device> {
        &self.device
    }

    pub fn flags(&self) -> cl_command_queue_properties {
        self.flags.load(Relaxed)
    }

    pub fn properties(&self) -> &[cl_queue_properties] {
        &self.spec.properties
    }

    pub fn is_on_device(&self) -> bool {
        self.spec.flags & CL_QUEUE_ON_DEVICE != 0
    }

    pub fn check_on_host(&self) -> Result<()> {
        ensure!(
            !self.is_on_device(),
            CL_INVALID_COMMAND_QUEUE,
            "only kernels can use a queue on the device"
        );
        Ok(())
    }

    /// The size that a queue on the device was asked to have. It grows as needed all the same.
    pub fn size(&self) -> Result<u32> {
        ensure!(
            self.is_on_device(),
            CL_INVALID_COMMAND_QUEUE,
            "only a queue on the device has a size"
        );
        Ok(self.spec.size.map_or(limits::DEVICE_QUEUE_PREFERRED_SIZE, |size| size as u32))
    }

    pub(super) fn is_profiled(&self) -> bool {
        self.flags() & CL_QUEUE_PROFILING_ENABLE != 0
    }

    /// Sets or clears `flags` once the commands so far are done, and gives the flags from before.
    pub fn switch_flags(
        self: &Arc<Self>,
        flags: cl_command_queue_properties,
        enable: bool,
    ) -> Result<cl_command_queue_properties> {
        Self::check_host_flags(flags)?;
        self.drain()?;
        Ok(match enable {
            true => self.flags.fetch_or(flags, Relaxed),
            false => self.flags.fetch_and(!flags, Relaxed),
        })
    }

    /// Blocks until every command enqueued so far is settled, and fails if one of them did.
    pub fn finish(self: &Arc<Self>) -> Result<()> {
        self.drain()?;
        self.conclude_wait()
    }

    /// As [`Self::finish`], but leaves a failure for the next blocking call.
    pub(super) fn drain(self: &Arc<Self>) -> Result<()> {
        self.check_on_host()?;
        let order =
            Order { kind: CL_COMMAND_MARKER, wait_list: &[], blocking: true, wants_event: false };
        self.submit(&order, Nothing).map(drop)
    }

    /// Enqueues a command, which keeps `work` until it is settled. Gives its event, at least if
    /// `order` wants it.
    pub fn enqueue(
        self: &Arc<Self>,
        order: &Order<'_>,
        work: impl Work + 'static,
    ) -> Result<Option<Arc<Event>>> {
        let event = self.submit(order, work)?;
        if order.blocking {
            event.as_ref().map_or_else(|| self.conclude_wait(), |event| event.conclude_wait())?;
        }
        Ok(event)
    }

    /// Ends a blocking call: waits for the callbacks that are due, and reports a failure once.
    pub(super) fn conclude_wait(&self) -> Result<()> {
        callbacks::wait_for(self.ticket.load(Relaxed));
        let Some(cause) = self.failure.lock().take() else { return Ok(()) };
        bail!(CL_OUT_OF_RESOURCES, "an earlier command failed: {}", cause.reason)
    }

    pub(super) fn note_failure(&self, cause: &Arc<Error>) {
        self.failure.lock().get_or_insert_with(|| cause.clone());
    }

    pub(super) fn note_callback(&self, ticket: Ticket) {
        self.ticket.fetch_max(ticket, Relaxed);
    }

    #[inline]
    pub(crate) fn is_in_order(&self) -> bool {
        self.flags() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0
    }

    /// Whether a command would follow all the earlier ones.
    #[inline]
    pub(crate) fn follows_all(&self, order: &Order<'_>) -> bool {
        let is_marker = matches!(order.kind, CL_COMMAND_MARKER | CL_COMMAND_BARRIER);
        self.is_in_order() || (is_marker && order.wait_list.is_empty())
    }

    fn submit(
        self: &Arc<Self>,
        order: &Order<'_>,
        work: impl Work + 'static,
    ) -> Result<Option<Arc<Event>>> {
        let (in_order, follows_all) = (self.is_in_order(), self.follows_all(order));
        let plan = work.plan();
        let may_run_here = plan.executor == Executor::AnyThread
            && (plan.parts == 0 || self.admits_callers())
            && order.wait_list.iter().all(|event| event.status() == CL_COMPLETE);

        let mut backlog = self.backlog.lock();
        backlog.count += 1;
        let serial = backlog.count;
        let command = || Command { queue: self.clone(), kind: order.kind, serial, follows_all };
        if may_run_here && !backlog.blocks(follows_all) {
            // The lock keeps other threads' commands behind this one.
            let event = order.wants_event.then(|| Event::new_command(command(), None));
            event.iter().for_each(Event::start);
            work.run(0..plan.parts)?;
            work.finish()?;
            event.iter().for_each(|event| event.end(Ok(()), Vec::new()));
            drop(backlog);
            return Ok(event);
        }
        let event = Event::new_command(command(), Some(Box::new(work)));
        backlog.append(&event, follows_all, in_order || order.kind == CL_COMMAND_BARRIER);
        drop(backlog);
        Ok(Some(self.schedule(event, order)))
    }

    /// Makes a command that is the child of another. It is outside the order of the queue.
    pub(crate) fn hold(
        self: &Arc<Self>,
        kind: cl_command_type,
        wait_list: &[Arc<Event>],
        work: impl Work + 'static,
    ) -> Child {
        let command = Command { queue: self.clone(), kind, serial: 0, follows_all: false };
        let event = Event::new_command(command, Some(Box::new(work)));
        wait_list.iter().for_each(|earlier| event.follow(earlier, Edge::WaitList));
        Child(event)
    }

    fn schedule(&self, event: Arc<Event>, order: &Order<'_>) -> Arc<Event> {
        for earlier in order.wait_list {
            event.follow(earlier, Edge::WaitList);
        }
        // Seated first, so that no worker is woken for what this thread is about to do.
        let seat = order.blocking.then(|| self.seat_waiter()).flatten();
        event.clone().unblock();
        if order.blocking {
            event.wait(seat);
        }
        event
    }

    /// Whether the application's threads may do this queue's work. A sub-device keeps to its CPUs.
    fn admits_callers(&self) -> bool {
        self.device.parent().is_none()
    }

    pub(super) fn seat_waiter(&self) -> Option<Waiter<'_>> {
        self.admits_callers().then(|| self.device.pool().seat_waiter()).flatten()
    }
}

impl QueueSpec {
    fn check(&self) -> Result<()> {
        let has = |flag| self.flags & flag != 0;
        let unknown =
            self.flags & !(Queue::HOST_FLAGS | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT);
        ensure!(unknown == 0, CL_INVALID_VALUE, "{unknown:#x} is not a queue flag");
        if !has(CL_QUEUE_ON_DEVICE) {
            ensure!(
                !has(CL_QUEUE_ON_DEVICE_DEFAULT) && self.size.is_none(),
                CL_INVALID_VALUE,
                "CL_QUEUE_ON_DEVICE_DEFAULT and CL_QUEUE_SIZE need CL_QUEUE_ON_DEVICE"
            );
            return Ok(());
        }
        ensure!(
            has(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
            CL_INVALID_VALUE,
            "a queue on the device must be out of order"
        );
        let supported = features::has(features::DEVICE_ENQUEUE);
        ensure!(supported, CL_INVALID_QUEUE_PROPERTIES, "the device has no queues of its own");
        let (size, limit) = (self.size.unwrap_or(0), limits::DEVICE_QUEUE_SIZE);
        ensure!(
            size <= limit.into(),
            CL_INVALID_VALUE,
            "a queue has at most {limit} bytes, not {size}"
        );
        Ok(())
    }
}
