//! Compiles SPIR-V kernels to machine code.
