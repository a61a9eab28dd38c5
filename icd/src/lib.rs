//! Gantry's OpenCL entry points and ICD dispatch table.
