/* What every OpenCL program does first: find a device, and build a kernel for it. */
#ifndef SETUP_H
#define SETUP_H

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
} Cpu;

#define CHECK(status) check(status, __FILE__, __LINE__)

static void check(cl_int status, const char *file, int line)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "%s:%d: OpenCL error %d\n", file, line, status);
        exit(1);
    }
}

/* Gantry gives the reason for every refused call to the context's callback. */
static void CL_CALLBACK print_reason(const char *reason, const void *data, size_t size, void *user)
{
    (void)data, (void)size, (void)user;
    fprintf(stderr, "%s\n", reason);
}

/* Opens the CPU of the first platform. OCL_ICD_VENDORS decides which platforms there are. */
static Cpu open_cpu(void)
{
    Cpu cpu;
    cl_int status;
    cl_platform_id platform;
    CHECK(clGetPlatformIDs(1, &platform, NULL));
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &cpu.device, NULL));
    cpu.context = clCreateContext(NULL, 1, &cpu.device, print_reason, NULL, &status);
    CHECK(status);
    cpu.queue = clCreateCommandQueueWithProperties(cpu.context, cpu.device, NULL, &status);
    CHECK(status);

    char driver[256], processor[256];
    CHECK(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof driver, driver, NULL));
    CHECK(clGetDeviceInfo(cpu.device, CL_DEVICE_NAME, sizeof processor, processor, NULL));
    printf("%s on %s\n", driver, processor);
    return cpu;
}

static void close_cpu(Cpu cpu)
{
    CHECK(clReleaseCommandQueue(cpu.queue));
    CHECK(clReleaseContext(cpu.context));
}

static void print_build_log(Cpu cpu, cl_program program)
{
    size_t size;
    CHECK(clGetProgramBuildInfo(program, cpu.device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size));
    char log[size];
    CHECK(clGetProgramBuildInfo(program, cpu.device, CL_PROGRAM_BUILD_LOG, size, log, NULL));
    fputs(log, stderr);
}

static cl_kernel build_kernel(Cpu cpu, const char *source, const char *name)
{
    cl_int status;
    cl_program program = clCreateProgramWithSource(cpu.context, 1, &source, NULL, &status);
    CHECK(status);
    status = clBuildProgram(program, 1, &cpu.device, "", NULL, NULL);
    print_build_log(cpu, program);
    CHECK(status);
    cl_kernel kernel = clCreateKernel(program, name, &status);
    CHECK(status);
    CHECK(clReleaseProgram(program)); /* The kernel keeps it alive. */
    return kernel;
}

/* A buffer that is the caller's own memory, so that nothing is copied. */
static cl_mem share(Cpu cpu, void *memory, size_t size)
{
    cl_int status;
    cl_mem buffer = clCreateBuffer(cpu.context, CL_MEM_USE_HOST_PTR, size, memory, &status);
    CHECK(status);
    return buffer;
}

#endif
