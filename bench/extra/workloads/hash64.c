#include "workload.h"

enum { N = 1 << 19, ROUNDS = 24, BUCKETS = 1000003, GROUP = 256 };

static uint64_t *keys;
static cl_mem out;
static struct kernel *kernel;

static void setup(void)
{
    keys = random_bytes(N * sizeof *keys);
    out = output_buffer(N * sizeof(uint32_t));
    kernel = declare_kernel("buckets");
    set_args(kernel, MEM(input_buffer(keys, N * sizeof *keys)), MEM(out), UINT(ROUNDS),
             UINT(BUCKETS));
}

static void enqueue(void)
{
    launch(kernel, RANGE(N), RANGE(GROUP));
}

static void verify(void)
{
    const uint32_t *got = download(out);
    FOR_SAMPLE(i, N, 11) {
        uint64_t h = keys[i];
        for (int round = 0; round < ROUNDS; round++) {
            h += 0x9e3779b97f4a7c15;
            h = (h ^ h >> 30) * 0xbf58476d1ce4e5b9;
            h = (h << 23 | h >> 41) ^ h >> 27;
        }
        expect_equal(i, got[i], (long long)(h % BUCKETS));
    }
}

const struct workload workload_hash64 = {
    .summary = "64-bit multiplications, rotations and a remainder",
    .setup = setup, .enqueue = enqueue, .verify = verify,
};
