//! Compiled code in executable memory, and the entry to it.

use std::ops::{Deref, Range};

use gantry_abi::{Bounds, Launch, MAX_ALIGN, Span};
use gantry_backend::debug::{self, Registration};
use gantry_codegen::{Compiled, Kernel};
use gantry_ir::Result;

use super::Scratch;
use crate::host::Executable;

/// The memory is freed with it.
pub struct Code {
    /// First, so that it is withdrawn before the code goes.
    registration: Option<Registration>,
    executable: Executable,
    compiled: Compiled,
}

impl Deref for Code {
    type Target = Compiled;

    fn deref(&self) -> &Compiled {
        &self.compiled
    }
}

impl Code {
    pub fn new(compiled: Compiled) -> Result<Self> {
        Ok(Self { registration: None, executable: Executable::new(&compiled.bytes)?, compiled })
    }

    /// Runs these of the launch's [parts](Kernel::parts). It fails only if `scratch` cannot
    /// grow enough.
    ///
    /// # Safety
    /// The launch satisfies the code's specialization, every pointer in it and in its arguments
    /// is valid, the floating-point mode is the default, and [`Compiled::stack_bytes`] are free.
    pub unsafe fn run(
        &self,
        launch: &Launch,
        parts: Range<u64>,
        scratch: &mut Scratch,
    ) -> Result<()> {
        let local_bytes = launch.local_argument_bytes.next_multiple_of(MAX_ALIGN as u64);
        let memory = local_bytes.saturating_add(self.scratch_bytes());
        let local_arguments =
            if memory == 0 { std::ptr::null_mut() } else { scratch.reserve(memory)? };
        let variables = local_arguments.wrapping_add(local_bytes as usize);
        // SAFETY: the executable holds the bytes of a `Compiled`, whose entry has this signature.
        let entry: unsafe extern "C" fn(&Launch, &Span) =
            unsafe { std::mem::transmute(self.executable.entry()) };

        for Bounds { start, end } in self.spans(&launch.range, parts) {
            // SAFETY: the span lies within the launch and has the memory that the code needs.
            // The caller vouches for the rest.
            unsafe { entry(launch, &Span { start, end, local_arguments, variables }) };
        }
        Ok(())
    }

    /// The instructions, where they run.
    pub fn instructions(&self) -> &[u8] {
        &self.executable.bytes()[..self.bytes.len()]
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
        self.executable.keep_mapped();
    }
}
