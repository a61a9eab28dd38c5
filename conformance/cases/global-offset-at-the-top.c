// The last id is as large as one can be, so a loop over ids cannot step past it.
#include "case.h"

static const char *source =
    "kernel void k(global int *out) {\n"
    "    size_t i = get_global_id(0) - get_global_offset(0);\n"
    "    for (int round = 0; round < out[0]; round++) out[i + 1] += i;\n"
    "}\n";

int main(void)
{
    enum { ITEMS = 1003 };
    cl_int out[ITEMS + 100] = { 2 };
    size_t items = ITEMS, offset = (size_t)-1 - ITEMS;
    open_device();
    cl_kernel kernel = build(source, "");
    cl_mem buffer = make_buffer(sizeof out, out);
    set_buffer(kernel, 0, buffer);
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, &offset, &items, NULL, 0, NULL, NULL));
    read_buffer(buffer, sizeof out, out);
    for (int i = 0; i < ITEMS + 99; i++)
        EXPECT(out[i + 1], i < ITEMS ? 2 * i : 0);
    return 0;
}
