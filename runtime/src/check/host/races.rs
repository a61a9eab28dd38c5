//! The check `order`: two commands touch the same byte, one writes it, and neither follows the other.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use super::account::{accuse, note, target};
use super::clock::Clock;
use super::graph::{Node, Tick};
use super::{Access, Bytes, Origin, Usage};
use crate::check::narrator::place_of;
use crate::settings::Check;
use crate::storage::ledger;

/// The oldest accesses are forgotten past either of these.
const MAX_ACCESSES: usize = 1024;
const MAX_RUNS: usize = 1 << 23;

/// The accesses of finished commands that a command to come may still race with.
#[derive(Default)]
pub struct Races {
    past: VecDeque<Past>,
}

struct Past {
    node: Arc<Node>,
    usage: Usage,
    bytes: Bytes,
    origin: Option<Origin>,
    /// Tells its memory from what takes the same addresses later.
    owner: Owner,
    /// When the host learnt that the command was complete.
    seen: Option<Tick>,
}

type Owner = Weak<dyn Send + Sync>;

fn owner_of(access: &Access) -> Option<Owner> {
    Some(match access.root() {
        Some(root) => Arc::downgrade(root) as Owner,
        None => Arc::downgrade(&ledger::find(access.bytes.first()?)?) as Owner,
    })
}

impl Races {
    /// `node` has finished. It follows all that the host had seen by `horizon`.
    pub fn add(&mut self, node: &Arc<Node>, horizon: Tick, access: &Access) {
        let Some(owner) = owner_of(access) else { return };
        let Access { usage, bytes, origin, .. } = access;
        self.past.retain(|past| {
            if !past.owner.ptr_eq(&owner) {
                return past.owner.strong_count() > 0;
            }
            let is_ordered = node.clock.has(past.node.stamp)
                || past.node.clock.has(node.stamp)
                || past.seen.is_some_and(|seen| seen <= horizon);
            let conflicts = past.usage != *usage || *usage == Usage::Write;
            if let Some(address) =
                (!is_ordered && conflicts).then(|| past.bytes.meet(bytes)).flatten()
            {
                past.report(node, access, address);
            }
            // What would race with the earlier one will race with this one.
            !(is_ordered && past.usage == *usage && past.bytes.runs() == bytes.runs())
        });
        let (node, bytes, origin) = (node.clone(), bytes.clone(), origin.clone());
        self.past.push_back(Past { node, usage: *usage, bytes, origin, owner, seen: None });
        let mut runs: usize = self.past.iter().map(|past| past.bytes.runs().len()).sum();
        while self.past.len() > MAX_ACCESSES || runs > MAX_RUNS {
            runs -= self.past.pop_front().map_or(0, |past| past.bytes.runs().len());
        }
    }

    /// The host learns `now` that these commands are complete. No unfinished command was enqueued
    /// before `oldest`.
    pub fn observe(&mut self, complete: &Clock, now: Tick, oldest: Tick) {
        self.past.retain_mut(|past| {
            past.seen = past.seen.or(complete.has(past.node.stamp).then_some(now));
            past.seen.is_none_or(|seen| seen > oldest)
        });
    }
}

impl Past {
    fn report(&self, node: &Node, access: &Access, address: usize) {
        let title = format!("race with another command on {}", target(access));
        let report = accuse(Check::Order, title, node, access, address);
        let place = self.origin.as_ref().and_then(|it| place_of(&it.inventory, it.site));
        let deed = format!("{} it too, and nothing orders the two", self.usage.verb());
        note(report, place, &self.node, &deed)
            .saying("help: give one the other's event to wait for, or use one in-order queue")
            .publish(&format!("{} {:?}", self.node.call.name, self.node.kernel));
    }
}
