//! The queues that a context's kernels may enqueue to.

use std::sync::{Arc, Weak};

use gantry_cl_headers::*;
use parking_lot::Mutex;

use super::Queue;
use crate::{Device, Result, ensure};

/// Weak, because each queue holds the context that holds this.
#[derive(Default)]
pub struct DeviceQueues(Mutex<Vec<Entry>>);

struct Entry {
    queue: Weak<Queue>,
    is_default: bool,
}

impl DeviceQueues {
    /// The queues on `device`, each with whether it is the default.
    pub fn on(&self, device: &Arc<Device>) -> Vec<(Arc<Queue>, bool)> {
        live(&self.0.lock(), device).collect()
    }

    pub fn default_on(&self, device: &Arc<Device>) -> Option<Arc<Queue>> {
        self.on(device).into_iter().find_map(|(queue, is_default)| is_default.then_some(queue))
    }

    pub fn set_default(&self, device: &Arc<Device>, queue: &Arc<Queue>) -> Result<()> {
        let mut entries = self.0.lock();
        let known = live(&entries, device).any(|(known, _)| Arc::ptr_eq(&known, queue));
        ensure!(known, CL_INVALID_COMMAND_QUEUE, "the queue is not one on this device");
        for entry in entries.iter_mut() {
            if let Some(other) = entry.queue.upgrade().filter(|q| Arc::ptr_eq(q.device(), device)) {
                entry.is_default = Arc::ptr_eq(&other, queue);
            }
        }
        Ok(())
    }

    /// Gives `queue` back, unless it asks to be the default and there is one: then gives that.
    pub(super) fn add(&self, queue: Arc<Queue>) -> Arc<Queue> {
        let is_default = queue.flags() & CL_QUEUE_ON_DEVICE_DEFAULT != 0;
        let mut entries = self.0.lock();
        entries.retain(|entry| entry.queue.strong_count() > 0);
        if let Some((existing, _)) =
            live(&entries, queue.device()).find(|other| is_default && other.1)
        {
            return existing;
        }
        entries.push(Entry { queue: Arc::downgrade(&queue), is_default });
        queue
    }
}

fn live(entries: &[Entry], device: &Arc<Device>) -> impl Iterator<Item = (Arc<Queue>, bool)> {
    let all = entries.iter().filter_map(|entry| Some((entry.queue.upgrade()?, entry.is_default)));
    all.filter(move |(queue, _)| Arc::ptr_eq(queue.device(), device))
}
