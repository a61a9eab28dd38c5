//! Shared virtual memory, and the unified shared memory of `cl_intel_unified_shared_memory`.
//! Kernels can use any host address, so this only allocates and remembers.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use gantry_cl_headers::*;
use parking_lot::Mutex;

use super::pages::HUGE_PAGE;
use super::{Allocation, MemoryFlags, ledger};
use crate::device::{limits, profile};
use crate::report::leaks;
use crate::{Device, Result, ensure, error};

/// A context's allocations, by address.
pub struct SvmHeap {
    entries: Mutex<BTreeMap<usize, Entry>>,
    home: Arc<Device>,
}

type Entry = (Arc<Allocation>, Option<Unified>);

/// What an allocation of unified shared memory was asked to be. It only matters to queries.
#[derive(Clone)]
pub struct Unified {
    pub kind: cl_unified_shared_memory_type_intel,
    pub device: Option<Arc<Device>>,
    pub flags: cl_mem_alloc_flags_intel,
}

impl SvmHeap {
    const MAX_ALIGNMENT: usize = HUGE_PAGE;

    pub fn new(home: &Arc<Device>) -> Self {
        Self { entries: Mutex::default(), home: home.clone() }
    }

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
        let needed = match flags & !ACCESS {
            0 => CL_DEVICE_SVM_COARSE_GRAIN_BUFFER,
            FINE => CL_DEVICE_SVM_FINE_GRAIN_BUFFER,
            _ => CL_DEVICE_SVM_ATOMICS,
        };
        ensure!(
            profile().svm & needed != 0,
            CL_INVALID_OPERATION,
            "the device lacks this kind of SVM"
        );
        self.insert(size, alignment, None, flags & FINE != 0)
    }

    pub fn allocate_unified(
        &self,
        unified: Unified,
        size: usize,
        alignment: usize,
    ) -> Result<*mut u8> {
        const PLACEMENTS: [cl_mem_alloc_flags_intel; 3] = [
            0,
            CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL,
            CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL,
        ];
        let Unified { kind, flags, .. } = unified;
        let allowed = if kind == CL_MEM_TYPE_SHARED_INTEL { &PLACEMENTS[..] } else { &[0] };
        ensure!(
            allowed.contains(&(flags & !CL_MEM_ALLOC_WRITE_COMBINED_INTEL)),
            CL_INVALID_PROPERTY,
            "this kind of allocation cannot have the flags {flags:#x}"
        );
        self.insert(size, alignment, Some(unified), kind != CL_MEM_TYPE_DEVICE_INTEL)
    }

    /// The host may write to memory that `is_open` without any command.
    fn insert(
        &self,
        size: usize,
        alignment: usize,
        unified: Option<Unified>,
        is_open: bool,
    ) -> Result<*mut u8> {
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
        let allocation = Allocation::aligned(size, alignment, &self.home)?;
        let pointer = allocation.as_ptr();
        if is_open {
            ledger::mark_written(pointer, size);
        }
        leaks::note_held(pointer.addr(), "shared allocation");
        self.entries.lock().insert(pointer.addr(), (Arc::new(allocation), unified));
        Ok(pointer)
    }

    /// Does nothing for address zero. The memory stays until no command or buffer holds it.
    pub fn free(&self, address: usize) -> Result<()> {
        if address == 0 {
            return Ok(());
        }
        leaks::note_released(address);
        let allocation = self.entries.lock().remove(&address);
        allocation.map(drop).ok_or_else(|| {
            error!(CL_INVALID_VALUE, "{address:#x} is not an SVM allocation of this context")
        })
    }

    /// The allocation that `address` is in, for whatever must keep it alive.
    pub fn allocation_at(&self, address: usize) -> Option<Arc<Allocation>> {
        self.entry(address).map(|(allocation, _)| allocation)
    }

    /// The addresses of the allocation that `pointer` points into.
    pub fn find(&self, pointer: *const u8) -> Option<(Range<usize>, Option<Unified>)> {
        let (allocation, unified) = self.entry(pointer.addr())?;
        Some((allocation.addresses(), unified))
    }

    fn entry(&self, address: usize) -> Option<Entry> {
        let allocations = self.entries.lock();
        let (start, entry) = allocations.range(..=address).next_back()?;
        (address - start < entry.0.size()).then(|| entry.clone())
    }

    /// The bytes from `pointer` to the end of its allocation, if it points into one.
    pub fn bytes_from(&self, pointer: *const u8) -> Option<usize> {
        self.find(pointer).map(|(addresses, _)| addresses.end - pointer.addr())
    }
}
