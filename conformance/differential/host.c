/* Runs the kernel on standard input through the OpenCL loader, and reports the buffers after each
 * launch. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

#include "launch.h"

enum { MAX_TEXT = 1 << 20 };

static void require(cl_int status, const char *what)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "%s: error %d\n", what, status);
        exit(1);
    }
}

#define OK(call) require(call, #call)

static cl_kernel build_kernel(cl_context context, cl_device_id device)
{
    static char text[MAX_TEXT];
    const char *source = text;
    size_t length = fread(text, 1, sizeof text, stdin);
    cl_int status;
    cl_program program = clCreateProgramWithSource(context, 1, &source, &length, &status);
    require(status, "clCreateProgramWithSource");
    status = clBuildProgram(program, 1, &device, "-cl-std=CL3.0 -w", NULL, NULL);
    OK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof text, text, NULL));
    require(status, text);
    cl_kernel kernel = clCreateKernel(program, "k", &status);
    require(status, "clCreateKernel");
    return kernel;
}

int main(int argc, char **argv)
{
    cl_platform_id platform;
    cl_device_id device;
    cl_int status;
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    require(status, "clCreateContext");
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    require(status, "clCreateCommandQueueWithProperties");
    cl_kernel kernel = build_kernel(context, device);

    fill_buffers();
    cl_mem memory[BUFFERS];
    for (int i = 0; i < BUFFERS; i++) {
        memory[i] =
            clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof buffers[i], buffers[i], &status);
        require(status, "clCreateBuffer");
    }
    for (int argument = 1; argument < argc; argument++) {
        Launch l = parse_launch(argv[argument]);
        for (int i = 0; i < BUFFERS; i++)
            OK(clSetKernelArg(kernel, i, sizeof(cl_mem), &memory[i == TWIN && l.aliased ? OUT : i]));
        OK(clSetKernelArg(kernel, BUFFERS, sizeof l.n, &l.n));
        OK(clSetKernelArg(kernel, BUFFERS + 1, sizeof l.m, &l.m));
        cl_uint dims = l.global[1] == 1 && l.offset[1] == 0 ? 1 : 2;
        OK(clEnqueueNDRangeKernel(queue, kernel, dims, l.offset, l.global, l.local, 0, NULL, NULL));
        for (int i = OUT; i < BUFFERS; i++)
            OK(clEnqueueReadBuffer(queue, memory[i], CL_TRUE, 0, sizeof buffers[i], buffers[i], 0,
                                   NULL, NULL));
        report_buffers();
    }
    return 0;
}
