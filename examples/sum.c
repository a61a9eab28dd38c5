/* Sums an array with local memory, barriers and an atomic. Build with: cc sum.c -lOpenCL */
#include "setup.h"

enum { COUNT = 1 << 20, GROUP = 256 };

static const char SOURCE[] =
    "kernel void sum(global const uint *values, local uint *partial, global uint *total)\n"
    "{\n"
    "    size_t i = get_local_id(0);\n"
    "    partial[i] = values[get_global_id(0)];\n"
    "    for (size_t step = get_local_size(0) / 2; step > 0; step /= 2) {\n"
    "        barrier(CLK_LOCAL_MEM_FENCE);\n"
    "        if (i < step)\n"
    "            partial[i] += partial[i + step];\n"
    "    }\n"
    "    if (i == 0)\n"
    "        atomic_add(total, partial[0]);\n"
    "}\n";

static cl_uint values[COUNT];

int main(void)
{
    cl_uint total = 0, expected = 0;
    for (int i = 0; i < COUNT; i++) {
        values[i] = i % 1000;
        expected += values[i];
    }

    Cpu cpu = open_cpu();
    cl_kernel kernel = build_kernel(cpu, SOURCE, "sum");
    cl_mem input = share(cpu, values, sizeof values), output = share(cpu, &total, sizeof total);
    CHECK(clSetKernelArg(kernel, 0, sizeof input, &input));
    CHECK(clSetKernelArg(kernel, 1, GROUP * sizeof(cl_uint), NULL));
    CHECK(clSetKernelArg(kernel, 2, sizeof output, &output));

    const size_t items = COUNT, group = GROUP;
    CHECK(clEnqueueNDRangeKernel(cpu.queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL));
    CHECK(clEnqueueReadBuffer(cpu.queue, output, CL_TRUE, 0, sizeof total, &total, 0, NULL, NULL));
    printf("sum: %u, expected %u\n", total, expected);

    CHECK(clReleaseMemObject(input));
    CHECK(clReleaseMemObject(output));
    CHECK(clReleaseKernel(kernel));
    close_cpu(cpu);
    return total != expected;
}
