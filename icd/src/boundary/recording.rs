//! The arguments that all `clCommand*KHR` calls share.

use gantry_cl_headers::*;
use gantry_runtime::schedule::Work;
use gantry_runtime::{CommandBuffer, Error, Result, ensure};

use super::{Borrowed, Object, Operands, Out, Properties, read_list};

/// A command buffer and a place for a sync point: all of a recorded command but its work.
pub struct Recording {
    pub buffer: Borrowed<CommandBuffer>,
    pub sync_point: Out<cl_sync_point_khr>,
}

impl Recording {
    /// # Safety
    /// The arguments follow the API's contract, and the result does not outlive the call.
    pub unsafe fn new(
        buffer: cl_command_buffer_khr,
        queue: cl_command_queue,
        num_sync_points: cl_uint,
        wait_list: *const cl_sync_point_khr,
        sync_point: *mut cl_sync_point_khr,
    ) -> Result<Self> {
        // SAFETY: passed on from the caller.
        unsafe {
            let buffer = CommandBuffer::from_handle(buffer)?;
            ensure!(
                queue.is_null(),
                CL_INVALID_COMMAND_QUEUE,
                "a command buffer has one queue, so name none"
            );
            let wait_list = read_list(num_sync_points, wait_list, "the list of sync points")
                .map_err(|error| Error { code: CL_INVALID_SYNC_POINT_WAIT_LIST_KHR, ..error })?;
            buffer.check_record(wait_list)?;
            Ok(Self { buffer, sync_point: Out::new(sync_point) })
        }
    }

    /// Records the work that `make` gives, for a command that has no properties and cannot change.
    ///
    /// # Safety
    /// `properties` follows the API's contract.
    pub unsafe fn record<W: Work + 'static>(
        self,
        properties: *const cl_command_properties_khr,
        mutable_handle: *mut cl_mutable_command_khr,
        make: impl FnOnce(&Operands<'_>) -> Result<W>,
    ) -> Result<()> {
        // SAFETY: passed on from the caller.
        unsafe { Properties::read(properties, &[], CL_INVALID_VALUE) }?;
        ensure!(mutable_handle.is_null(), CL_INVALID_VALUE, "only a launch has a mutable handle");
        self.sync_point.set(self.buffer.record(Operands::bind(self.buffer.context(), make)?)?);
        Ok(())
    }
}
