#include "workload.h"

enum { N = 8192, WORD = 48, PATTERN = 90, GROUP = 64 };

static unsigned char *words, pattern[PATTERN];
static cl_mem out;
static struct kernel *kernel;

static void setup(void)
{
    words = host_array(N, WORD);
    for (int i = 0; i < N * WORD; i++)
        words[i] = (unsigned char)random_below(4);
    for (int i = 0; i < PATTERN; i++)
        pattern[i] = (unsigned char)random_below(4);
    out = output_buffer(N * sizeof(int));
    kernel = declare_kernel("distances");
    set_args(kernel, MEM(input_buffer(words, N * WORD)), MEM(input_buffer(pattern, PATTERN)),
             MEM(out), INT(WORD), INT(PATTERN));
}

static void enqueue(void)
{
    launch(kernel, RANGE(N), RANGE(GROUP));
}

static int least(int a, int b)
{
    return a < b ? a : b;
}

static void verify(void)
{
    static int table[WORD + 1][PATTERN + 1];
    const int *got = download(out);
    FOR_SAMPLE(id, N, 37) {
        for (int i = 0; i <= WORD; i++)
            for (int j = 0; j <= PATTERN; j++)
                table[i][j] = !i || !j ? i + j
                    : least(least(table[i - 1][j], table[i][j - 1]) + 1,
                            table[i - 1][j - 1] + (words[id * WORD + i - 1] != pattern[j - 1]));
        expect_equal(id, got[id], table[WORD][PATTERN]);
    }
}

const struct workload workload_edit_distance = {
    .summary = "dynamic programming in a long private array",
    .setup = setup, .enqueue = enqueue, .verify = verify,
};
