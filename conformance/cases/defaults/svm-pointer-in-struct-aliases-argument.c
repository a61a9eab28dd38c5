// A pointer argument and a pointer inside a struct argument name the same SVM allocation.
// Nothing is restrict, and each item touches only its own element.
#include "case.h"

static const char *source =
    "typedef struct { global int *data; int n; } View;\n"
    "kernel void k(global int *a, View v) {\n"
    "  size_t i = get_global_id(0);\n"
    "  a[i] += 1; v.data[i] *= 10; a[i] += 2;\n"
    "}\n";

int main(void)
{
    enum { ITEMS = 4096, BYTES = ITEMS * sizeof(cl_int) };
    open_device();
    cl_kernel kernel = build(source, "-cl-std=CL3.0");
    cl_int *data = clSVMAlloc(context, CL_MEM_READ_WRITE, BYTES, 0), zero = 0;
    struct { cl_int *data, n; } view = { data, ITEMS };
    OK(clSetKernelArgSVMPointer(kernel, 0, data));
    OK(clSetKernelArg(kernel, 1, sizeof view, &view));
    OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof data, &data));
    for (int round = 0; round < 5000; round++) {
        OK(clEnqueueSVMMemFill(queue, data, &zero, sizeof zero, BYTES, 0, NULL, NULL));
        launch(kernel, ITEMS, 0);
        OK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, data, BYTES, 0, NULL, NULL));
        for (int i = 0; i < ITEMS; i++)
            EXPECT(data[i], 12);
        OK(clEnqueueSVMUnmap(queue, data, 0, NULL, NULL));
    }
    OK(clFinish(queue));
    return 0;
}
