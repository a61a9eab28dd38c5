//! Half of the check `maps`: a command uses bytes that are mapped.

use std::sync::{Arc, Weak};

use super::account::{accuse, note, target};
use super::graph::Node;
use super::{Access, Bytes, Usage};
use crate::Memory;
use crate::memory::Unmapping;
use crate::settings::Check;

/// The mappings whose map command has run, and whose unmap command has not.
#[derive(Default)]
pub struct Maps(Vec<Map>);

struct Map {
    node: Arc<Node>,
    object: Weak<Memory>,
    root: Weak<Memory>,
    bytes: Bytes,
    is_for_writing: bool,
}

impl Maps {
    pub fn open(&mut self, node: &Arc<Node>, access: &Access, is_for_writing: bool) {
        let Some(object) = &access.object else { return };
        let [object, root] = [object, object.root()].map(Arc::downgrade);
        let (node, bytes) = (node.clone(), access.bytes.clone());
        self.0.push(Map { node, object, root, bytes, is_for_writing });
    }

    /// Gives the write to the object that a discrete device would now make.
    pub fn close(&mut self, Unmapping { object, address }: &Unmapping) -> Option<Access> {
        let is_it = |map: &Map| {
            map.object.as_ptr() == Arc::as_ptr(object) && map.bytes.first() == Some(*address)
        };
        let Map { bytes, is_for_writing, .. } = self.0.remove(self.0.iter().rposition(is_it)?);
        let object = Some(object.clone());
        is_for_writing.then_some(Access { usage: Usage::Write, bytes, object, origin: None })
    }

    /// Tells whether there was anything to report.
    pub fn judge(&self, node: &Node, access: &Access) -> bool {
        let Some(root) = access.root() else { return false };
        let forbids = |map: &&Map| {
            map.root.as_ptr() == Arc::as_ptr(root)
                && (map.is_for_writing || access.usage != Usage::Read)
        };
        let mut rivals = self.0.iter().filter(forbids);
        let Some((map, address)) = rivals.find_map(|it| Some((it, it.bytes.meet(&access.bytes)?)))
        else {
            return false;
        };
        let title = format!("use of {} while it is mapped", target(access));
        let purpose = if map.is_for_writing { "writing" } else { "reading" };
        let report = accuse(Check::Maps, title, node, access, address);
        note(report, None, &map.node, &format!("has mapped it for {purpose}"))
            .saying("help: unmap it first; a discrete device has a copy of its own")
            .publish("");
        true
    }
}
