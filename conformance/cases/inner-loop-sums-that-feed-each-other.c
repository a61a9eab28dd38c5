// As in Adler's checksum, one sum adds up the partial results of another, so neither can be split
// among the lanes.
#include "case.h"

static const char *source =
    "kernel void k(global uint *data) {\n"
    "    uint low = 1, high = 0;\n"
    "    for (int i = 0; i < 1000; i++) { low += data[i]; high += low; }\n"
    "    data[0] = low, data[1] = high;\n"
    "}\n";

int main(void)
{
    cl_uint data[1000], low = 1, high = 0;
    for (int i = 0; i < 1000; i++)
        high += low += data[i] = i * 7 % 251;
    open_device();
    run(build(source, ""), 1, 1, sizeof data, data);
    EXPECT(data[0], low);
    EXPECT(data[1], high);
    return 0;
}
