// Programs that run on the plain device, and that a smaller one refuses.
#include "host.h"

#define ANSWER(type, name) ({ type answer; OK(clGetDeviceInfo(device, name, sizeof answer, &answer, NULL)); answer; })

static void try_launch(cl_kernel kernel, size_t items, size_t group)
{
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, NO_EVENTS);
}

static void try_build(const char *source, const char *options)
{
    clBuildProgram(make_program(source), 0, NULL, options, NULL, NULL);
}

// with: GANTRY_DEVICE_PROFILE=gpu
// error: failure with CL_INVALID_WORK_ITEM_SIZE in clEnqueueNDRangeKernel [calls]
void group_is_too_large(void)
{
    try_launch(build("kernel void k() {}", ""), 512, 512);
}

// with: GANTRY_DEVICE_PROFILE=gpu
// error: failure with CL_OUT_OF_RESOURCES in clEnqueueNDRangeKernel [calls]
// says: bytes of local memory, and the device has 49152
void local_memory_is_too_large(void)
{
    cl_kernel kernel = build("kernel void k(local int *tile) {}", "");
    OK(clSetKernelArg(kernel, 0, 49153, NULL));
    try_launch(kernel, 1, 1);
}

// with: GANTRY_DEVICE_PROFILE=gpu
// error: failure with CL_OUT_OF_RESOURCES in clEnqueueNDRangeKernel [calls]
// says: needs 65540 bytes in a constant buffer
void constant_buffer_is_too_large(void)
{
    cl_kernel kernel = build("kernel void k(constant int *table) {}", "");
    set_buffer(kernel, 0, make_buffer(65540, NULL));
    try_launch(kernel, 1, 1);
}

// with: GANTRY_DEVICE_PROFILE=minimum
// error: failure with CL_INVALID_BUFFER_SIZE in clCreateBuffer [calls]
// error: failure with CL_MEM_OBJECT_ALLOCATION_FAILURE in clCreateBuffer [calls]
// says: call 8 of clCreateBuffer
void global_memory_runs_out(void)
{
    clCreateBuffer(context, 0, 33 * MIB, NULL, NULL);
    OK(clReleaseMemObject(make_buffer(32 * MIB, NULL)));
    OK(clReleaseMemObject(make_buffer(32 * MIB, NULL)));
    for (int count = 0; count < 5; count++)
        clCreateBuffer(context, 0, 32 * MIB, NULL, NULL);
}

// with: GANTRY_DEVICE_PROFILE=gpu
// error: failure with CL_MISALIGNED_SUB_BUFFER_OFFSET in clCreateSubBuffer [calls]
void sub_buffer_is_misaligned(void)
{
    cl_buffer_region region = { 128, 128 };
    clCreateSubBuffer(zeros(), 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL);
}

// with: GANTRY_DEVICE_PROFILE=minimum
// error: failure with CL_BUILD_PROGRAM_FAILURE in clBuildProgram [calls]
// says: the type 'double' needs cl_khr_fp64
void device_has_no_doubles(void)
{
    try_build("kernel void k(global float *out) { double x = *out; *out = x * x; }", "");
}

// with: GANTRY_DEVICE_PROFILE=gpu
// error: failure with CL_BUILD_PROGRAM_FAILURE in clBuildProgram [calls]
void device_has_no_collective_functions(void)
{
    try_build("kernel void k(global int *out) { *out = work_group_reduce_add(1); }", "-cl-std=CL3.0");
}

// with: GANTRY_DEVICE_PROFILE=gpu
// error: failure with CL_INVALID_BUILD_OPTIONS in clBuildProgram [calls]
void device_has_no_opencl_c_2(void)
{
    try_build("kernel void k() {}", "-cl-std=CL2.0");
}

// with: GANTRY_DEVICE_PROFILE=minimum
// error: failure with CL_INVALID_OPERATION in clCreateSampler [calls]
// error: failure with CL_INVALID_OPERATION in clCreateImage2D [calls]
void device_has_no_images(void)
{
    cl_image_format format = { CL_RGBA, CL_FLOAT };
    clCreateSampler(context, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST, NULL);
    clCreateImage2D(context, 0, &format, 4, 4, 0, NULL, NULL);
}

// with: GANTRY_DEVICE_PROFILE=gpu
void valid_kernel_sees_the_profile(void)
{
    EXPECT(ANSWER(cl_device_type, CL_DEVICE_TYPE), CL_DEVICE_TYPE_GPU);
    EXPECT(ANSWER(size_t, CL_DEVICE_MAX_WORK_GROUP_SIZE), 256);
    EXPECT(ANSWER(cl_ulong, CL_DEVICE_LOCAL_MEM_SIZE), 48 << 10);
    cl_kernel kernel = build(
        "#if defined cl_khr_fp16 || defined __opencl_c_pipes || !defined cl_khr_fp64\n#error\n#endif\n"
        "kernel void k(global int *out) { out[get_global_id(0)] = sub_group_reduce_add(1); }",
        "-cl-std=CL3.0");
    run(kernel, ITEMS, 64, BYTES, memory);
    EXPECT(memory[ITEMS - 1], 32);
}

// with: GANTRY_DEVICE_PROFILE=minimum
void valid_launch_gets_a_local_size_within_the_profile(void)
{
    run(build("kernel void k(global int *out) { out[get_global_id(0)] = get_local_size(0); }", ""), ITEMS, 0, BYTES, memory);
    EXPECT(memory[ITEMS - 1], 1);
}

// with: GANTRY_BUILD_OPTIONS=-DSTEP=7
void valid_build_gets_the_extra_options(void)
{
    run(build("kernel void k(global int *out) { *out = STEP * TIMES; }", "-DTIMES=2"), 1, 0, BYTES, memory);
    EXPECT(memory[0], 14);
}
