/* The call sequences of programs that no distribution packages: HPXCL, Clover's program tests, and
 * OpenCLTemplate on Cloo. */
#include "harness.h"

#include <pthread.h>
#include <sched.h>

static cl_program from_strings(cl_uint count, const char **strings)
{
    return MADE(clCreateProgramWithSource(context, count, strings, NULL, &error));
}

/* A program that is made from the binary of another, which is released first. */
static cl_program through_binary(cl_program program)
{
    size_t size = INFO(size_t, clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
    const unsigned char *binary = malloc(size);
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    OK(clReleaseProgram(program));
    cl_int status = CL_INVALID_VALUE;
    program = MADE(clCreateProgramWithBinary(context, 1, &device, &size, &binary, &status, &error));
    OK(status);
    free((void *)binary);
    return program;
}

static bool log_has(cl_program program, const char *text)
{
    size_t size;
    OK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size));
    char log[size];
    OK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL));
    return strstr(log, text);
}

static void CL_CALLBACK count_build(cl_program program, void *builds)
{
    (void)program;
    ++*(atomic_int *)builds;
}

/* Waits for the callback whatever the outcome. */
static cl_build_status build_in_background(cl_program program)
{
    atomic_int builds = 0;
    cl_int code = clBuildProgram(program, 1, &device, "", count_build, &builds);
    CHECK(code == CL_SUCCESS || code == CL_BUILD_PROGRAM_FAILURE);
    await_count(&builds, 1);
    return INFO(cl_build_status, clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_STATUS);
}

static void *build_reload_launch_and_poll(void *unused)
{
    cl_program program = from_strings(1, (const char *[]){"kernel void k() { unheard_of(); }"});
    EQUAL(build_in_background(program), CL_BUILD_ERROR);
    CHECK(log_has(program, "unheard_of"));

    /* The private array is larger than the caller's stack. */
    const char *source = "kernel void k(global int *x) {\n"
                         "    int squares[50000], i = get_global_id(0);\n"
                         "    for (int n = 0; n < 50000; n++) squares[n] = n % 1000 * (n % 1000);\n"
                         "    x[i] = squares[x[i]];\n"
                         "}\n";
    program = from_strings(1, &source);
    EQUAL(build_in_background(program), CL_BUILD_SUCCESS);
    program = through_binary(program);
    EQUAL(build_in_background(program), CL_BUILD_SUCCESS);

    cl_command_queue unordered = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_kernel kernel = MADE(clCreateKernel(program, "k", &error));
    cl_int values[4] = {1, 2002, 30003, 49004}, evens[2];
    cl_mem buffer = new_buffer(sizeof values, NULL);
    SET_ARG(kernel, 0, buffer);
    const size_t items = COUNT(values), zero[3] = {0}, column[3] = {sizeof(cl_int), 2, 1};
    cl_event written, ran, read;
    OK(clEnqueueWriteBuffer(unordered, buffer, CL_FALSE, 0, sizeof values, values, 0, NULL,
                            &written));
    OK(clEnqueueNDRangeKernel(unordered, kernel, 1, NULL, &items, NULL, 1, &written, &ran));
    OK(clEnqueueReadBufferRect(unordered, buffer, CL_FALSE, zero, zero, column, 2 * sizeof(cl_int),
                               0, 0, 0, evens, 1, &ran, &read));
    while (status_of(read) > CL_COMPLETE)
        sched_yield();
    EQUAL(status_of(read), CL_COMPLETE);
    EQUAL(evens[0], 1);
    EQUAL(evens[1], 9);
    return unused;
}

TEST(hpxcl_builds_reloads_and_polls_without_a_flush_on_a_small_stack)
{
    pthread_attr_t small;
    pthread_t thread;
    OK(pthread_attr_init(&small));
    OK(pthread_attr_setstacksize(&small, 128 << 10));
    OK(pthread_create(&thread, &small, build_reload_launch_and_poll, NULL));
    OK(pthread_join(thread, NULL));
}

