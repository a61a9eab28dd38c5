// Which of several definitions a call reaches, and assembly that only the linker can rule out.
#include "case.h"

static const char *library =
    "__attribute__((weak)) int replaced(void) { return 1; }\n"
    "__attribute__((weak)) constant int limit = 1;\n"
    "inline int own(void) { return 3; }\n"
    "int ask(void) { return replaced() * 100 + limit * 10 + own(); }\n"
    "void foreign(void) { __asm__ volatile(\"bar.sync 0;\"); }\n";

static cl_program link_with_library(const char *source, cl_int *code)
{
    cl_program units[] = { make_program(library), make_program(source) };
    for (int i = 0; i < 2; i++)
        OK(clCompileProgram(units[i], 1, &device, "", 0, NULL, NULL, NULL, NULL));
    return clLinkProgram(context, 1, &device, "", 2, units, NULL, NULL, code);
}

int main(void)
{
    cl_int code, out[2] = { 0 };
    open_device();
    cl_program program = link_with_library(
        "int ask(void);\n"
        "int replaced(void) { return 2; }\n"
        "constant int limit = 5;\n"
        "inline int own(void) { return 4; }\n"
        "kernel void k(global int *out) { out[0] = ask(); out[1] = own(); }\n", &code);
    OK(code);
    run(CREATE(clCreateKernel, program, "k"), 1, 1, sizeof out, out);
    EXPECT(out[0], 253);
    EXPECT(out[1], 4);

    char log[1024];
    program = link_with_library("void foreign(void); kernel void k(void) { foreign(); }", &code);
    EXPECT(code, CL_LINK_PROGRAM_FAILURE);
    OK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
    EXPECT_CONTAINS(log, "inline assembly");
    return 0;
}
