// What is stored through one argument is seen through the other, as it is on the peers.
#include "case.h"

static const char *source =
    "kernel void k(global int *out, constant int *in) {\n"
    "    for (int i = 1; i < 256; i++) out[i] = in[i - 1] + 1;\n"
    "}\n";

int main(void)
{
    cl_int data[256] = { 0 };
    open_device();
    cl_kernel kernel = build(source, "");
    cl_mem buffer = make_buffer(sizeof data, data);
    set_buffer(kernel, 0, buffer);
    set_buffer(kernel, 1, buffer);
    launch(kernel, 1, 1);
    read_buffer(buffer, sizeof data, data);
    for (int i = 0; i < 256; i++)
        EXPECT(data[i], i);
    return 0;
}
