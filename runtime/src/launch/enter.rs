//! The entry to generated code.

use std::ops::Range;

use gantry_abi::{Bounds, Entry, Launch, MAX_ALIGN, Span};
use gantry_ir::Result;

use super::Scratch;
use crate::jit::Code;

/// Runs these of the launch's [parts](gantry_codegen::Kernel::parts). It fails only if `scratch` cannot
/// grow enough.
///
/// # Safety
/// The launch satisfies the code's specialization, every pointer in it and in its arguments
/// is valid, the floating-point mode is the default, and the stack that it needs is free.
pub unsafe fn enter(
    code: &Code,
    launch: &Launch,
    parts: Range<u64>,
    scratch: &mut Scratch,
) -> Result<()> {
    let local_bytes = launch.local_argument_bytes.next_multiple_of(MAX_ALIGN as u64);
    let memory = local_bytes.saturating_add(code.scratch_bytes());
    let local_arguments =
        if memory == 0 { std::ptr::null_mut() } else { scratch.reserve(memory)? };
    let variables = local_arguments.wrapping_add(local_bytes as usize);
    // SAFETY: `code` holds the bytes of a `Compiled`, whose entry has this signature.
    let entry: Entry = unsafe { std::mem::transmute(code.entry()) };

    for Bounds { start, end } in code.spans(&launch.range, parts) {
        // SAFETY: the span lies within the launch and has the memory that the code needs.
        // The caller vouches for the rest.
        unsafe { entry(launch, &Span { start, end, local_arguments, variables }) };
    }
    Ok(())
}
