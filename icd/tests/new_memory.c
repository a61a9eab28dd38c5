/* New memory reads as zero, whatever its kind, its size and its first use. */
#include "harness.h"

/* From the C library's bins, from its large blocks, and from plain and huge pages. */
static const size_t SIZES[] = {4 << 10, 256 << 10, 1 << 20, 6 << 20};
enum { WIDTH = 1024, DIRT = 0xd1 };

static void expect_zero(const char *bytes, size_t size)
{
    CHECK(bytes[0] == 0 && !memcmp(bytes, bytes + 1, size - 1));
}

/* Leaves memory of this size for the next allocation to reuse. */
static void soil(size_t size)
{
    void *earlier = clSVMAlloc(context, 0, size, 0);
    CHECK(earlier);
    memset(earlier, DIRT, size);
    clSVMFree(context, earlier);
}

static cl_mem recycled_buffer(size_t size)
{
    soil(size);
    return MADE(clCreateBuffer(context, 0, size, NULL, &error));
}

#define FOR_EACH_SIZE(name)                                                                        \
    static void name##_at(size_t size);                                                            \
    TEST(name)                                                                                     \
    {                                                                                              \
        for (size_t i = 0; i < COUNT(SIZES); i++)                                                  \
            name##_at(SIZES[i]);                                                                   \
    }                                                                                              \
    static void name##_at(size_t size)

FOR_EACH_SIZE(a_buffer_is_zero_to_reads_copies_and_maps)
{
    expect_zero(contents(recycled_buffer(size)), size);
    cl_mem from = recycled_buffer(size), to = recycled_buffer(size);
    OK(clEnqueueCopyBuffer(queue, from, to, 0, 0, size, NO_EVENTS));
    expect_zero(contents(to), size);
    cl_mem mapped = recycled_buffer(size);
    expect_zero(MADE(clEnqueueMapBuffer(queue, mapped, 1, CL_MAP_READ, 0, size, NO_EVENTS, &error)),
                size);
}

FOR_EACH_SIZE(only_a_write_that_covers_a_buffer_and_runs_spares_the_clearing)
{
    cl_mem buffer = recycled_buffer(size);
    OK(clEnqueueFillBuffer(queue, buffer, "x", 1, 1, size - 1, NO_EVENTS));
    CHECK(!memcmp(contents(buffer), "\0xx", 3));

    buffer = recycled_buffer(size);
    cl_buffer_region end = {size / 2, size / 2};
    cl_mem part = MADE(clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &end, &error));
    OK(clEnqueueFillBuffer(queue, part, "x", 1, 0, size / 2, NO_EVENTS));
    char *got = contents(buffer);
    expect_zero(got, size / 2);
    CHECK(got[size / 2] == 'x' && got[size - 1] == 'x');

    buffer = recycled_buffer(size);
    cl_event gate = MADE(clCreateUserEvent(context, &error));
    OK(clEnqueueFillBuffer(queue, buffer, "x", 1, 0, size, 1, &gate, NULL));
    OK(clSetUserEventStatus(gate, -1));
    expect_zero(contents(buffer), size);
}

static void look(void *arguments)
{
    void **words = arguments;
    expect_zero(words[0], (size_t)words[1]);
}

FOR_EACH_SIZE(a_buffer_is_zero_to_kernels)
{
    cl_kernel kernel = build_kernel("kernel void k(global int *x) { x[get_global_id(0)]++; }", "");
    cl_mem buffer = recycled_buffer(size);
    SET_ARG(kernel, 0, buffer);
    launch(kernel, size / 4, 0);
    cl_int *got = contents(buffer);
    CHECK(got[0] == 1 && !memcmp(got, got + 1, size - 4));

    buffer = recycled_buffer(size);
    const void *arguments[] = {buffer, (void *)size}, *place = arguments;
    OK(clEnqueueNativeKernel(queue, look, arguments, sizeof arguments, 1, &buffer, &place,
                             NO_EVENTS));
    OK(clFinish(queue));
}

FOR_EACH_SIZE(an_image_is_zero)
{
    cl_image_format format = {CL_R, CL_UNSIGNED_INT8};
    size_t origin[3] = {0}, region[3] = {WIDTH, size / WIDTH, 1}, pitch;
    soil(size);
    cl_mem image = MADE(clCreateImage2D(context, 0, &format, WIDTH, region[1], 0, NULL, &error));
    expect_zero(MADE(clEnqueueMapImage(queue, image, CL_TRUE, CL_MAP_READ, origin, region, &pitch,
                                       NULL, NO_EVENTS, &error)),
                size);
}

FOR_EACH_SIZE(memory_with_an_address_is_zero_without_any_command)
{
    soil(size);
    expect_zero(clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, size, 0), size);
    soil(size);
    clHostMemAllocINTEL_fn allocate_unified = function("clHostMemAllocINTEL");
    expect_zero(MADE(allocate_unified(context, NULL, size, 0, &error)), size);

    soil(size);
    cl_mem_properties addressed[] = {MEM_DEVICE_PRIVATE_ADDRESS, CL_TRUE, 0};
    cl_mem buffer = MADE(clCreateBufferWithProperties(context, addressed, 0, size, NULL, &error));
    expect_zero(INFO(char *, clGetMemObjectInfo, buffer, MEM_DEVICE_ADDRESS), size);
}
