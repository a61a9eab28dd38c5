/* What the driver's host program and the oracle share: the launches, their input and the report.
 * Each argument of either program describes one launch. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORDS = 8192, MAX_GROUP = 128 };
enum { IN, OUT, TWIN, TOTALS, BUFFERS };

typedef struct {
    size_t global[2], local[2], offset[2];
    int n;
    uint32_t m;
    int aliased; /* Whether the kernel's `twin` is the same buffer as its `out`. */
} Launch;

static uint32_t buffers[BUFFERS][WORDS];

static Launch parse_launch(const char *text)
{
    Launch l;
    if (sscanf(text, "%zux%zu/%zux%zu+%zux%zu,%d,%u,%d", &l.global[0], &l.global[1], &l.local[0],
               &l.local[1], &l.offset[0], &l.offset[1], &l.n, &l.m, &l.aliased) != 9) {
        fprintf(stderr, "bad launch: %s\n", text);
        exit(2);
    }
    return l;
}

/* Random words, with small ones and edge values among them. */
static void fill_buffers(void)
{
    static const uint32_t edges[] = {0, 1, 0x7fffffff, 0x80000000, 0xffffffff, 0xff, 0x8000, 32};
    uint32_t state = 1;
    for (int buffer = 0; buffer < BUFFERS; buffer++)
        for (int i = 0; i < WORDS; i++) {
            state ^= state << 13, state ^= state >> 17, state ^= state << 5;
            uint32_t kind = state >> 29;
            buffers[buffer][i] = kind == 0 ? edges[state % 8] : kind == 1 ? state % 16 : state * 9;
        }
}

static void report_buffers(void)
{
    fwrite(buffers[OUT], sizeof buffers[0], BUFFERS - OUT, stdout);
}
