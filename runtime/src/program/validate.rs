//! Khronos's SPIR-V validator, for modules from outside.

use gantry_cl_headers::*;
use spirv_tools::TargetEnv;
use spirv_tools::val::{self, Validator};

use super::guest::run_compiler;
use crate::{Result, error};

pub fn validate(words: &[u32]) -> Result<()> {
    run_compiler(|| {
        // Its OpenCL environments stop at SPIR-V 1.2.
        let outcome = val::create(Some(TargetEnv::Universal_1_6)).validate(words, None);
        outcome.map_err(|why| error!(CL_INVALID_VALUE, "the module is not valid SPIR-V: {why}"))
    })
}
