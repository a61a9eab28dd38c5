// An unsigned index wraps between neighbouring items, and is checked before it is used.
#include "case.h"

static const char *source =
    "kernel void k(global const uint *table, global uint *out, uint n) {\n"
    "  uint i = get_global_id(0), h = i * 2654435761u;\n"
    "  out[i] = h < n ? table[h] : 0;\n"
    "}\n";

int main(void)
{
    enum { N = 1 << 20 };
    static cl_uint table[N], out[N];
    for (cl_uint i = 0; i < N; i++)
        table[i] = i + 1;
    open_device();
    cl_kernel kernel = build(source, "");
    cl_mem buffer = make_buffer(sizeof out, NULL);
    set_buffer(kernel, 0, make_buffer(sizeof table, table));
    set_buffer(kernel, 1, buffer);
    OK(clSetKernelArg(kernel, 2, sizeof(cl_uint), &(cl_uint){ N }));
    launch(kernel, N, 0);
    read_buffer(buffer, sizeof out, out);
    for (cl_uint i = 0; i < N; i++) {
        cl_uint hash = i * 2654435761u;
        EXPECT(out[i], hash < N ? table[hash] : 0);
    }
    return 0;
}
