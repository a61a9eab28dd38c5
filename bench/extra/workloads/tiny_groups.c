#include "workload.h"

enum { N = 1500000, GROUP = 2 };

static float *in;
static cl_mem out;
static struct kernel *kernel;

static void setup(void)
{
    in = random_floats(N, 0.001f, 1);
    out = output_buffer(N * sizeof(float));
    kernel = declare_kernel("gamma_correct");
    set_args(kernel, MEM(input_buffer(in, N * sizeof(float))), MEM(out), FLOAT(0.45f), INT(N));
}

static void enqueue(void)
{
    launch(kernel, RANGE(N), RANGE(GROUP));
}

static void verify(void)
{
    const float *got = download(out);
    FOR_SAMPLE(i, N, 7)
        expect_near(i, got[i], pow(in[i], 0.45f), 4e-6);
}

const struct workload workload_tiny_groups = {
    .summary = "a power per element, in work-groups of two",
    .setup = setup, .enqueue = enqueue, .verify = verify,
};
