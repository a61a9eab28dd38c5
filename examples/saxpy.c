/* y = a * x + y, one work-item for each element. Build with: cc saxpy.c -lOpenCL */
#include "setup.h"

enum { COUNT = 1 << 20 };

static const char SOURCE[] = "kernel void saxpy(float a, global const float *x, global float *y)\n"
                             "{\n"
                             "    size_t i = get_global_id(0);\n"
                             "    y[i] += a * x[i];\n"
                             "}\n";

static float x[COUNT], y[COUNT];

int main(void)
{
    const float a = 2;
    for (int i = 0; i < COUNT; i++) {
        x[i] = i;
        y[i] = 1;
    }

    Cpu cpu = open_cpu();
    cl_kernel kernel = build_kernel(cpu, SOURCE, "saxpy");
    cl_mem xs = share(cpu, x, sizeof x), ys = share(cpu, y, sizeof y);
    CHECK(clSetKernelArg(kernel, 0, sizeof a, &a));
    CHECK(clSetKernelArg(kernel, 1, sizeof xs, &xs));
    CHECK(clSetKernelArg(kernel, 2, sizeof ys, &ys));

    const size_t items = COUNT;
    CHECK(clEnqueueNDRangeKernel(cpu.queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
    CHECK(clEnqueueReadBuffer(cpu.queue, ys, CL_TRUE, 0, sizeof y, y, 0, NULL, NULL));

    int right = 0;
    for (int i = 0; i < COUNT; i++)
        right += y[i] == a * i + 1;
    printf("saxpy: %d of %d elements are right\n", right, COUNT);

    CHECK(clReleaseMemObject(xs));
    CHECK(clReleaseMemObject(ys));
    CHECK(clReleaseKernel(kernel));
    close_cpu(cpu);
    return right != COUNT;
}
