#include "producers.h"

cl_program program_from_command(const char *command)
{
    static char bytes[1 << 22];
    FILE *pipe = output_of_shell(command);
    size_t size = fread(bytes, 1, sizeof bytes, pipe);
    CHECK(feof(pipe));
    OK(pclose(pipe));
    return MADE(clCreateProgramWithIL(context, bytes, size, &error));
}

cl_program build_file(const char *name, const char *options, const char *clang_flags)
{
    char *text, *all_options;
    if (!clang_flags) {
        CHECK(asprintf(&text, "#include \"data/features/%s\"", name) > 0);
        CHECK(asprintf(&all_options, "-cl-std=CL3.0 -I . %s", options) > 0);
        return build_program(text, all_options);
    }
    CHECK(asprintf(&text,
                   "clang-" LLVM " -target spir64 -cl-std=CL2.0 -cl-no-stdinc -include opencl-c.h"
                   " -Xclang -no-opaque-pointers -DFOR_CLANG -w %s %s -c -emit-llvm -o - data/features/%s"
                   " | llvm-spirv-" LLVM " --spirv-ext=+all -o -",
                   options, clang_flags, name) > 0);
    cl_program program = program_from_command(text);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    return program;
}
