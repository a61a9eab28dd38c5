//! Compiles OpenCL C to Kernel SPIR-V.
