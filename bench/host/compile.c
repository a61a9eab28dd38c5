/* The time that the compiler takes before any kernel is launched, by the size of the source. */
#include <stdarg.h>
#include <stdio.h>

#include "modes.h"
#include "outcome.h"
#include "timing.h"

/* A library of hash functions, of which the kernel uses one, as in a password cracker. */
enum { LARGE_BYTES = 1300000, MAX_FUNCTION_BYTES = 4096, ROUNDS = 16, ITEMS = 64 };
static const double BUDGET_SECONDS = 0.5;

static char source[LARGE_BYTES + 2 * MAX_FUNCTION_BYTES];
static size_t length, library_length;
static unsigned salt; /* makes each source new to any cache */
static bool separately;

static void append(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    length += (size_t)vsnprintf(source + length, sizeof source - length, format, arguments);
    va_end(arguments);
}

static unsigned round_constant(unsigned function, unsigned round)
{
    return (function * ROUNDS + round + 1) * 0x9e3779b9u;
}

static void write_library(size_t bytes)
{
    for (unsigned function = 0; length < bytes; function++) {
        append("uint hash_%u(uint x)\n{\n    uint state[2] = {x, 1}, sum;\n", function);
        for (unsigned round = 0; round < ROUNDS; round++) {
            unsigned own = round % 2, other = 1 - own;
            append("    sum = state[%u] + (state[%u] ^ state[%u] >> 3) + 0x%08xu;\n", own, other,
                   other, round_constant(function, round));
            append("    state[%u] = sum << 7 | sum >> 25;\n", own);
        }
        append("    return state[0] ^ state[1];\n}\n");
    }
    library_length = length;
}

static unsigned hash_0(unsigned x)
{
    unsigned state[2] = {x, 1};
    for (unsigned round = 0; round < ROUNDS; round++) {
        unsigned other = state[(round + 1) % 2];
        unsigned sum = state[round % 2] + (other ^ other >> 3) + round_constant(0, round);
        state[round % 2] = sum << 7 | sum >> 25;
    }
    return state[0] ^ state[1];
}

static void write_kernel(void)
{
    length = library_length;
    append("__kernel void k(__global uint *out)\n"
           "{\n"
           "    uint i = get_global_id(0);\n"
           "    uint sum = %uu;\n"
           "    for (uint j = 0; j < i; j++) {\n"
           "        if (j %% 2 == 0)\n"
           "            sum += %s(j);\n"
           "    }\n"
           "    out[i] = sum;\n"
           "}\n",
           ++salt, library_length ? "hash_0" : "");
}

static cl_program build(void)
{
    cl_int code;
    const char *text = source;
    cl_program program = clCreateProgramWithSource(context, 1, &text, &length, &code);
    require_success(code, "clCreateProgramWithSource");
    if (!separately) {
        CL(clBuildProgram(program, 1, &device, "", NULL, NULL));
        return program;
    }
    CL(clCompileProgram(program, 1, &device, "", 0, NULL, NULL, NULL, NULL));
    cl_program linked = clLinkProgram(context, 1, &device, "", 1, &program, NULL, NULL, &code);
    require_success(code, "clLinkProgram");
    CL(clReleaseProgram(program));
    return linked;
}

static double time_build(void)
{
    write_kernel();
    double start = now();
    cl_program program = build();
    double seconds = now() - start;
    CL(clReleaseProgram(program));
    return seconds;
}

static void verify(void)
{
    cl_int code;
    cl_program program = build();
    cl_kernel kernel = clCreateKernel(program, "k", &code);
    require_success(code, "clCreateKernel");
    cl_mem out = state_buffer(NULL, ITEMS * sizeof(cl_uint));
    CL(clSetKernelArg(kernel, 0, sizeof out, &out));
    CL(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){ITEMS}, NULL, 0, NULL, NULL));
    const cl_uint *got = download(out);
    for (unsigned i = 0, sum = salt; i < ITEMS; i++) {
        expect_equal(i, got[i], sum);
        if (i % 2 == 0)
            sum += library_length ? hash_0(i) : i;
    }
    CL(clReleaseKernel(kernel));
    CL(clReleaseProgram(program));
}

static void measure(size_t library_bytes)
{
    if (library_bytes)
        write_library(library_bytes);
    report_number("seconds", median_of(time_build, BUDGET_SECONDS));
    report_peak_rss();
    verify();
}

void measure_compile_small(void)
{
    measure(0);
}

void measure_compile_medium(void)
{
    measure(LARGE_BYTES / 10);
}

void measure_compile_large(void)
{
    measure(LARGE_BYTES);
}

void measure_link_large(void)
{
    separately = true;
    measure(LARGE_BYTES);
}

void print_large_source(void)
{
    write_library(LARGE_BYTES);
    write_kernel();
    fputs(source, stdout);
}
