//! Device-side enqueue: what a launch from the host shares with all that descend from it.
//!
//! Kernels know queues and events by numbers that are looked up here, so a wrong one is an error
//! and not a wild pointer. A child starts after its parent's work-items have ended, which every
//! enqueue flag allows.

use std::sync::Arc;

use gantry_cl_headers::*;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::arguments::Captured;
use crate::storage::Allocation;
use crate::{Context, Device, Event, Memory, Queue, Result, error};

pub(crate) struct Family {
    pub context: Arc<Context>,
    pub device: Arc<Device>,
    queues: Vec<Arc<Queue>>,
    /// Zero if there is none.
    pub default_queue: u64,
    events: Mutex<Events>,
    /// The first launch's arguments, which any descendant may point into.
    _objects: Vec<Arc<Memory>>,
    _shared: Vec<Arc<Allocation>>,
}

#[derive(Default)]
struct Events {
    /// Each with the number of references that kernels hold.
    live: FxHashMap<u64, (Arc<Event>, u64)>,
    made: u64,
}

/// The number by which kernels know a queue.
pub(crate) fn queue_number(queue: &Arc<Queue>) -> u64 {
    Arc::as_ptr(queue).addr() as u64
}

impl Family {
    pub fn new(host_queue: &Queue, arguments: &Captured) -> Arc<Self> {
        let (context, device) = (host_queue.context().clone(), host_queue.device().clone());
        let queues = context.queues.on(&device);
        let default_queue = context.queues.default_on(&device).as_ref().map_or(0, queue_number);
        Arc::new(Self {
            context,
            device,
            queues,
            default_queue,
            events: Mutex::default(),
            _objects: arguments.objects.to_vec(),
            _shared: arguments.shared.to_vec(),
        })
    }

    pub fn queue(&self, number: u64) -> Result<&Arc<Queue>> {
        let found = self.queues.iter().find(|q| queue_number(q) == number);
        found.ok_or_else(|| {
            error!(CL_INVALID_COMMAND_QUEUE, "{number:#x} is not a queue on the device")
        })
    }

    pub fn event(&self, number: u64) -> Result<Arc<Event>> {
        let found = self.events.lock().live.get(&number).map(|(event, _)| event.clone());
        found.ok_or_else(|| error!(CL_INVALID_EVENT_WAIT_LIST, "{number:#x} is not a live event"))
    }

    /// Gives kernels one reference to `event`, and its number.
    pub fn publish(&self, event: Arc<Event>) -> u64 {
        let Events { live, made } = &mut *self.events.lock();
        *made += 1;
        live.insert(*made, (event, 1));
        *made
    }

    pub fn new_user_event(&self) -> u64 {
        self.publish(Event::new_user(&self.context))
    }

    pub fn retain(&self, number: u64) {
        self.events.lock().live.entry(number).and_modify(|(_, references)| *references += 1);
    }

    pub fn release(&self, number: u64) {
        let mut events = self.events.lock();
        let Some((_, references)) = events.live.get_mut(&number) else { return };
        *references -= 1;
        let last = (*references == 0).then(|| events.live.remove(&number));
        // Dropping a user event can fail commands, so let go of the lock first.
        drop(events);
        drop(last);
    }
}
