//! Lets the compiler's [audit](gantry_codegen::audit) look at a launch that is about to run.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use gantry_cl_headers::*;
use gantry_codegen::LaunchView;
use gantry_codegen::audit::Scene;

use super::Binding;
use crate::jit::{Code, run_compiler};
use crate::settings::say;
use crate::{Result, error};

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
    // Through this file, an address that a false claim has made up gives an error, not a signal.
    let memory = File::open("/proc/self/mem").map_err(|why| fail(&why))?;
    let linked = binding.executable().linked();
    let scene = Scene {
        launch,
        program_data: linked.data().addr() as u64,
        library_data: linked.library_data().addr() as u64,
        read: &|address, bytes| memory.read_exact_at(bytes, address).is_ok(),
    };
    run_compiler(|| code.audit(scene, parts).map_err(|why| fail(&why)))
}
