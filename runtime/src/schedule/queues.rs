//! The queues of a context, and which of those on each device is the default for kernels.

use std::sync::{Arc, Weak};

use gantry_cl_headers::*;
use parking_lot::Mutex;

use super::Queue;
use crate::{Device, Result, ensure};

#[derive(Default)]
pub struct Queues(Mutex<Lists>);

/// Weak, because each queue holds the context that holds this.
#[derive(Default)]
struct Lists {
    all: Vec<Weak<Queue>>,
    /// At most one for each device.
    defaults: Vec<Weak<Queue>>,
}

impl Queues {
    /// Blocks until every command that the host has enqueued so far is settled.
    pub fn finish_all(&self) -> Result<()> {
        self.all().iter().filter(|queue| !queue.is_on_device()).try_for_each(Queue::drain)
    }

    /// The queues that kernels on `device` may enqueue to.
    pub(crate) fn on(&self, device: &Arc<Device>) -> Vec<Arc<Queue>> {
        self.all().into_iter().filter(|queue| is_on(queue, device)).collect()
    }

    pub fn default_on(&self, device: &Arc<Device>) -> Option<Arc<Queue>> {
        self.0.lock().default_on(device)
    }

    pub fn set_default(&self, device: &Arc<Device>, queue: &Arc<Queue>) -> Result<()> {
        let is_own = std::ptr::eq(&queue.context().queues, self) && is_on(queue, device);
        ensure!(is_own, CL_INVALID_COMMAND_QUEUE, "the queue is not one on this device");
        self.0.lock().set_default(queue);
        Ok(())
    }

    /// Gives `queue` back, unless it asks to be the default and there is one: then gives that.
    pub(super) fn add(&self, queue: Arc<Queue>) -> Arc<Queue> {
        let mut lists = self.0.lock();
        if queue.flags() & CL_QUEUE_ON_DEVICE_DEFAULT != 0 {
            match lists.default_on(queue.device()) {
                Some(existing) => return existing,
                None => lists.set_default(&queue),
            }
        }
        super::push_swept(&mut lists.all, &queue, |earlier| earlier.strong_count() > 0);
        queue
    }

    pub fn all(&self) -> Vec<Arc<Queue>> {
        self.0.lock().all.iter().filter_map(Weak::upgrade).collect()
    }
}

impl Lists {
    fn default_on(&self, device: &Arc<Device>) -> Option<Arc<Queue>> {
        self.defaults.iter().filter_map(Weak::upgrade).find(|queue| is_on(queue, device))
    }

    fn set_default(&mut self, queue: &Arc<Queue>) {
        self.defaults
            .retain(|other| other.upgrade().is_some_and(|other| !is_on(&other, queue.device())));
        self.defaults.push(Arc::downgrade(queue));
    }
}

fn is_on(queue: &Queue, device: &Arc<Device>) -> bool {
    queue.is_on_device() && Arc::ptr_eq(queue.device(), device)
}
