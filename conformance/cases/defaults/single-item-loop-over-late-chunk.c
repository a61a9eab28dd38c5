// One work-item goes through a chunk of a long stream, by the stream's own index.
// The buffers hold only the chunk, and no int overflows.
#include "case.h"

static const char *source =
    "kernel void k(global const int *in, global int *out, int start, int end) {\n"
    "  for (int j = start; j < end; j++)\n"
    "    if (in[j - start] > 0) out[j - start] = j;\n"
    "}\n";

int main(void)
{
    enum { N = 4096 };
    static cl_int data[N], out[N];
    for (int i = 0; i < N; i++)
        data[i] = i % 3;
    open_device();
    cl_kernel kernel = build(source, "");
    cl_mem buffer = make_buffer(sizeof out, out);
    set_buffer(kernel, 0, make_buffer(sizeof data, data));
    set_buffer(kernel, 1, buffer);
    for (cl_int first = 0; first < 2000000000; first += 50000000) {
        OK(clSetKernelArg(kernel, 2, sizeof first, &first));
        OK(clSetKernelArg(kernel, 3, sizeof first, &(cl_int){ first + N }));
        launch(kernel, 1, 0);
        read_buffer(buffer, sizeof out, out);
        for (int i = 0; i < N; i++)
            EXPECT(out[i], i % 3 ? first + i : 0);
    }
    return 0;
}
