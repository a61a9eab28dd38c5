#include "workload.h"

enum { N = 2000003, ITEMS = 2 };

static float *in;
static cl_mem out;
static struct kernel *kernel;

static void setup(void)
{
    in = random_floats(N, -4, 4);
    out = output_buffer(N * sizeof(float));
    kernel = declare_kernel("logistic");
    set_args(kernel, MEM(input_buffer(in, N * sizeof(float))), MEM(out), FLOAT(2), UINT(N));
}

static void enqueue(void)
{
    launch(kernel, RANGE(ITEMS), RANGE(1));
}

static void verify(void)
{
    const float *got = download(out);
    FOR_SAMPLE(i, N, 7)
        expect_near(i, got[i], 1 / (1 + exp(-2.0 * in[i])), 1e-6);
}

const struct workload workload_per_core = {
    .summary = "one work-item per core, with a long inner loop",
    .setup = setup, .enqueue = enqueue, .verify = verify,
};
