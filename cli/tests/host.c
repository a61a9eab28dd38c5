/* host FILE OPTIONS KERNEL ITEMS LAUNCHES
 *
 * Launches KERNEL(global int *data, int count) on data[i] = i in groups of 16, and prints the sum of
 * the data. FILE is OpenCL C, a program binary (.bin) or SPIR-V (.spv). */
#include <string.h>

#include "../../examples/setup.h"

static cl_program load(Cpu cpu, const char *path)
{
    static unsigned char content[1 << 20];
    FILE *file = fopen(path, "rb");
    CHECK(file == NULL);
    const size_t size = fread(content, 1, sizeof content, file);
    const unsigned char *bytes = content;
    const char *text = (const char *)content;

    cl_int status;
    cl_program program;
    if (strstr(path, ".bin"))
        program = clCreateProgramWithBinary(cpu.context, 1, &cpu.device, &size, &bytes, NULL, &status);
    else if (strstr(path, ".spv"))
        program = clCreateProgramWithIL(cpu.context, bytes, size, &status);
    else
        program = clCreateProgramWithSource(cpu.context, 1, &text, &size, &status);
    CHECK(status);
    return program;
}

int main(int argc, char **argv)
{
    CHECK(argc != 6);
    const int count = atoi(argv[4]), launches = atoi(argv[5]);
    const size_t items = count, group = 16;
    int *data = malloc(items * sizeof *data);
    for (int i = 0; i < count; i++)
        data[i] = i;

    cl_int status;
    Cpu cpu = open_cpu();
    cl_program program = load(cpu, argv[1]);
    CHECK(clBuildProgram(program, 0, NULL, argv[2], NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, argv[3], &status);
    CHECK(status);
    cl_mem buffer = share(cpu, data, items * sizeof *data);
    CHECK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    CHECK(clSetKernelArg(kernel, 1, sizeof count, &count));
    for (int launch = 0; launch < launches; launch++)
        CHECK(clEnqueueNDRangeKernel(cpu.queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL));
    CHECK(clFinish(cpu.queue));

    long sum = 0;
    for (int i = 0; i < count; i++)
        sum += data[i];
    printf("sum %ld\n", sum);
    CHECK(clReleaseMemObject(buffer));
    CHECK(clReleaseKernel(kernel));
    CHECK(clReleaseProgram(program));
    close_cpu(cpu);
}
