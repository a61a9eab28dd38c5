#include "workload.h"

enum { N = 1 << 18, SIZE = 50000, STEP = 7, GROUP = 128 };

static uint32_t *keys;
static cl_mem positions, hits;
static struct kernel *kernel;

static void setup(void)
{
    uint32_t *table = host_array(SIZE, sizeof *table);
    for (int i = 0; i < SIZE; i++)
        table[i] = STEP * (uint32_t)i;
    keys = host_array(N, sizeof *keys);
    for (int i = 0; i < N; i++)
        keys[i] = (uint32_t)random_below(STEP * (SIZE - 1));
    positions = output_buffer(N * sizeof *keys);
    hits = state_buffer(NULL, (N + 1) * sizeof *keys);
    kernel = declare_kernel("lower_bound");
    set_args(kernel, MEM(input_buffer(table, SIZE * sizeof *table)), UINT(SIZE),
             MEM(input_buffer(keys, N * sizeof *keys)), MEM(positions), MEM(hits));
}

static void enqueue(void)
{
    launch(kernel, RANGE(N), RANGE(GROUP));
}

static void verify(void)
{
    const uint32_t *got = download(positions), *list = download(hits);
    long long count = 0, sum = 0;
    for (int i = 0; i < N; i++) {
        expect_equal(i, got[i], (keys[i] + STEP - 1) / STEP);
        count += keys[i] % STEP == 0;
        sum += keys[i] % STEP == 0 ? i : 0;
    }
    expect_equal(0, list[0], count);
    for (int i = 1; i <= count; i++)
        sum -= list[i];
    expect_equal(0, sum, 0);
}

const struct workload workload_search = {
    .summary = "binary search, and an atomic append",
    .setup = setup, .enqueue = enqueue, .verify = verify,
};
