#include "workload.h"

enum { N = 2000000, GROUP = 128, GROUPS = 256 };
#define LONG(x) {sizeof(cl_long), &(cl_long){x}}

static float *x, *y;
static cl_mem z;
static struct kernel *kernel;

static void setup(void)
{
    x = random_floats(N, -2, 2);
    y = random_floats(N, -2, 2);
    z = output_buffer(N * sizeof(float));
    kernel = declare_kernel("combine");
    set_args(kernel, MEM(z), LONG(0), MEM(input_buffer(x, N * sizeof(float))), LONG(0),
             MEM(input_buffer(y, N * sizeof(float))), LONG(0), FLOAT(0.5f), FLOAT(1.5f), LONG(N));
}

static void enqueue(void)
{
    launch(kernel, RANGE(GROUPS * GROUP), RANGE(GROUP));
}

static void verify(void)
{
    const float *got = download(z);
    FOR_SAMPLE(i, N, 7) {
        double term = 0.5 * x[i] + 1.5 * y[i];
        expect_near(i, got[i], term > 0 ? tanh(term) : 0.01 * term, 2e-6);
    }
}

const struct workload workload_elementwise = {
    .summary = "generated element-wise code with a grid-stride loop",
    .setup = setup, .enqueue = enqueue, .verify = verify,
};
