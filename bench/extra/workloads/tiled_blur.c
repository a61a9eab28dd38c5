#include "workload.h"

enum { WIDTH = 1500, HEIGHT = 1000, PIXELS = WIDTH * HEIGHT, TILE = 16, RADIUS = 2 };

static unsigned char *in;
static cl_mem out;
static struct kernel *kernel;

static void setup(void)
{
    in = random_bytes(PIXELS);
    out = output_buffer(PIXELS);
    kernel = declare_kernel("blur");
    set_args(kernel, MEM(input_buffer(in, PIXELS)), MEM(out), INT(WIDTH), INT(HEIGHT));
}

static void enqueue(void)
{
    launch(kernel, RANGE(WIDTH, HEIGHT), RANGE(TILE, TILE));
}

static void verify(void)
{
    const unsigned char *got = download(out);
    FOR_SAMPLE(i, PIXELS, 13) {
        int sum = 0;
        for (int y = i / WIDTH - RADIUS; y <= i / WIDTH + RADIUS; y++)
            for (int x = i % WIDTH - RADIUS; x <= i % WIDTH + RADIUS; x++)
                sum += in[clamp_int(y, 0, HEIGHT - 1) * WIDTH + clamp_int(x, 0, WIDTH - 1)];
        expect_equal(i, got[i], (sum + 12) / 25);
    }
}

const struct workload workload_tiled_blur = {
    .summary = "box filter on bytes through a local tile with a halo",
    .setup = setup, .enqueue = enqueue, .verify = verify,
};
