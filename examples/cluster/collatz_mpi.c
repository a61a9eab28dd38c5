/* Counts the Collatz steps of every number up to a million. Each MPI rank takes a share, and runs
 * it on the CPUs that the launcher bound it to. Build with: mpicc collatz_mpi.c -lOpenCL */
#include "../setup.h"

#include <mpi.h>

enum { COUNT = 1000000 };

static const char SOURCE[] = "kernel void collatz(global uint *steps)\n"
                             "{\n"
                             "    uint count = 0;\n"
                             "    for (ulong n = get_global_id(0) + 1; n != 1; count++)\n"
                             "        n = n % 2 ? 3 * n + 1 : n / 2;\n"
                             "    steps[get_global_id(0) - get_global_offset(0)] = count;\n"
                             "}\n";

static cl_uint steps[COUNT];

static uint64_t count_steps(Cpu cpu, size_t first, size_t items)
{
    const size_t bytes = items * sizeof *steps;
    cl_kernel kernel = build_kernel(cpu, SOURCE, "collatz");
    cl_mem output = share(cpu, steps, bytes);
    CHECK(clSetKernelArg(kernel, 0, sizeof output, &output));
    CHECK(clEnqueueNDRangeKernel(cpu.queue, kernel, 1, &first, &items, NULL, 0, NULL, NULL));
    CHECK(clEnqueueReadBuffer(cpu.queue, output, CL_TRUE, 0, bytes, steps, 0, NULL, NULL));
    CHECK(clReleaseMemObject(output));
    CHECK(clReleaseKernel(kernel));

    uint64_t sum = 0;
    for (size_t i = 0; i < items; i++)
        sum += steps[i];
    return sum;
}

int main(int argc, char **argv)
{
    int threading, rank, ranks;
    /* The driver has threads of its own, which make no MPI calls. */
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    Cpu cpu = open_cpu();
    cl_uint units;
    CHECK(clGetDeviceInfo(cpu.device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL));
    printf("rank %d: compute units: %u\n", rank, units);

    const size_t first = (size_t)COUNT * rank / ranks, end = (size_t)COUNT * (rank + 1) / ranks;
    uint64_t own = count_steps(cpu, first, end - first), total;
    MPI_Reduce(&own, &total, 1, MPI_UINT64_T, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("steps: %llu\n", (unsigned long long)total);

    close_cpu(cpu);
    return MPI_Finalize();
}
