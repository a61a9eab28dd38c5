//! Binary semaphores (`cl_khr_semaphore`).
//!
//! A wait that comes too early occupies no thread: it leaves a child that is blocked on a user
//! event, which the next signal completes.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use gantry_cl_headers::*;
use parking_lot::Mutex;

use crate::object::Header;
use crate::schedule::{Child, Executor, Nothing, Plan, Work};
use crate::{Context, Device, Event, Queue, Result, ensure};

const ONE_STEP: Plan = Plan::new(1, 1, Executor::WorkerOrWaiter);

pub struct Semaphore {
    pub header: Header,
    context: Arc<Context>,
    device: Arc<Device>,
    properties: Vec<cl_semaphore_properties_khr>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    is_signalled: bool,
    waits: VecDeque<Arc<Event>>,
}

impl Semaphore {
    /// `device` may be left out if the context has only one. `properties` is only kept for queries.
    pub fn new(
        context: &Arc<Context>,
        device: Option<&Arc<Device>>,
        properties: Vec<cl_semaphore_properties_khr>,
    ) -> Result<Arc<Self>> {
        let is_clear = device.is_some() || context.devices().len() == 1;
        ensure!(is_clear, CL_INVALID_PROPERTY, "name one of the context's devices");
        let device = device.unwrap_or(&context.devices()[0]).clone();
        context.check_device(&device)?;
        let (header, state) = (Header::default(), Mutex::default());
        Ok(Arc::new(Self { header, context: context.clone(), device, properties, state }))
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    pub fn device(&self) -> &Arc<Device> {
        &self.device
    }

    pub fn properties(&self) -> &[cl_semaphore_properties_khr] {
        &self.properties
    }

    pub fn is_signalled(&self) -> bool {
        self.state.lock().is_signalled
    }

    pub fn check_queue(&self, queue: &Queue) -> Result<()> {
        let same = Arc::ptr_eq(queue.device(), &self.device);
        ensure!(same, CL_INVALID_COMMAND_QUEUE, "the semaphore is for another device");
        queue.context().check_same(&self.context, "the semaphore")
    }

    fn signal(&self) -> Result<()> {
        let mut state = self.state.lock();
        let wait = state.waits.pop_front();
        state.is_signalled = wait.is_none();
        drop(state);
        wait.map_or(Ok(()), |wait| wait.set_user_status(CL_COMPLETE))
    }

    /// Takes the signal, or gives an event that the next one will complete.
    fn take_signal(&self) -> Option<Arc<Event>> {
        let mut state = self.state.lock();
        if std::mem::take(&mut state.is_signalled) {
            return None;
        }
        let wait = Event::new_user(&self.context);
        state.waits.push_back(wait.clone());
        Some(wait)
    }
}

pub struct Signal(pub Vec<Arc<Semaphore>>);

impl Work for Signal {
    fn plan(&self) -> Plan {
        ONE_STEP
    }

    fn run(&self, _: Range<u64>) -> Result<()> {
        self.0.iter().try_for_each(|semaphore| semaphore.signal())
    }
}

pub struct Wait {
    pub queue: Arc<Queue>,
    pub semaphores: Vec<Arc<Semaphore>>,
}

impl Work for Wait {
    fn plan(&self) -> Plan {
        ONE_STEP
    }

    fn run(&self, _: Range<u64>) -> Result<()> {
        Ok(())
    }

    fn children(&mut self) -> Vec<Child> {
        let missing: Vec<_> = self.semaphores.iter().filter_map(|s| s.take_signal()).collect();
        vec![self.queue.hold(CL_COMMAND_MARKER, &missing, Nothing)]
    }
}
