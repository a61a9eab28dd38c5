/* Runs kernels through the OpenCL loader. Each one's source comes before its launches, and ends with
 * a zero byte. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

#include "launch.h"

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

static void require(cl_int status, const char *what)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "%s: error %d\n", what, status);
        exit(1);
    }
}

#define OK(call) require(call, #call)

static cl_kernel read_kernel(void)
{
    static char *source, log[1 << 16];
    static size_t room;
    if (getdelim(&source, &room, '\0', stdin) < 0)
        fail("no source");
    cl_int status;
    cl_program program =
        clCreateProgramWithSource(context, 1, (const char **)&source, NULL, &status);
    require(status, "clCreateProgramWithSource");
    status = clBuildProgram(program, 1, &device, "-cl-std=CL3.0 -w", NULL, NULL);
    OK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
    require(status, log);
    cl_kernel kernel = clCreateKernel(program, "k", &status);
    require(status, "clCreateKernel");
    OK(clReleaseProgram(program));
    return kernel;
}

static void run(cl_kernel kernel, Launch l)
{
    cl_int status;
    cl_mem memory[BUFFERS];
    for (int i = 0; i < BUFFERS; i++) {
        memory[i] = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, BYTES, buffers[i], &status);
        require(status, "clCreateBuffer");
        OK(clSetKernelArg(kernel, i, sizeof(cl_mem), &memory[i == TWIN && l.aliased ? OUT : i]));
    }
    OK(clSetKernelArg(kernel, BUFFERS, sizeof l.n, &l.n));
    OK(clSetKernelArg(kernel, BUFFERS + 1, sizeof l.m, &l.m));
    cl_uint arguments;
    OK(clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof arguments, &arguments, NULL));
    if (arguments > BUFFERS + 2)
        OK(clSetKernelArg(kernel, BUFFERS + 2, MAX_GROUP * sizeof(cl_uint), NULL));
    const size_t *local = l.local[0] ? l.local : NULL;
    OK(clEnqueueNDRangeKernel(queue, kernel, l.dimensions, l.offset, l.global, local, 0, NULL, NULL));
    for (int i = 0; i < BUFFERS; i++) {
        OK(clEnqueueReadBuffer(queue, memory[i], CL_TRUE, 0, BYTES, buffers[i], 0, NULL, NULL));
        OK(clReleaseMemObject(memory[i]));
    }
}

int main(void)
{
    cl_platform_id platform;
    cl_int status;
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    require(status, "clCreateContext");
    queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    require(status, "clCreateCommandQueueWithProperties");
    create_buffers();
    for (int launches; (launches = start_kernel()) > 0;) {
        cl_kernel kernel = read_kernel();
        while (launches-- > 0) {
            run(kernel, read_launch());
            report_buffers();
        }
        OK(clReleaseKernel(kernel));
    }
    return 0;
}
