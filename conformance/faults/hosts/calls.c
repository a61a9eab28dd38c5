#include "host.h"

// error: failure with CL_INVALID_ARG_SIZE in clSetKernelArg [calls]
// error: failure with CL_INVALID_KERNEL_ARGS in clEnqueueNDRangeKernel [calls]
// says: call 1 of clSetKernelArg
void wrong_argument_is_ignored(void)
{
    cl_kernel kernel = build("kernel void k(long count) {}", "");
    size_t items = 1;
    clSetKernelArg(kernel, 0, sizeof(int), memory);
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, NO_EVENTS);
}

// error: failure with CL_INVALID_VALUE in clEnqueueReadBuffer [calls]
void loop_reads_past_the_end(void)
{
    cl_mem buffer = zeros();
    for (size_t offset = 4; offset < 400; offset += 4)
        clEnqueueReadBuffer(queue, buffer, CL_TRUE, offset, BYTES, memory, NO_EVENTS);
}

// error: failure with CL_INVALID_WORK_GROUP_SIZE in clEnqueueNDRangeKernel [calls]
void groups_do_not_divide_the_range(void)
{
    size_t items = 100, group = 64;
    clEnqueueNDRangeKernel(queue, build("kernel void k() {}", ""), 1, NULL, &items, &group, NO_EVENTS);
}

// error: failure with CL_BUILD_PROGRAM_FAILURE in clBuildProgram [calls]
// says: missing
void build_fails(void)
{
    clBuildProgram(make_program("kernel void k() { missing = 1; }"), 0, NULL, "", NULL, NULL);
}

// error: failure with CL_INVALID_BUFFER_SIZE in clCreateBuffer [calls]
void buffer_of_no_bytes(void)
{
    clCreateBuffer(context, 0, 0, NULL, NULL);
}

// warning: failure with CL_INVALID_VALUE in clGetDeviceInfo [calls]
// warning: failure with CL_DEVICE_NOT_FOUND in clGetDeviceIDs [calls]
void program_probes_the_device(void)
{
    cl_uint answer;
    clGetDeviceInfo(device, 0x4000, sizeof answer, &answer, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ACCELERATOR, 0, NULL, &answer);
}
