//! Running a command buffer.
//!
//! Steps that one thread would do anyway are run in a plain loop, with no event each. At a step
//! that is worth sharing, the replay ends and leaves two children: that step, and a replay of the
//! rest which follows it.

use std::ops::Range;
use std::slice;
use std::sync::{Arc, OnceLock};

use gantry_cl_headers::CL_COMMAND_COMMAND_BUFFER_KHR;

use super::Step;
use crate::check::host::{Access, Effects};
use crate::schedule::{Child, Executor, Plan, Work};
use crate::{Queue, Result};

pub struct Replay {
    queue: Arc<Queue>,
    steps: Arc<Vec<Step>>,
    first: usize,
    /// The step that the loop stopped at, and its index.
    shared: OnceLock<(Arc<dyn Work>, usize)>,
}

impl Replay {
    pub(super) fn new(queue: Arc<Queue>, steps: Arc<Vec<Step>>, first: usize) -> Self {
        Self { queue, steps, first, shared: OnceLock::new() }
    }
}

impl Work for Replay {
    fn plan(&self) -> Plan {
        Plan::new((self.first < self.steps.len()).into(), 1, Executor::WorkerOrWaiter)
    }

    fn run(&self, _: Range<u64>) -> Result<()> {
        for (index, step) in (self.first..).zip(self.steps[self.first..].iter().flatten()) {
            let plan = step.plan();
            if plan.threads() > 1 {
                _ = self.shared.set((step.clone(), index));
                break;
            }
            step.run(0..plan.parts)?;
            step.finish()?;
        }
        Ok(())
    }

    fn children(&mut self) -> Vec<Child> {
        let Some((step, index)) = self.shared.take() else { return Vec::new() };
        let step = self.queue.hold(CL_COMMAND_COMMAND_BUFFER_KHR, &[], Shared(step));
        let rest = Self::new(self.queue.clone(), self.steps.clone(), index + 1);
        let rest =
            self.queue.hold(CL_COMMAND_COMMAND_BUFFER_KHR, slice::from_ref(step.event()), rest);
        vec![rest, step]
    }
}

/// The checks of the host do not look inside.
impl Effects for Replay {
    fn reach(&self) -> Vec<Access> {
        vec![Access::anywhere()]
    }

    fn accesses(&self) -> Option<Vec<Access>> {
        None
    }
}

/// One run of a step. No step has children.
struct Shared(Arc<dyn Work>);

impl Work for Shared {
    fn plan(&self) -> Plan {
        self.0.plan()
    }

    fn run(&self, parts: Range<u64>) -> Result<()> {
        self.0.run(parts)
    }

    fn never_waits(&self) -> bool {
        self.0.never_waits()
    }

    fn finish(&self) -> Result<()> {
        self.0.finish()
    }
}
