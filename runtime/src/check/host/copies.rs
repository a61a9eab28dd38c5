//! The other half of the check `maps`: a command reads `CL_MEM_USE_HOST_PTR` memory that the host has
//! changed without a map. A copy of each such object stands for the one in a discrete device.

use std::sync::Arc;

use super::account::{accuse, target};
use super::attached::Attached;
use super::graph::Node;
use super::{Access, Bytes, Usage};
use crate::Memory;
use crate::settings::Check;

#[derive(Default)]
pub struct DeviceCopies(Attached<Memory, DeviceCopy>);

struct DeviceCopy {
    start: usize,
    bytes: Vec<u8>,
}

impl DeviceCopy {
    fn refresh(&mut self, which: &Bytes) {
        which.read(|at, now| self.bytes[at - self.start..][..now.len()].copy_from_slice(now));
    }
}

impl DeviceCopies {
    pub fn add(&mut self, object: &Arc<Memory>) {
        // Large entries are not left to the occasional sweep.
        if object.size() > 1 << 20 {
            self.0.retain(|_| true);
        }
        let copy = || DeviceCopy { start: object.addresses().start, bytes: vec![0; object.size()] };
        self.0.get_or_insert(object, copy).refresh(&Bytes::from_iter([object.addresses()]));
    }

    /// The bytes within `reach` that differ from the copy.
    pub fn changes(&mut self, reach: &Access) -> Option<Bytes> {
        let (copy, mut changes) = (self.0.get(reach.root()?)?, Bytes::default());
        reach.bytes.read(|at, now| {
            let old = &copy.bytes[at - copy.start..][..now.len()];
            if old != now {
                let differing = (0..now.len()).filter(|&index| old[index] != now[index]);
                differing.for_each(|index| changes.push(at + index..at + index + 1));
            }
        });
        changes.first().is_some().then_some(changes)
    }

    /// `changes` are those from before the command ran.
    pub fn judge(&mut self, node: &Node, access: &Access, changes: &[Bytes]) {
        let Some(copy) = access.root().and_then(|root| self.0.get(root)) else { return };
        let stale = changes.iter().filter(|_| access.usage != Usage::Write);
        let Some(address) = stale.filter_map(|it| it.meet(&access.bytes)).min() else { return };
        let title = format!("read of {} that the host changed without a map", target(access));
        accuse(Check::Maps, title, node, access, address)
            .saying("help: change CL_MEM_USE_HOST_PTR memory between a map and an unmap")
            .publish("");
        copy.refresh(&access.bytes);
    }

    pub fn note_written(&mut self, access: &Access) {
        if let Some(copy) = access.root().and_then(|root| self.0.get(root)) {
            copy.refresh(&access.bytes);
        }
    }

    /// Gives up on the objects that something unseen may write to.
    pub fn forget(&mut self, written: &Bytes) {
        let extent =
            |copy: &DeviceCopy| Bytes::from_iter(Some(copy.start..copy.start + copy.bytes.len()));
        self.0.retain(|copy| written.meet(&extent(copy)).is_none());
    }
}
