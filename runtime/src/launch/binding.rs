//! One kernel of one executable.

use std::hash::Hash;
use std::sync::Arc;

use gantry_abi::{KernelInfo, NdRange};
use gantry_codegen::{Kernel, Specialization};

use super::RangeRequest;
use crate::device::profile;
use crate::jit::{Code, Compiler, Executable, Variants};
use crate::{Device, Result};

/// Keeps the kernel's code and its program's variables alive, but does not hold off a rebuild.
#[derive(Clone)]
pub(crate) struct Binding {
    executable: Arc<Executable>,
    index: usize,
}

impl Binding {
    pub fn find(executable: &Arc<Executable>, name: &str) -> Option<Self> {
        Some(Self { index: executable.kernel_index(name)?, executable: executable.clone() })
    }

    /// The kernel that runs one of the same program's blocks.
    pub fn block(&self, index: usize) -> Option<Self> {
        self.executable
            .linked()
            .kernel(index)
            .map(|_| Self { index, executable: self.executable.clone() })
    }

    pub fn executable(&self) -> &Arc<Executable> {
        &self.executable
    }

    pub fn info(&self) -> &KernelInfo {
        self.executable.linked().kernel(self.index).expect("the index was looked up")
    }

    /// The index space for a launch on `device`; `None` if it is empty.
    pub fn resolve(&self, device: &Device, request: &RangeRequest) -> Result<Option<NdRange>> {
        let uniform = !profile().has_non_uniform_groups || self.executable.needs_uniform_groups();
        // Finding out the compute units costs more than a tiny launch does.
        let threads = if request.global == [1; 3] { 1 } else { device.compute_units() };
        let range = request.resolve(self.info(), uniform, |global| {
            Ok(self.kernel()?.suggest_local_size(global, threads))
        })?;
        Ok(range.map(|range| NdRange { threads: threads as u64, ..range }))
    }
}

impl Compiler for Binding {
    fn variants(&self) -> &Variants {
        self.executable.variants(self.index)
    }

    fn identity(&self) -> impl Hash + Send + use<> {
        self.executable.identity(self.index)
    }

    fn read(&self) -> Result<Kernel> {
        self.executable.read_kernel(self.index)
    }

    fn compile(&self, specialization: &Specialization, is_awaited: bool) -> Result<Code> {
        self.executable.compile(self.index, self.kernel()?, specialization, is_awaited)
    }
}
