//! The arguments that all `clEnqueue*` calls share.

use std::sync::Arc;

use gantry_cl_headers::*;
use gantry_runtime::check::host::{self, Effects};
use gantry_runtime::schedule::{Order, Work};
use gantry_runtime::{Error, Event, Queue, Result, ensure};
use smallvec::SmallVec;

use super::{Borrowed, Object, Operands, Out, read_list};

/// A queue, a wait list and a place for an event: all of a command but its work.
pub struct Submission {
    pub queue: Borrowed<Queue>,
    wait_list: SmallVec<[Arc<Event>; 4]>,
    event: Out<cl_event>,
    blocking: bool,
}

impl Submission {
    /// # Safety
    /// The arguments follow the API's contract, and the result does not outlive the call.
    #[inline]
    pub unsafe fn new(
        queue: cl_command_queue,
        num_events: cl_uint,
        wait_list: *const cl_event,
        event: *mut cl_event,
    ) -> Result<Self> {
        // SAFETY: passed on from the caller.
        unsafe {
            let queue = Queue::from_handle(queue)?;
            queue.check_on_host()?;
            let wait_list = read_list(num_events, wait_list, "the wait list")
                .and_then(|handles| Event::from_handles(handles))
                .map_err(|error| Error { code: CL_INVALID_EVENT_WAIT_LIST, ..error })?;
            for event in &wait_list {
                queue.context().check_same(event.context(), "an event in the wait list")?;
            }
            Ok(Self { queue, wait_list, event: Out::new(event), blocking: false })
        }
    }

    pub fn blocking(self, blocking: cl_bool) -> Self {
        Self { blocking: blocking != CL_FALSE, ..self }
    }

    /// For the commands that are refused, and not just skipped, after a failure in their wait list.
    pub fn check_none_failed(&self) -> Result<()> {
        let failed = self.wait_list.iter().any(|event| event.status() < 0);
        ensure!(
            !failed,
            CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
            "an event in the wait list has failed"
        );
        Ok(())
    }

    /// Enqueues work that names no memory, or that was made from a kernel's arguments.
    #[inline]
    pub fn enqueue(self, kind: cl_command_type, work: impl Work + Effects + 'static) -> Result<()> {
        self.enqueue_made(kind, |_| Ok(work))
    }

    /// Enqueues the work that `make` gives.
    #[inline]
    pub fn enqueue_made<W: Work + Effects + 'static>(
        self,
        kind: cl_command_type,
        make: impl FnOnce(&Operands<'_>) -> Result<W>,
    ) -> Result<()> {
        let work = Operands::bind(self.queue.context(), make)?;
        let wants_event = self.event.is_wanted();
        let order =
            Order { kind, wait_list: &self.wait_list, blocking: self.blocking, wants_event };
        let event = match host::is_on() {
            true => host::enqueue(&self.queue, &order, Box::new(work)),
            false => self.queue.enqueue(&order, work),
        };
        if let Some(event) = event?.filter(|_| wants_event) {
            self.event.set(event.into_handle());
        }
        Ok(())
    }
}

/// Defines `clEnqueue*` entry points from the arguments between the queue and the wait list:
///
/// ```text
/// name(arguments) as command type, the argument that says whether to block => |operands| work;
/// ```
macro_rules! commands {
    ($(
        $(#[$doc:meta])*
        $name:ident($($argument:ident: $type:ty),*) as $kind:ident $(, $blocking:ident)?
            => $make:expr;
    )*) => {$(
        $(#[$doc])*
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(
            queue: cl_command_queue,
            $($argument: $type,)*
            num_events: cl_uint,
            wait_list: *const cl_event,
            event: *mut cl_event,
        ) -> cl_int {
            // SAFETY: the API's contract.
            unsafe {
                $crate::boundary::entry(stringify!($name), queue, || {
                    $crate::boundary::Submission::new(queue, num_events, wait_list, event)?
                        $(.blocking($blocking))?
                        .enqueue_made($kind, $make)
                })
            }
        }
    )*};
}

pub(crate) use commands;
