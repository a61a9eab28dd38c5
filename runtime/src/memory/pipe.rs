//! Pipes. The host only makes them; the built-in library does all reading and writing.
//!
//! A pipe's memory is a header and then its packets. The header starts with the packet size and
//! the capacity as two 32-bit numbers. The rest is the library's, and is zero in an empty pipe.

use std::sync::Arc;

use gantry_cl_headers::*;

use super::{Memory, MemoryKind, Storage};
use crate::device::{features, limits};
use crate::storage::{Allocation, MemoryFlags};
use crate::{Context, Result, bail, ensure};

const HEADER_SIZE: usize = 256;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Pipe {
    pub packet_size: u32,
    pub capacity: u32,
}

impl Memory {
    pub fn new_pipe(
        context: &Arc<Context>,
        flags: cl_mem_flags,
        properties: Vec<cl_mem_properties>,
        pipe: Pipe,
    ) -> Result<Arc<Self>> {
        const FLAGS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_HOST_NO_ACCESS;
        features::require(features::PIPES)?;
        ensure!(flags & !FLAGS == 0, CL_INVALID_VALUE, "a pipe cannot have the flags {flags:#x}");
        let flags = MemoryFlags::new(if flags == 0 { FLAGS } else { flags })?;
        let Pipe { packet_size, capacity } = pipe;
        ensure!(
            (1..=limits::PIPE_PACKET_SIZE).contains(&packet_size) && capacity > 0,
            CL_INVALID_PIPE_SIZE,
            "a pipe has one or more packets of 1 to {} bytes, not {capacity} of {packet_size}",
            limits::PIPE_PACKET_SIZE
        );
        let size = HEADER_SIZE + packet_size as usize * capacity as usize;
        let allocation = Allocation::new(size)?;
        // SAFETY: the allocation is new, aligned, and at least as large as the header.
        unsafe { allocation.as_ptr().cast::<Pipe>().write(pipe) };
        Ok(Self::new(
            context,
            MemoryKind::Pipe(pipe),
            flags,
            properties,
            size,
            Storage::Owned(allocation),
        ))
    }

    /// Refuses a pipe, whose bytes are the built-in library's alone.
    pub fn check_not_pipe(&self) -> Result<()> {
        ensure!(
            !matches!(self.kind, MemoryKind::Pipe(_)),
            CL_INVALID_MEM_OBJECT,
            "the memory object is a pipe"
        );
        Ok(())
    }

    pub fn pipe(&self) -> Result<Pipe> {
        match self.kind {
            MemoryKind::Pipe(pipe) => Ok(pipe),
            _ => bail!(CL_INVALID_MEM_OBJECT, "the memory object is not a pipe"),
        }
    }
}
