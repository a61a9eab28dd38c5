/* The same OpenCL C as a program from source, and as SPIR-V from clang and llvm-spirv. */
#pragma once

#include "harness.h"

/* Builds a file of data/features: by the driver if `clang_flags` is null, or else by clang. */
cl_program build_file(const char *name, const char *options, const char *clang_flags);

/* A program, not yet built, of the SPIR-V that a shell command prints. */
cl_program program_from_command(const char *command);