TEST(clover_makes_its_eight_program_calls)
{
    static const char SOURCE[] = "#warning look here\nkernel void k(global int *x) { *x = 8; }\n";
    const char *source = SOURCE;
    const size_t length_with_nul = sizeof SOURCE;
    cl_device_id found;
    OK(clGetDeviceIDs(NULL, CL_DEVICE_TYPE_DEFAULT, 1, &found, NULL));
    CHECK(found == device);
    REFUSED(clCreateProgramWithSource(context, 0, &source, NULL, &error), CL_INVALID_VALUE);
    REFUSED(clCreateProgramWithSource(context, 1, NULL, NULL, &error), CL_INVALID_VALUE);

    cl_program program =
        MADE(clCreateProgramWithSource(context, 1, &source, &length_with_nul, &error));
    OK(clRetainProgram(program));
    EQUAL(INFO(cl_uint, clGetProgramInfo, program, CL_PROGRAM_REFERENCE_COUNT), 2);
    OK(clReleaseProgram(program));
    OK(clUnloadCompiler());
    OK(clBuildProgram(program, 1, &device, "", NULL, NULL));
    CHECK(log_has(program, "look here"));

    program = through_binary(program);
    OK(clBuildProgram(program, 1, &device, "", NULL, NULL));
    EQUAL(result_of(program), 8);
}

/* Whether a word of a device's string, counting from 1, is a bare N.N. */
static bool word_is_a_version(cl_device_info name, int position)
{
    char text[256], extra;
    unsigned major, minor;
    OK(clGetDeviceInfo(device, name, sizeof text, text, NULL));
    const char *word = strtok(text, " ");
    while (--position > 0)
        word = strtok(NULL, " ");
    return sscanf(word, "%u.%u%c", &major, &minor, &extra) == 2;
}

TEST(opencltemplate_falls_back_on_the_cpu_and_scales_an_image_out_of_order)
{
    cl_context_properties own[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
    REFUSED(clCreateContextFromType(own, CL_DEVICE_TYPE_GPU, NULL, NULL, &error),
            CL_DEVICE_NOT_FOUND);
    context = MADE(clCreateContextFromType(own, CL_DEVICE_TYPE_CPU, NULL, NULL, &error));
    CHECK(word_is_a_version(CL_DEVICE_VERSION, 2));
    CHECK(word_is_a_version(CL_DEVICE_OPENCL_C_VERSION, 3));
    queue = MADE(clCreateCommandQueue(context, device, 0, &error));
    cl_command_queue unordered =
        MADE(clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, &error));

    const char *strings[] = {
        "#define M_PI 3.14f\n",
        "kernel void k(global read_only float *by, image2d_t in, write_only image2d_t out) {\n",
        "    int2 at = (int2)(get_global_id(0), 0);\n"
        "    write_imagef(out, at, *by * read_imagef(in, at));\n"
        "}\n",
    };
    cl_program program = from_strings(2, strings);
    EQUAL(clBuildProgram(program, 1, &device, "", NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
    CHECK(log_has(program, "error"));
    program = from_strings(3, strings);
    OK(clBuildProgram(program, 1, &device, "", NULL, NULL));

    const cl_image_format format = {CL_RGBA, CL_FLOAT};
    const size_t origin[3] = {0}, region[3] = {2, 1, 1};
    float pixels[8] = {0, 1, 2, 3, 4, 5, 6, 7};
    cl_mem in =
        MADE(clCreateImage2D(context, CL_MEM_COPY_HOST_PTR, &format, 2, 1, 0, pixels, &error));
    cl_mem out = MADE(clCreateImage2D(context, CL_MEM_READ_WRITE, &format, 2, 1, 0, NULL, &error));
    cl_mem factor = new_buffer(sizeof(float), &(float){3});
    cl_kernel kernel = MADE(clCreateKernel(program, "k", &error));
    SET_ARG(kernel, 0, factor);
    SET_ARG(kernel, 1, in);
    SET_ARG(kernel, 2, out);
    cl_event ran;
    OK(clEnqueueNDRangeKernel(unordered, kernel, 2, NULL, region, NULL, 0, NULL, &ran));
    OK(clEnqueueReadImage(queue, out, CL_TRUE, origin, region, 0, 0, pixels, 1, &ran, NULL));
    for (size_t i = 0; i < COUNT(pixels); i++)
        CHECK(pixels[i] == 3 * i);
}
