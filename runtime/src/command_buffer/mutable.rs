//! Recorded launches, which `cl_khr_command_buffer_mutable_dispatch` lets the application change.

use std::mem;
use std::sync::{Arc, Weak};

use gantry_cl_headers::*;
use parking_lot::Mutex;

use super::{CommandBuffer, Step, sync_point};
use crate::launch::RangeRequest;
use crate::object::Header;
use crate::schedule::Nothing;
use crate::{Kernel, Result, ensure, error};

/// A recorded launch. It lives as long as its command buffer.
pub struct MutableCommand {
    pub header: Header,
    buffer: Weak<CommandBuffer>,
    index: usize,
    /// The application's kernel object, kept for queries.
    kernel: Arc<Kernel>,
    spec: DispatchSpec,
    dispatch: Mutex<Dispatch>,
}

/// What the application asks of a recorded launch.
pub struct DispatchSpec {
    pub fields: cl_mutable_dispatch_fields_khr,
    pub asserts: cl_mutable_dispatch_asserts_khr,
    /// The list that this was read from, kept for queries.
    pub properties: Vec<cl_command_properties_khr>,
}

/// All of a launch that can change.
pub struct Dispatch {
    /// A kernel object of the launch's own, which holds its arguments.
    pub kernel: Arc<Kernel>,
    pub range: RangeRequest,
}

pub(super) fn check_asserts(asserts: cl_mutable_dispatch_asserts_khr) -> Result<()> {
    let unknown = asserts & !CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR;
    ensure!(unknown == 0, CL_INVALID_VALUE, "{unknown:#x} is not an assertion");
    Ok(())
}

impl MutableCommand {
    pub const FIELDS: cl_mutable_dispatch_fields_khr = CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR
        | CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR
        | CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR
        | CL_MUTABLE_DISPATCH_ARGUMENTS_KHR
        | CL_MUTABLE_DISPATCH_EXEC_INFO_KHR;

    pub fn buffer(&self) -> Result<Arc<CommandBuffer>> {
        let gone =
            || error!(CL_INVALID_MUTABLE_COMMAND_KHR, "its command buffer has been released");
        self.buffer.upgrade().ok_or_else(gone)
    }

    pub fn kernel(&self) -> &Arc<Kernel> {
        &self.kernel
    }

    pub fn properties(&self) -> &[cl_command_properties_khr] {
        &self.spec.properties
    }

    pub fn range(&self) -> RangeRequest {
        self.dispatch.lock().range
    }

    /// Refuses a change to `fields` unless the launch was recorded to allow it.
    pub fn check_updatable(&self, fields: cl_mutable_dispatch_fields_khr) -> Result<()> {
        let fixed = fields & !self.spec.fields;
        ensure!(
            fixed == 0,
            CL_INVALID_OPERATION,
            "the fields {fixed:#x} were not recorded as updatable"
        );
        Ok(())
    }
}

impl Dispatch {
    fn duplicate(&self) -> Self {
        Self { kernel: self.kernel.duplicate(), range: self.range }
    }
}

impl CommandBuffer {
    fn is_mutable(&self) -> bool {
        self.spec.flags & CL_COMMAND_BUFFER_MUTABLE_KHR != 0
    }

    pub fn record_launch(
        self: &Arc<Self>,
        kernel: &Arc<Kernel>,
        range: RangeRequest,
        spec: DispatchSpec,
    ) -> Result<(cl_sync_point_khr, Arc<MutableCommand>)> {
        check_asserts(spec.asserts)?;
        let unknown = spec.fields & !MutableCommand::FIELDS;
        ensure!(unknown == 0, CL_INVALID_OPERATION, "the fields {unknown:#x} cannot be updated");
        ensure!(
            range.local.is_some() || spec.asserts | self.spec.asserts == 0,
            CL_INVALID_VALUE,
            "an assertion about the number of work-groups needs a local size"
        );
        ensure!(
            !kernel.info().enqueues_kernels,
            CL_INVALID_OPERATION,
            "a kernel that enqueues kernels cannot be recorded"
        );
        let dispatch = Dispatch { kernel: kernel.duplicate(), range };
        let step = self.prepare(&dispatch, &spec)?;
        let mut state = self.state.lock();
        let command = Arc::new(MutableCommand {
            header: Header::default(),
            buffer: Arc::downgrade(self),
            index: state.push(step)?,
            kernel: kernel.clone(),
            spec,
            dispatch: Mutex::new(dispatch),
        });
        state.mutable_commands.push(command.clone());
        Ok((sync_point(command.index), command))
    }

    fn prepare(&self, dispatch: &Dispatch, spec: &DispatchSpec) -> Result<Step> {
        let may_wait = self.is_mutable() && spec.fields & CL_MUTABLE_DISPATCH_ARGUMENTS_KHR != 0;
        match dispatch.kernel.launch(&self.queue, &dispatch.range) {
            Ok(Some(launch)) => Ok(Some(Arc::new(launch))),
            Ok(None) => Ok(Some(Arc::new(Nothing))),
            Err(error) if error.code == CL_INVALID_KERNEL_ARGS && may_wait => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub fn check_updatable(&self) -> Result<()> {
        ensure!(self.is_mutable(), CL_INVALID_OPERATION, "the command buffer is not mutable");
        let is_finalized = self.state.lock().is_finalized;
        ensure!(is_finalized, CL_INVALID_OPERATION, "the command buffer is not finalized");
        Ok(())
    }

    /// Has `edit` change each of `commands`, which it is given by position. Later replays see all
    /// of the changes or, if one is refused, none.
    pub fn update(
        self: &Arc<Self>,
        commands: &[Arc<MutableCommand>],
        edit: impl Fn(usize, &mut Dispatch) -> Result<()>,
    ) -> Result<()> {
        let mut drafts = rustc_hash::FxHashMap::default();
        for (position, command) in commands.iter().enumerate() {
            let is_own = Arc::ptr_eq(&command.buffer()?, self);
            ensure!(is_own, CL_INVALID_MUTABLE_COMMAND_KHR, "the command is another buffer's");
            let draft = || (command, command.dispatch.lock().duplicate());
            edit(position, &mut drafts.entry(command.index).or_insert_with(draft).1)?;
        }
        let prepare = |(command, draft): (&Arc<MutableCommand>, Dispatch)| {
            let step = self.prepare(&draft, &command.spec)?;
            ensure!(
                draft.range.is_uniform() == command.range().is_uniform(),
                CL_INVALID_OPERATION,
                "an update cannot change whether the work-groups are uniform"
            );
            Ok((command.clone(), draft, step))
        };
        let mut changes: Vec<_> = drafts.into_values().map(prepare).collect::<Result<_>>()?;
        // What is replaced goes into `changes`, to be dropped when no lock is held.
        let mut state = self.state.lock();
        for (command, draft, step) in &mut changes {
            state.incomplete += usize::from(step.is_none());
            mem::swap(&mut Arc::make_mut(&mut state.steps)[command.index], step);
            state.incomplete -= usize::from(step.is_none());
            mem::swap(&mut *command.dispatch.lock(), draft);
        }
        Ok(())
    }
}
