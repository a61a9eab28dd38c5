//! Reads SPIR-V: links modules, describes their kernels and translates them to IR.

mod info;

use std::sync::Arc;

pub use info::{AccessQualifier, ArgumentInfo, ArgumentKind, ImageShape, KernelInfo};

use crate::{Error, Result, Target};

fn no_reader() -> Error {
    Error::Unsupported("no reader".into())
}

/// A module from outside, checked for its form.
#[derive(Clone)]
pub struct Il {
    words: Vec<u32>,
}

impl Il {
    pub fn parse(_bytes: &[u8]) -> Result<Self> {
        Err(no_reader())
    }

    /// The size of the specialisation constant with this id, if there is one.
    pub fn constant_size(&self, _id: u32) -> Option<usize> {
        None
    }

    /// Writes a specialisation constant's value into the module.
    pub fn set_constant(&mut self, _id: u32, _value: &[u8]) -> Result<()> {
        Err(no_reader())
    }

    pub fn words(&self) -> &[u32] {
        &self.words
    }
}

/// The built-in library. It is meant for a `static`: nothing is read until a kernel needs it.
pub struct Library {}

impl Library {
    pub const fn new(_archive: &'static [u8]) -> Self {
        Self {}
    }
}

#[derive(Clone, Copy)]
pub struct LinkSettings {
    pub library: &'static Library,
    pub target: Target,
    /// Whether a separate multiply and add may be fused.
    pub fast_math: bool,
}

/// Linked SPIR-V modules and the storage of their program-scope variables.
pub struct Program {
    settings: LinkSettings,
    kernels: Vec<KernelInfo>,
}

impl Program {
    pub fn link(_modules: &[Arc<[u32]>], settings: LinkSettings) -> Result<Self> {
        Ok(Self { settings, kernels: Vec::new() })
    }

    /// The kernels that the host may launch.
    pub fn kernels(&self) -> &[KernelInfo] {
        &self.kernels
    }

    /// One of [`Self::kernels`] or, past them, a block that a kernel enqueues.
    pub fn kernel(&self, index: usize) -> Option<&KernelInfo> {
        self.kernels.get(index)
    }

    /// The program-scope variables, initialised. They live as long as the program.
    pub fn data(&self) -> *mut u8 {
        std::ptr::null_mut()
    }

    /// The size of the program-scope variables that are not constant.
    pub fn global_variable_bytes(&self) -> u64 {
        0
    }

    /// The library's tables. It is valid for a kernel once that has been translated.
    pub fn library_data(&self) -> *const u8 {
        std::ptr::null()
    }

    pub fn target(&self) -> Target {
        self.settings.target
    }

    /// Kernel `index` and all that it reaches.
    pub fn translate(&self, _index: usize) -> Result<gantry_ir::Module> {
        Err(no_reader())
    }
}
