//! One kernel of one executable.

use std::sync::Arc;

use gantry_codegen::{Code, Kernel, KernelInfo, Specialization};

use crate::Result;
use crate::program::Executable;
use crate::tiering::{Compiler, Variants};

/// Keeps the kernel's code and its program's variables alive, but does not hold off a rebuild.
#[derive(Clone)]
pub(super) struct Binding {
    executable: Arc<Executable>,
    index: usize,
}

impl Binding {
    pub fn find(executable: &Arc<Executable>, name: &str) -> Option<Self> {
        Some(Self { index: executable.kernel_index(name)?, executable: executable.clone() })
    }

    pub fn executable(&self) -> &Arc<Executable> {
        &self.executable
    }

    pub fn info(&self) -> &KernelInfo {
        &self.executable.kernels()[self.index]
    }

    pub fn variants(&self) -> &Variants {
        self.executable.variants(self.index)
    }
}

impl Compiler for Binding {
    fn read(&self) -> Result<Kernel> {
        self.executable.read_kernel(self.index)
    }

    fn compile(&self, kernel: &Kernel, specialization: &Specialization) -> Result<Code> {
        self.executable.compile(self.index, kernel, specialization)
    }
}
