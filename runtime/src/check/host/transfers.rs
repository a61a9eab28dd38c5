//! The check `transfers`: the host changes the memory of a non-blocking transfer before it can know
//! that the transfer is complete. That it happens to be complete by then is no excuse.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Weak};

use super::clock::Clock;
use super::graph::Node;
use super::{Access, Bytes, Usage};
use crate::Memory;
use crate::settings::Check;

/// The oldest are forgotten past this many.
const MAX_LOANS: usize = 256;

#[derive(Default)]
pub struct Loans(VecDeque<Loan>);

/// Host memory that a transfer has been lent.
struct Loan {
    node: Arc<Node>,
    bytes: Bytes,
    is_destination: bool,
    /// `None` while the transfer writes to it.
    digest: Option<blake3::Hash>,
    /// The other end. Its destructor may tell the host that the transfer is over.
    object: Option<Weak<Memory>>,
}

fn digest(bytes: &Bytes) -> Option<blake3::Hash> {
    let mut hasher = blake3::Hasher::new();
    bytes.read(|_, piece| _ = hasher.update(piece)).then(|| hasher.finalize())
}

impl Loans {
    pub fn lend(&mut self, node: &Arc<Node>, host: &Access, object: Option<&Arc<Memory>>) {
        self.0.drain(..self.0.len().saturating_sub(MAX_LOANS));
        self.0.push_back(Loan {
            node: node.clone(),
            bytes: host.bytes.clone(),
            is_destination: host.usage == Usage::Write,
            digest: digest(&host.bytes),
            object: object.map(Arc::downgrade),
        });
    }

    /// `node` is about to write these bytes. Changes from then on need not be the host's.
    pub fn before_write(&mut self, node: &Arc<Node>, written: &Bytes) {
        self.0.retain_mut(|loan| {
            if loan.bytes.meet(written).is_none() {
                return true;
            }
            loan.verify();
            loan.digest = None;
            Arc::ptr_eq(&loan.node, node)
        });
    }

    pub fn after_write(&mut self, node: &Arc<Node>, written: &Bytes) {
        self.0.retain_mut(|loan| {
            let is_own = Arc::ptr_eq(&loan.node, node);
            if is_own && loan.digest.is_none() {
                loan.digest = digest(&loan.bytes);
            }
            is_own || loan.bytes.meet(written).is_none()
        });
    }

    /// The host learns that these commands are complete.
    pub fn observe(&mut self, complete: &Clock) {
        self.0.retain(|loan| {
            let is_over = complete.has(loan.node.stamp);
            is_over.then(|| loan.verify());
            !is_over
        });
    }
}

impl Loan {
    fn verify(&self) {
        let is_void = self.object.as_ref().is_some_and(|it| it.strong_count() == 0);
        if is_void || self.digest.is_none() || self.digest == digest(&self.bytes) {
            return;
        }
        let (call, verb) = (self.node.call, if self.is_destination { "writes" } else { "reads" });
        let (size, start): (usize, _) =
            (self.bytes.runs().iter().map(Range::len).sum(), self.bytes.first().unwrap_or(0));
        call.report(Check::Transfers, "host memory changed during a non-blocking transfer")
            .saying(&format!("{call} {verb} {size} bytes at {start:#x}"))
            .saying("they were changed or freed before the host had seen it complete")
            .saying("help: wait for its event first, or make the call blocking")
            .publish("");
    }
}
