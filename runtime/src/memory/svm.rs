//! Shared virtual memory. Kernels can use any host address, so this only allocates and remembers.

use std::collections::BTreeMap;

use gantry_cl_headers::*;
use parking_lot::Mutex;

use super::{Allocation, MemoryFlags};
use crate::device::limits;
use crate::{Result, ensure, error};

/// A context's SVM allocations, by address.
#[derive(Default)]
pub struct SvmHeap(Mutex<BTreeMap<usize, Allocation>>);

impl SvmHeap {
    const MAX_ALIGNMENT: usize = 4096;

    /// An `alignment` of zero means that of the largest type.
    pub fn allocate(
        &self,
        flags: cl_svm_mem_flags,
        size: usize,
        alignment: usize,
    ) -> Result<*mut u8> {
        const ACCESS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
        const FINE: cl_mem_flags = CL_MEM_SVM_FINE_GRAIN_BUFFER;
        MemoryFlags::new(flags & ACCESS)?;
        ensure!(
            [0, FINE, FINE | CL_MEM_SVM_ATOMICS].contains(&(flags & !ACCESS)),
            CL_INVALID_VALUE,
            "{flags:#x} is not a valid set of SVM flags"
        );
        let limit = limits::allocation_size();
        ensure!(
            (1..=limit).contains(&size),
            CL_INVALID_BUFFER_SIZE,
            "an allocation has 1 to {limit} bytes, not {size}"
        );
        ensure!(
            alignment == 0 || (alignment.is_power_of_two() && alignment <= Self::MAX_ALIGNMENT),
            CL_INVALID_VALUE,
            "an alignment is a power of two up to {}, not {alignment}",
            Self::MAX_ALIGNMENT
        );
        let allocation = Allocation::aligned(size, alignment)?;
        let pointer = allocation.as_ptr();
        self.0.lock().insert(pointer.addr(), allocation);
        Ok(pointer)
    }

    /// Does nothing for address zero.
    pub fn free(&self, address: usize) -> Result<()> {
        if address == 0 {
            return Ok(());
        }
        let allocation = self.0.lock().remove(&address);
        allocation.map(drop).ok_or_else(|| {
            error!(CL_INVALID_VALUE, "{address:#x} is not an SVM allocation of this context")
        })
    }

    /// The bytes from `pointer` to the end of its allocation, if it points into one.
    pub fn bytes_from(&self, pointer: *const u8) -> Option<usize> {
        let allocations = self.0.lock();
        let (start, allocation) = allocations.range(..=pointer.addr()).next_back()?;
        (start + allocation.size()).checked_sub(pointer.addr()).filter(|&bytes| bytes > 0)
    }
}
