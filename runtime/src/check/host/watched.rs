//! A command under the eyes of the tracker.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::graph::{Node, Tick};
use super::{Access, Bytes, Effects, Role, Usage, tracker};
use crate::report::call::Call;
use crate::schedule::{Child, Order, Plan, Work};
use crate::settings::{Check, settings};
use crate::{Event, Queue, Result};

pub trait Command: Work + Effects {}

impl<T: Work + Effects> Command for T {}

/// As [`Queue::enqueue`].
#[cold]
pub fn enqueue(
    queue: &Arc<Queue>,
    order: &Order<'_>,
    work: Box<dyn Command>,
) -> Result<Option<Arc<Event>>> {
    let call = Call::current().expect("the API enqueues, within a call");
    let reach = work.reach();
    let is_lent = |it: &&Access| {
        let is_shared = |start| queue.context().svm.allocation_at(start).is_some();
        it.object.is_none() && it.bytes.first().is_some_and(|start| !is_shared(start))
    };
    let lends = !order.blocking && matches!(work.role(), Role::Transfer);
    let lends = lends && settings().checks.has(Check::Transfers);
    let lent = Vec::from_iter(reach.iter().filter(|_| lends).filter(is_lent));
    let node = {
        let mut tracker = tracker();
        let now = tracker.tick();
        tracker.unfinished.insert(now);
        let node = tracker.graph.add(queue, order, (call, work.kernel().map(str::to_owned)), now);
        let object = reach.iter().find_map(|it| it.object.as_ref());
        lent.into_iter().for_each(|host| tracker.loans.lend(&node, host, object));
        node
    };
    let watched = Watched { work, node: node.clone(), reach, start: OnceLock::new() };
    let event = queue.enqueue(order, watched);
    let mut tracker = tracker();
    event.iter().flatten().for_each(|event| tracker.graph.name(&node, event));
    if order.blocking {
        tracker.observe(&node.clock);
    }
    event
}

struct Watched {
    work: Box<dyn Command>,
    node: Arc<Node>,
    reach: Vec<Access>,
    start: OnceLock<Start>,
}

/// What held when the command started.
struct Start {
    horizon: Tick,
    /// What the host had changed behind the back of objects that use its memory.
    changes: Vec<Bytes>,
}

impl Watched {
    fn may_write(&self) -> impl Iterator<Item = &Bytes> {
        self.reach.iter().filter(|it| it.usage != Usage::Read).map(|it| &it.bytes)
    }

    fn start(&self) -> &Start {
        self.start.get_or_init(|| {
            let (mut tracker, node) = (tracker(), &self.node);
            let horizon = node.horizon(tracker.now);
            match self.work.role() {
                // Its followers will have to assume that it waited for all that came before them.
                Role::Wait => {}
                _ => node.pass_on(horizon),
            }
            if let Role::Announcement = self.work.role() {
                tracker.observe(&node.clock);
            }
            self.may_write().for_each(|bytes| tracker.loans.before_write(node, bytes));
            let changes = self.reach.iter().filter_map(|it| tracker.copies.changes(it)).collect();
            Start { horizon, changes }
        })
    }

    fn judge(&self) {
        let (Start { horizon, changes }, node) = (self.start(), &self.node);
        let (checks, known) = (settings().checks, self.work.accesses());
        let is_known = known.is_some();
        let mut accesses = known.unwrap_or_default();
        let mut tracker = tracker();
        for bytes in self.may_write() {
            tracker.loans.after_write(node, bytes);
            if !is_known {
                tracker.copies.forget(bytes);
            }
        }
        if let Role::Unmap(unmapping) = self.work.role() {
            accesses.extend(tracker.maps.close(unmapping));
        } else if checks.has(Check::Maps) {
            for access in &accesses {
                if !tracker.maps.judge(node, access) {
                    tracker.copies.judge(node, access, changes);
                }
            }
        }
        for access in &accesses {
            if access.usage != Usage::Read {
                tracker.copies.note_written(access);
            }
            if let Role::Map { is_for_writing } = self.work.role() {
                tracker.maps.open(node, access, is_for_writing);
            }
            if checks.has(Check::Order) {
                tracker.races.add(node, *horizon, access);
            }
        }
    }
}

impl Work for Watched {
    /// It has a part even if the work has none, so as to be told when its turn has come.
    fn plan(&self) -> Plan {
        let plan = self.work.plan();
        Plan { parts: plan.parts.max(1), ..plan }
    }

    fn run(&self, parts: Range<u64>) -> Result<()> {
        self.start();
        if self.work.plan().parts == 0 { Ok(()) } else { self.work.run(parts) }
    }

    fn never_waits(&self) -> bool {
        self.work.never_waits()
    }

    fn finish(&self) -> Result<()> {
        self.work.finish().map(|()| self.judge())
    }

    fn children(&mut self) -> Vec<Child> {
        self.work.children()
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        tracker().unfinished.remove(&self.node.enqueued);
    }
}
