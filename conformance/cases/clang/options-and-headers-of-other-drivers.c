// Options and directives that the specification lacks, and PoCL or Intel's runtime takes.
#include "case.h"

int main(void)
{
    cl_int out = 0;
    open_device();
    const char *options = "-x cl -s kernel.cl -gline-tables-only -cl-intel-no-prera-scheduling -D TWO=2 -w";
    cl_program data = make_program("AB"), unit = make_program(
        "#include <opencl-c.h>\n"
        "constant uchar bytes[] = {\n"
        "#embed \"data\"\n"
        "};\n"
        "kernel void k(global int *out) { *out = bytes[1] * TWO + sizeof bytes + sizeof __INT64_C(0); }\n");
    OK(clCompileProgram(unit, 1, &device, options, 1, &data, (const char *[]){ "data" }, NULL, NULL));
    cl_program whole = CREATE(clLinkProgram, context, 1, &device, options, 1, &unit, NULL, NULL);
    run(CREATE(clCreateKernel, whole, "k"), 1, 1, sizeof out, &out);
    EXPECT(out, 'B' * 2 + 2 + 8);
    return 0;
}
