//! Khronos's SPIR-V validator, for modules from outside.

use gantry_cl_headers::*;
use spirv_tools::TargetEnv;
use spirv_tools::val::{self, Validator};

use crate::jit::run_compiler;
use crate::{Result, error};

pub fn validate(words: &[u32]) -> Result<()> {
    run_compiler(|| {
        // Its OpenCL environments stop at SPIR-V 1.2.
        let outcome = val::create(Some(TargetEnv::Universal_1_6)).validate(words, None);
        outcome.map_err(|why| error!(CL_INVALID_VALUE, "the module is not valid SPIR-V: {why}"))
    })
}

#[cfg(test)]
mod tests {
    use gantry_frontend::{Options, Unit, compile};

    use super::*;

    #[test]
    fn a_module_that_lacks_a_capability_is_refused() {
        let source = b"kernel void k(global double *out) { *out = 1; }";
        let mut words = compile(source, &Options::default(), &[], Unit::Program).module.unwrap();
        assert_eq!(validate(&words), Ok(()));

        const CAPABILITY_FLOAT64: [u32; 2] = [2 << 16 | 17, 10];
        let at = words.windows(2).position(|pair| pair == CAPABILITY_FLOAT64).unwrap();
        words.drain(at..at + 2);
        let error = validate(&words).unwrap_err();
        assert_eq!(error.code, CL_INVALID_VALUE);
        assert!(error.reason.contains("Float64"), "{error}");
    }
}
