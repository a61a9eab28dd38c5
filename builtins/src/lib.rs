//! The built-in library, written in OpenCL C and embedded as SPIR-V.
