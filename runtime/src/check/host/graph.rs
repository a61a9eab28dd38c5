//! The order that queues and events give to commands, whatever order they happen to run in.
//!
//! A command follows those in its clock. It also follows all that the host had seen complete when it
//! enqueued the command, or when it set a user event that the command waits for. Moments are
//! counted in *ticks*.

use std::sync::{Arc, OnceLock};

use gantry_cl_headers::*;

use super::attached::Attached;
use super::clock::{Clock, Stamp};
use crate::report::call::Call;
use crate::schedule::Order;
use crate::{Event, Queue};

pub type Tick = u64;

/// The tick up to which a command follows what the host has seen. It is settled when the command
/// starts. For a user event it is taken to be the tick at which the first of its followers does.
type Horizon = Arc<OnceLock<Tick>>;

pub struct Node {
    pub call: Call,
    pub kernel: Option<String>,
    pub stamp: Stamp,
    /// It has the command itself too.
    pub clock: Clock,
    pub enqueued: Tick,
    horizon: Horizon,
    /// Those of the commands just before it that were not settled yet.
    inherited: Vec<Horizon>,
}

impl Node {
    /// What the command follows, once it starts at `now`.
    pub fn horizon(&self, now: Tick) -> Tick {
        let inherited = self.inherited.iter().map(|horizon| *horizon.get_or_init(|| now));
        inherited.fold(self.enqueued, Tick::max)
    }

    pub fn pass_on(&self, horizon: Tick) {
        self.horizon.get_or_init(|| horizon);
    }
}

#[derive(Default)]
pub struct Graph {
    queues: Attached<Queue, Lane>,
    events: Attached<Event, (Option<Arc<Node>>, Horizon)>,
    queue_count: u64,
}

/// The commands of one queue.
#[derive(Default)]
struct Lane {
    id: u64,
    count: u64,
    /// All of them, and all that they follow.
    all: Clock,
    /// The one that all later ones follow, and the horizons of those since then.
    fence: Option<Arc<Node>>,
    loose: Vec<Horizon>,
}

impl Graph {
    pub fn add(
        &mut self,
        queue: &Arc<Queue>,
        order: &Order<'_>,
        (call, kernel): (Call, Option<String>),
        enqueued: Tick,
    ) -> Arc<Node> {
        let (mut clock, mut inherited) = (Clock::default(), Vec::new());
        for event in order.wait_list {
            let (node, horizon) = self.events.get_or_insert(event, Default::default);
            node.iter().for_each(|node| clock.join(&node.clock));
            inherited.push(horizon.clone());
        }
        self.queue_count += 1;
        let id = self.queue_count;
        let lane = self.queues.get_or_insert(queue, || Lane { id, ..Lane::default() });
        if let Some(fence) = &lane.fence {
            clock.join(&fence.clock);
            inherited.push(fence.horizon.clone());
        }
        if queue.follows_all(order) {
            clock.join(&lane.all);
            inherited.append(&mut lane.loose);
        }
        inherited.retain(|horizon| horizon.get().is_none());
        lane.count += 1;
        let (stamp, horizon) = (Stamp { queue: lane.id, serial: lane.count }, Horizon::default());
        clock.insert(stamp);
        lane.all.join(&clock);
        let node = Arc::new(Node { call, kernel, stamp, clock, enqueued, horizon, inherited });
        if queue.is_in_order() || order.kind == CL_COMMAND_BARRIER {
            lane.fence = Some(node.clone());
        } else {
            if lane.loose.len() == lane.loose.capacity() {
                lane.loose.retain(|horizon| horizon.get().is_none());
                lane.loose.reserve(lane.loose.len());
            }
            lane.loose.push(node.horizon.clone());
        }
        node
    }

    pub fn name(&mut self, node: &Arc<Node>, event: &Arc<Event>) {
        self.events.get_or_insert(event, || (Some(node.clone()), node.horizon.clone()));
    }

    /// The commands that are complete if `event` is.
    pub fn up_to(&mut self, event: &Arc<Event>) -> Option<Clock> {
        Some(self.events.get(event)?.0.as_ref()?.clock.clone())
    }

    pub fn all_of(&mut self, queue: &Arc<Queue>) -> Option<Clock> {
        Some(self.queues.get(queue)?.all.clone())
    }
}
