#include "host.h"

#include <errno.h>

// error: invalid mix of map flags in clEnqueueMapBuffer [portability]
void map_flags_exclude_each_other(void)
{
    map(zeros(), CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION, BYTES);
}

// error: image in place of a buffer in clEnqueueWriteBuffer [portability]
void image_is_written_as_a_buffer(void)
{
    OK(clEnqueueWriteBuffer(queue, make_image(16), CL_TRUE, 0, BYTES, memory, NO_EVENTS));
}

// error: device type with unknown bits in clGetDeviceIDs [portability]
void all_devices_as_minus_one(void)
{
    OK(clGetDeviceIDs(platform, -1, 1, &device, NULL));
}

// error: copy whose source and destination overlap in clEnqueueCopyBuffer [portability]
void copy_into_a_sub_buffer_of_the_source(void)
{
    cl_mem buffer = zeros();
    cl_buffer_region half = { BYTES / 2, BYTES / 2 };
    cl_mem part = CREATE(clCreateSubBuffer, buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &half);
    OK(clEnqueueCopyBuffer(queue, buffer, part, BYTES / 2 + 4, 0, 64, NO_EVENTS));
}

// warning: launch of no work-items in clEnqueueNDRangeKernel [portability]
void empty_launch(void)
{
    launch(build("kernel void k() {}", ""), 0, 0);
}

// error: launch with over 4194304 bytes in a constant buffer in clEnqueueNDRangeKernel [portability]
void constant_buffer_above_the_reported_limit(void)
{
    cl_kernel kernel = build("kernel void k(constant int *table) {}", "");
    set_buffer(kernel, 0, make_buffer(5 * MIB, NULL));
    launch(kernel, 1, 0);
}

// error: access qualifier on what is no image or pipe in clBuildProgram [portability]
// error: kernel parameter whose size depends on the device in clBuildProgram [portability]
// error: storage class 'auto' or 'register' in clBuildProgram [portability]
// error: scalar that is wider than the vector's components in clBuildProgram [portability]
// error: '++' or '--' on a vector of floats in clBuildProgram [portability]
// says: 4 | v = v * 0.5;
void source_that_clang_refuses(void)
{
    build("kernel void k(global read_only float4 *in,\n"
          "size_t count) {\n"
          "register float4 v = *in;\n"
          "v = v * 0.5;\n"
          "v++; }", "");
}

// error: storage class 'auto' or 'register' in clBuildProgram [portability]
// says: 1 | kernel void k() { register int i; }
void binary_from_an_earlier_run(void)
{
    static unsigned char binary[1 << 16];
    const unsigned char *pointer = binary;
    size_t size;
    if (!getenv("STEP")) {
        // Only the second run reports, and it gets nothing but the binary.
        execlp("sh", "sh", "-c", "GANTRY_CHECK=bounds STEP=save \"$0\" > binary && STEP=load \"$0\" < binary",
            program_invocation_name, NULL);
    } else if (!strcmp(getenv("STEP"), "save")) {
        cl_program program = make_program("kernel void k() { register int i; }");
        build_program(program, "");
        OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
        OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof pointer, &pointer, NULL));
        fwrite(binary, 1, size, stdout);
    } else {
        size = fread(binary, 1, sizeof binary, stdin);
        build_program(CREATE(clCreateProgramWithBinary, context, 1, &device, &size, &pointer, NULL), "");
    }
}
