//! Lets the compiler's [audit](gantry_codegen::audit) look at a launch that is about to run.

use std::ops::Range;

use gantry_cl_headers::*;
use gantry_codegen::LaunchView;
use gantry_codegen::audit::Scene;

use super::Binding;
use crate::jit::{Code, run_compiler};
use crate::settings::say;
use crate::{Result, error, os};

pub(crate) fn audit(
    binding: &Binding,
    code: &Code,
    launch: LaunchView,
    parts: Range<u64>,
) -> Result<()> {
    let fail = |why: &dyn std::fmt::Display| {
        let message = format!("kernel '{}': {why}", binding.info().name);
        say(&message);
        error!(CL_OUT_OF_RESOURCES, "{message}")
    };
    // An address that a false claim has made up then gives an error, not a signal.
    let read = os::read_memory();
    let linked = binding.executable().linked();
    let scene = Scene {
        launch,
        program_data: linked.data().addr() as u64,
        library_data: linked.library_data().addr() as u64,
        read: &|address, bytes| read(address as usize, bytes),
    };
    run_compiler(|| code.audit(scene, parts).map_err(|why| fail(&why)))
}
