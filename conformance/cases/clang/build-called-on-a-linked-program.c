// A wrapper calls clBuildProgram on every program, even one from clLinkProgram.
#include "case.h"

int main(void)
{
    open_device();
    cl_program units[2] = {
        make_program("uint scale(uint v) { return v * 9; }"),
        make_program("uint scale(uint v);"
                     "kernel void k(global uint *out) { out[get_global_id(0)] = scale(get_global_id(0)); }"),
    };
    for (int i = 0; i < 2; i++)
        OK(clCompileProgram(units[i], 1, &device, "", 0, NULL, NULL, NULL, NULL));
    cl_program linked = CREATE(clLinkProgram, context, 1, &device, "", 2, units, NULL, NULL);

    cl_uint got[16] = { 0 };
    run(build_program(linked, ""), 16, 8, sizeof got, got);
    for (cl_uint g = 0; g < 16; g++)
        EXPECT(got[g], g * 9);
    return 0;
}
