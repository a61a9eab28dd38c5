//! Compiled code in executable memory.

use std::ops::Deref;

use gantry_backend::debug::{self, Registration};
use gantry_codegen::{Compiled, Kernel};
use gantry_ir::Result;

use crate::os::CodePages;

/// The memory is freed with it.
pub struct Code {
    /// First, so that it is withdrawn before the code goes.
    registration: Option<Registration>,
    pages: CodePages,
    compiled: Compiled,
    /// In nanoseconds, and in whichever process compiled it.
    pub(crate) compile_time: u64,
    /// Whether it is of the kind that the disk cache keeps.
    pub(crate) is_stored: bool,
}

impl Deref for Code {
    type Target = Compiled;

    fn deref(&self) -> &Compiled {
        &self.compiled
    }
}

impl Code {
    pub fn new(compiled: Compiled) -> Result<Self> {
        Ok(Self {
            registration: None,
            pages: CodePages::new(&compiled.bytes)?,
            compiled,
            compile_time: 0,
            is_stored: false,
        })
    }

    /// The address to call, from the thread that is about to.
    pub fn entry(&self) -> *const u8 {
        self.pages.entry()
    }

    /// The instructions, where they run.
    pub fn instructions(&self) -> &[u8] {
        &self.pages.bytes()[..self.bytes.len()]
    }

    /// Describes the code, which was compiled from `kernel`, to a debugger for as long as it lives.
    /// `path_of` may give another path for a source file's name.
    pub fn show_to_debugger(
        &mut self,
        kernel: &Kernel,
        path_of: impl Fn(&str) -> Option<String>,
    ) -> Result<()> {
        for name in &mut self.compiled.map.files {
            if let Some(path) = path_of(name) {
                *name = path;
            }
        }
        let symbols = kernel.symbols();
        self.registration = Some(debug::register(self.instructions(), &self.map, symbols)?);
        Ok(())
    }

    /// Leaves the instructions in memory until the process ends.
    pub fn keep_mapped(&self) {
        self.pages.keep_mapped();
    }
}
