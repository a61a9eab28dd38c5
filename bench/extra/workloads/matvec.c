#include "workload.h"

enum { ROWS = 3000, COLUMNS = 1501, GROUP = 64 };

static float *a, *x;
static cl_mem y;
static struct kernel *kernel;

static void setup(void)
{
    a = random_floats(ROWS * COLUMNS, -1, 1);
    x = random_floats(COLUMNS, -1, 1);
    y = output_buffer(ROWS * sizeof(float));
    kernel = declare_kernel("multiply");
    set_args(kernel, MEM(input_buffer(a, ROWS * COLUMNS * sizeof(float))),
             MEM(input_buffer(x, COLUMNS * sizeof(float))), MEM(y), INT(ROWS), INT(COLUMNS));
}

static void enqueue(void)
{
    launch(kernel, RANGE(ROWS), RANGE(GROUP));
}

static void verify(void)
{
    const float *got = download(y);
    FOR_SAMPLE(row, ROWS, 7) {
        double want = 0;
        for (int j = 0; j < COLUMNS; j++)
            want += (double)a[row * COLUMNS + j] * x[j];
        expect_near(row, got[row], want, 1e-3);
    }
}

const struct workload workload_matvec = {
    .summary = "dense matrix times vector, accumulated in global memory",
    .bytes = 4.0 * ROWS * COLUMNS,
    .setup = setup, .enqueue = enqueue, .verify = verify,
};
