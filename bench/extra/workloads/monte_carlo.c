#include "workload.h"

enum { N = 32768, STEPS = 50, GROUP = 64 };

static cl_mem ends;
static struct kernel *kernel;

static void setup(void)
{
    ends = output_buffer(N * sizeof(float));
    kernel = declare_kernel("walk");
    set_args(kernel, MEM(ends), INT(STEPS));
}

static void enqueue(void)
{
    launch(kernel, RANGE(N), RANGE(GROUP));
}

static float uniform(uint32_t *state)
{
    *state = *state * 747796405u + 2891336453u;
    uint32_t word = (*state >> ((*state >> 28) + 4) ^ *state) * 277803737u;
    return (float)((word ^ word >> 22) >> 8) * 0x1p-24f + 0x1p-25f;
}

static void verify(void)
{
    const float *got = download(ends);
    FOR_SAMPLE(i, N, 31) {
        uint32_t state = (uint32_t)i;
        double position = 0;
        for (int step = 0; step < STEPS; step++) {
            double radius = sqrt(-2 * log(uniform(&state)));
            position += radius * cos(2 * M_PI * uniform(&state));
        }
        expect_near(i, got[i], position, 2e-4);
    }
}

const struct workload workload_monte_carlo = {
    .summary = "random walks: a generator, log, sqrt and cos in a loop",
    .setup = setup, .enqueue = enqueue, .verify = verify,
};
