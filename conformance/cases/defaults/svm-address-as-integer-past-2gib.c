// The address of a 2.25 GiB SVM allocation is passed as a ulong. Only nine bytes of it are touched.
#include "case.h"

static const char *source =
    "kernel void k(global const ulong *index, global int *out, ulong address) {\n"
    "  global const char *table = (global const char *)address;\n"
    "  out[get_global_id(0)] = table[index[get_global_id(0)]];\n"
    "}\n";

int main(void)
{
    enum { ITEMS = 1 << 17 };
    static cl_ulong index[ITEMS];
    static cl_int out[ITEMS];
    size_t size = 9ul << 28;
    open_device();
    char *table = clSVMAlloc(context, CL_MEM_READ_WRITE, size, 0);
    CHECK(table);
    OK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, table, size, 0, NULL, NULL));
    for (size_t j = 0; j < 9; j++)
        table[j << 28] = j + 1;
    OK(clEnqueueSVMUnmap(queue, table, 0, NULL, NULL));
    for (size_t i = 0; i < ITEMS; i++)
        index[i] = i % 9 << 28;

    cl_kernel kernel = build(source, "-cl-std=CL3.0");
    cl_mem buffer = make_buffer(sizeof out, NULL);
    set_buffer(kernel, 0, make_buffer(sizeof index, index));
    set_buffer(kernel, 1, buffer);
    OK(clSetKernelArg(kernel, 2, sizeof(cl_ulong), &(cl_ulong){ (cl_ulong)table }));
    OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof table, &table));
    launch(kernel, ITEMS, 0);
    read_buffer(buffer, sizeof out, out);
    for (int i = 0; i < ITEMS; i++)
        EXPECT(out[i], i % 9 + 1);
    return 0;
}
