// C++ for OpenCL runs by the offline route of docs/spirv.md, and from the binary made of that.
#include "case.h"

static cl_program compile(const char *flags)
{
    static char module[MIB];
    const char *llvm = getenv("LLVM") ?: "15";
    char *command;
    CHECK(asprintf(&command,
                   "clang-%s -target spir64 -cl-std=clc++2021 -Xclang -no-opaque-pointers %s"
                   " -c -emit-llvm -o - '%slcpp' | llvm-spirv-%s --spirv-ext=+all -o -",
                   llvm, flags, __FILE__, llvm) > 0);
    FILE *pipe = popen(command, "r");
    size_t size = fread(module, 1, sizeof module, pipe);
    EXPECT(pclose(pipe), 0);
    free(command);
    return CREATE(clCreateProgramWithIL, context, module, size);
}

static cl_program reload(cl_program program)
{
    size_t size;
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    const unsigned char *binary = malloc(size);
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    return CREATE(clCreateProgramWithBinary, context, 1, &device, &size, &binary, NULL);
}

static void check(cl_program program)
{
    cl_int got[16] = { 0 };
    run(build_program(program, ""), 16, 8, sizeof got, got);
    for (int item = 0; item < 16; item++)
        EXPECT(got[item], item * (9 + 16 + 25) + 81 + 100 + 121 - 1000 * (item + 5)
                              + 100000 * (item * (item - 1) / 2));
}

int main(void)
{
    open_device();
    check(compile("-O0"));
    cl_program optimised = compile("-O2");
    check(optimised);
    check(reload(optimised));
    return 0;
}
