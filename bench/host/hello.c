/* The smallest useful OpenCL program, for start-up time and memory footprint. */
#include "modes.h"
#include "outcome.h"
#include "timing.h"

enum { N = 1024 };

static const char SOURCE[] = "__kernel void square(__global int *out)\n"
                             "{\n"
                             "    int i = get_global_id(0);\n"
                             "    out[i] = i * i;\n"
                             "}\n";

void measure_hello(void)
{
    struct kernel *kernel = declare_kernel("square");
    build_program(SOURCE);
    cl_mem out = output_buffer(N * sizeof(int));
    set_args(kernel, MEM(out));
    launch(kernel, RANGE(N), DRIVER_CHOICE);
    const int *got = download(out);
    double result_at = now();

    for (int i = 0; i < N; i++)
        expect_equal(i, got[i], i * i);
    report_number("result_at", result_at);
    report_peak_rss();
    report_device();
}
