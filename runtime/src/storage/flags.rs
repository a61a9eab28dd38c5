//! The flags of memory objects, and the rules for combining and inheriting them.

use gantry_cl_headers::*;

use crate::report::call::lenient;
use crate::{Result, ensure};

const KERNEL_ACCESS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
const HOST_ACCESS: cl_mem_flags =
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
const STORAGE: cl_mem_flags = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

/// A valid combination of `cl_mem_flags`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryFlags(cl_mem_flags);

impl MemoryFlags {
    pub fn new(bits: cl_mem_flags) -> Result<Self> {
        let unknown = bits & !(KERNEL_ACCESS | HOST_ACCESS | STORAGE | CL_MEM_IMMUTABLE_EXT);
        ensure!(unknown == 0, CL_INVALID_VALUE, "{unknown:#x} is not a memory flag");
        for (group, who) in [(KERNEL_ACCESS, "kernels"), (HOST_ACCESS, "the host")] {
            let one = (bits & group).count_ones() <= 1;
            ensure!(one, CL_INVALID_VALUE, "the flags give {who} more than one kind of access");
        }
        ensure!(
            bits & CL_MEM_USE_HOST_PTR == 0 || bits & STORAGE == CL_MEM_USE_HOST_PTR,
            CL_INVALID_VALUE,
            "CL_MEM_USE_HOST_PTR excludes CL_MEM_ALLOC_HOST_PTR and CL_MEM_COPY_HOST_PTR"
        );
        const WRITING: cl_mem_flags =
            CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_HOST_WRITE_ONLY;
        let contradicts = bits & CL_MEM_IMMUTABLE_EXT != 0 && bits & WRITING != 0;
        ensure!(!contradicts, CL_INVALID_VALUE, "the flags let an immutable object be written");
        Ok(Self(bits))
    }

    /// The flags of a sub-buffer or image that asks for `bits` and shares this object's storage.
    pub fn inherit(self, bits: cl_mem_flags) -> Result<Self> {
        Self::new(bits)?;
        ensure!(
            bits & STORAGE == 0,
            CL_INVALID_VALUE,
            "an object that shares another's storage takes no CL_MEM_*_HOST_PTR flag"
        );
        let inherited = [KERNEL_ACCESS, HOST_ACCESS, STORAGE, CL_MEM_IMMUTABLE_EXT]
            .into_iter()
            .filter(|g| bits & g == 0);
        let child = Self::new(inherited.fold(bits, |bits, group| bits | self.0 & group))?;
        let rights = [Self::kernel_reads, Self::kernel_writes, Self::host_reads, Self::host_writes];
        ensure!(
            rights.iter().all(|right| right(self) || !right(child)),
            CL_INVALID_VALUE,
            "flags {bits:#x} ask for access that the parent's flags {:#x} deny",
            self.0
        );
        Ok(child)
    }

    /// Checks that a host pointer is given exactly if the flags call for one.
    pub fn check_host_pointer(self, given: bool) -> Result<()> {
        const FLAGS: &str = "CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR";
        let wanted = self.has(CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR);
        let is_blank = !wanted && self.has(CL_MEM_IMMUTABLE_EXT);
        ensure!(!is_blank, CL_INVALID_VALUE, "an immutable object needs {FLAGS}");
        ensure!(given || !wanted, CL_INVALID_HOST_PTR, "{FLAGS} needs a host pointer");
        ensure!(wanted || !given, CL_INVALID_HOST_PTR, "a host pointer needs {FLAGS}");
        Ok(())
    }

    pub fn bits(self) -> cl_mem_flags {
        self.0
    }

    /// Whether any of `bits` is set.
    pub fn has(self, bits: cl_mem_flags) -> bool {
        self.0 & bits != 0
    }

    pub fn kernel_reads(self) -> bool {
        !self.has(CL_MEM_WRITE_ONLY)
    }

    pub fn kernel_writes(self) -> bool {
        !self.has(CL_MEM_READ_ONLY | CL_MEM_IMMUTABLE_EXT)
    }

    fn host_reads(self) -> bool {
        !self.has(CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)
    }

    fn host_writes(self) -> bool {
        !self.has(CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS | CL_MEM_IMMUTABLE_EXT)
    }

    pub fn check_host_read(self) -> Result<()> {
        ensure!(self.host_reads(), CL_INVALID_OPERATION, "the object's flags forbid host reads");
        Ok(())
    }

    pub fn check_host_write(self) -> Result<()> {
        ensure!(self.host_writes(), CL_INVALID_OPERATION, "the object's flags forbid host writes");
        Ok(())
    }

    /// For the destination of a copy or a fill, which the flags of access do not concern.
    pub fn check_mutable(self) -> Result<()> {
        ensure!(!self.has(CL_MEM_IMMUTABLE_EXT), CL_INVALID_OPERATION, "the object is immutable");
        Ok(())
    }

    /// A mapping is the memory itself, so any mix of map flags means the same.
    pub fn check_map(self, map: cl_map_flags) -> Result<()> {
        let is_plain = map & !(CL_MAP_READ | CL_MAP_WRITE) == 0;
        lenient(!is_plain && map != CL_MAP_WRITE_INVALIDATE_REGION, "invalid mix of map flags");
        if map & CL_MAP_READ != 0 {
            self.check_host_read()?;
        }
        if map & (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION) != 0 {
            self.check_host_write()?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_child_inherits_what_it_leaves_open_and_gains_nothing() {
        let bits = CL_MEM_READ_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_COPY_HOST_PTR;
        let parent = MemoryFlags::new(bits).unwrap();
        assert_eq!(parent.inherit(0), Ok(parent));
        assert_eq!(
            parent.inherit(CL_MEM_HOST_NO_ACCESS).unwrap().bits(),
            CL_MEM_READ_ONLY | CL_MEM_HOST_NO_ACCESS | CL_MEM_COPY_HOST_PTR
        );
        for wider in [CL_MEM_READ_WRITE, CL_MEM_HOST_WRITE_ONLY, CL_MEM_ALLOC_HOST_PTR] {
            assert_eq!(parent.inherit(wider).unwrap_err().code, CL_INVALID_VALUE);
        }
    }
}
