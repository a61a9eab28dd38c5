//! Command buffers (`cl_khr_command_buffer`): commands that are checked and compiled once, and can
//! then be run any number of times.
//!
//! Commands run in the order of their recording. A sync point can only name an earlier command, so
//! that order satisfies them all.

mod mutable;
mod replay;

use std::sync::Arc;

use gantry_cl_headers::*;
use parking_lot::Mutex;

pub use self::mutable::{Dispatch, DispatchSpec, MutableCommand};
pub use self::replay::Replay;
use crate::object::Header;
use crate::schedule::Work;
use crate::{Context, Queue, Result, ensure};

pub struct CommandBuffer {
    pub header: Header,
    queue: Arc<Queue>,
    spec: CommandBufferSpec,
    state: Mutex<State>,
}

/// What the application asks of a new command buffer.
pub struct CommandBufferSpec {
    pub flags: cl_command_buffer_flags_khr,
    pub asserts: cl_mutable_dispatch_asserts_khr,
    /// The list that this was read from, kept for queries.
    pub properties: Vec<cl_command_buffer_properties_khr>,
}

/// `None` for a launch that still lacks an argument.
type Step = Option<Arc<dyn Work>>;

#[derive(Default)]
struct State {
    /// Replays share this, so an update copies it if one is in flight.
    steps: Arc<Vec<Step>>,
    /// How many steps are `None`.
    incomplete: usize,
    is_finalized: bool,
    mutable_commands: Vec<Arc<MutableCommand>>,
}

impl State {
    /// Gives the step's index.
    fn push(&mut self, step: Step) -> Result<usize> {
        self.check_recording()?;
        self.incomplete += usize::from(step.is_none());
        Arc::make_mut(&mut self.steps).push(step);
        Ok(self.steps.len() - 1)
    }

    fn check_recording(&self) -> Result<()> {
        ensure!(!self.is_finalized, CL_INVALID_OPERATION, "the command buffer has been finalized");
        Ok(())
    }
}

impl CommandBuffer {
    pub fn new(queue: &Arc<Queue>, spec: CommandBufferSpec) -> Result<Arc<Self>> {
        queue.check_on_host()?;
        let unknown =
            spec.flags & !(CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR | CL_COMMAND_BUFFER_MUTABLE_KHR);
        ensure!(unknown == 0, CL_INVALID_VALUE, "{unknown:#x} is not a flag of a command buffer");
        mutable::check_asserts(spec.asserts)?;
        Ok(Arc::new(Self {
            header: Header::default(),
            queue: queue.clone(),
            spec,
            state: Mutex::default(),
        }))
    }

    pub fn queue(&self) -> &Arc<Queue> {
        &self.queue
    }

    pub fn context(&self) -> &Arc<Context> {
        self.queue.context()
    }

    pub fn properties(&self) -> &[cl_command_buffer_properties_khr] {
        &self.spec.properties
    }

    pub fn state(&self) -> cl_command_buffer_state_khr {
        match *self.state.lock() {
            State { is_finalized: false, .. } => CL_COMMAND_BUFFER_STATE_RECORDING_KHR,
            State { incomplete: 0, .. } => CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR,
            _ => CL_COMMAND_BUFFER_STATE_FINALIZED_KHR,
        }
    }

    /// Checks that a command which follows `sync_points` can be recorded.
    pub fn check_record(&self, sync_points: &[cl_sync_point_khr]) -> Result<()> {
        let state = self.state.lock();
        state.check_recording()?;
        for &point in sync_points {
            let known = (1..=state.steps.len()).contains(&(point as usize));
            ensure!(known, CL_INVALID_SYNC_POINT_WAIT_LIST_KHR, "there is no sync point {point}");
        }
        Ok(())
    }

    pub fn record(&self, work: impl Work + 'static) -> Result<cl_sync_point_khr> {
        self.state.lock().push(Some(Arc::new(work))).map(sync_point)
    }

    pub fn finalize(&self) -> Result<()> {
        let mut state = self.state.lock();
        state.check_recording()?;
        state.is_finalized = true;
        Ok(())
    }

    /// The work of running the commands, as they are now, on `queue`.
    pub fn replay(&self, queue: &Arc<Queue>) -> Result<Replay> {
        self.context().check_same(queue.context(), "the queue")?;
        let same = Arc::ptr_eq(queue.device(), self.queue.device());
        ensure!(same, CL_INVALID_DEVICE, "the commands were recorded for another device");
        let state = self.state.lock();
        ensure!(state.is_finalized, CL_INVALID_OPERATION, "the command buffer is not finalized");
        let lacking = state.incomplete;
        ensure!(lacking == 0, CL_INVALID_OPERATION, "{lacking} of the launches lack an argument");
        Ok(Replay::new(queue.clone(), state.steps.clone(), 0))
    }
}

/// Sync points start at one, so that a variable which was never set names none.
fn sync_point(index: usize) -> cl_sync_point_khr {
    index as cl_sync_point_khr + 1
}
