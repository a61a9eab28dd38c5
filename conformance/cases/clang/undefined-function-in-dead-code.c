// A function of another device, or its assembly, is named only where the optimiser finds that
// nothing gets. Where a kernel may get there, the build fails and names it.
#include "case.h"

static const char *source =
    "int foreign(int);\n"
    "int pick(int x, int mode) { return mode ? foreign(x) : x; }\n"
    "int lane(int x, int mode) { if (mode) __asm__(\"mov.u32 %0, %%laneid;\" : \"=r\"(x)); return x; }\n"
    "kernel void k(global int *out) {\n"
    "    int never = 0, table[2] = { 0, 0 };\n"
    "    if (never || table[1]) foreign(1);\n"
    "    switch (2) { case 1: foreign(2); }\n"
    "    *out = pick(40, CALL) + lane(2, ASSEMBLE);\n"
    "    return;\n"
    "    foreign(3);\n"
    "}\n";

static void expect_refusal(const char *options, const char *reason)
{
    char log[2048];
    cl_program program = make_program(source);
    EXPECT(clBuildProgram(program, 1, &device, options, NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
    OK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
    EXPECT_CONTAINS(log, reason);
}

int main(void)
{
    cl_int out = 0;
    open_device();
    run(build(source, "-DCALL=0 -DASSEMBLE=0"), 1, 1, sizeof out, &out);
    EXPECT(out, 42);
    expect_refusal("-DCALL=1 -DASSEMBLE=0", "'foreign' is used but never defined");
    expect_refusal("-DCALL=get_global_id(0) -DASSEMBLE=0", "'foreign' is used but never defined");
    expect_refusal("-DCALL=0 -DASSEMBLE=*out", "inline assembly");
    return 0;
}
