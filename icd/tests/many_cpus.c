/* What must hold however many CPUs there are. CI runs it again with 256 of them claimed. */
#include "harness.h"

#include <sys/resource.h>

static int thread_count(void)
{
    char line[256];
    int count = 0;
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status) && sscanf(line, "Threads: %d", &count) != 1)
        continue;
    fclose(status);
    return count;
}

static cl_kernel summing(cl_mem out, cl_uint steps)
{
    cl_kernel kernel = build_kernel("kernel void k(global uint *out, uint steps) {"
                                    "    uint id = get_global_id(0), sum = 0;"
                                    "    for (uint i = 0; i < steps; i++) sum += id ^ i;"
                                    "    out[id] = sum;"
                                    "}",
                                    "");
    SET_ARG(kernel, 0, out);
    SET_ARG(kernel, 1, steps);
    return kernel;
}

/* `steps` is a power of two, so the xor only permutes the low bits. */
static void check_sums(cl_mem out, cl_uint items, cl_uint steps)
{
    cl_uint *sums = contents(out);
    for (cl_uint id = 0; id < items; id++)
        EQUAL(sums[id], (id & -steps) * steps + steps * (steps - 1) / 2);
}

TEST(tiny_launches_start_few_threads)
{
    cl_mem out = new_buffer(1024 * sizeof(cl_uint), NULL);
    cl_kernel kernel = summing(out, 4);
    for (int i = 0; i < 5000; i++) {
        launch(kernel, 1024, 0);
        OK(clFinish(queue));
    }
    check_sums(out, 1024, 4);
    /* A launch that is preempted looks long, and on a busy machine that adds a few. */
    int threads = thread_count();
    CHECK(threads > 0 && threads <= 32);
}

TEST(a_large_launch_fits_a_gibibyte_of_addresses)
{
    enum { ITEMS = 1 << 24 };
    EQUAL(setrlimit(RLIMIT_AS, &(struct rlimit){1 << 30, 1 << 30}), 0);
    cl_mem out = new_buffer(ITEMS * sizeof(cl_uint), NULL);
    cl_kernel kernel = summing(out, 64);
    for (int i = 0; i < 3; i++)
        launch(kernel, ITEMS, 0);
    check_sums(out, ITEMS, 64);
    CHECK(malloc(128 << 20));
}
