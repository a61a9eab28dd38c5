/* What the driver's host program and the oracle share: launches, buffers and reports.
 *
 * Either program serves one kernel after another. For each it reads the number of launches and the
 * launches, starts from the same buffers, and writes the buffers out after every launch. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { WORDS = 9216, BYTES = 4 * WORDS, MAX_GROUP = 128, LOCK = 14, SECONDS_PER_KERNEL = 60 };
enum { IN, OUT, TWIN, TOTALS, BUFFERS };

typedef struct {
    unsigned dimensions;
    size_t global[3], local[3], offset[3]; /* A local size of 0 is left to the driver. */
    int n;
    uint32_t m;
    int aliased; /* Whether the kernel's `twin` is the same buffer as its `out`. */
} Launch;

static uint32_t *buffers[BUFFERS], initial[BUFFERS][WORDS];

static void fail(const char *why)
{
    fprintf(stderr, "%s\n", why);
    exit(1);
}

/* Reads sizes such as `8x2` and the character after them. Gives how many there were. */
static unsigned read_sizes(size_t sizes[3])
{
    for (unsigned count = 0; count < 3 && scanf("%zu", &sizes[count]) == 1; count++)
        if (getchar() != 'x')
            return count + 1;
    fail("bad sizes");
    return 0;
}

/* Reads `GLOBAL/LOCAL+OFFSET,N,M,ALIASED`. */
static Launch read_launch(void)
{
    Launch l = {.global = {1, 1, 1}, .local = {1, 1, 1}};
    l.dimensions = read_sizes(l.global);
    read_sizes(l.local);
    read_sizes(l.offset);
    if (scanf("%d,%u,%d", &l.n, &l.m, &l.aliased) != 3)
        fail("bad launch");
    return l;
}

/* Each has unmapped gigabytes on either side, and holds random, small and extreme words. */
static void create_buffers(void)
{
    static const uint32_t edges[] = {0, 1, 0x7fffffff, 0x80000000, 0xffffffff, 0xff, 0x8000, 32};
    size_t page = sysconf(_SC_PAGESIZE), room = (BYTES + page - 1) / page * page, gap = 3ul << 30;
    uint32_t state = 1;
    for (int buffer = 0; buffer < BUFFERS; buffer++) {
        char *start = mmap(NULL, room + 2 * gap, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (start == MAP_FAILED || mprotect(start + gap, room, PROT_READ | PROT_WRITE) != 0)
            fail("no memory for the buffers");
        buffers[buffer] = (uint32_t *)(start + gap + room - BYTES);
        for (int i = 0; i < WORDS; i++) {
            state ^= state << 13, state ^= state >> 17, state ^= state << 5;
            uint32_t kind = state >> 29;
            initial[buffer][i] = kind == 0 ? edges[state % 8] : kind == 1 ? state % 16 : state * 9;
        }
    }
    initial[TOTALS][LOCK] = 0;
}

/* Gives the number of the next kernel's launches, or 0 at the end. */
static int start_kernel(void)
{
    int launches;
    alarm(0);
    if (scanf("%d", &launches) != 1)
        return 0;
    alarm(SECONDS_PER_KERNEL);
    for (int buffer = 0; buffer < BUFFERS; buffer++)
        memcpy(buffers[buffer], initial[buffer], BYTES);
    return launches;
}

static void report_buffers(void)
{
    for (int buffer = OUT; buffer < BUFFERS; buffer++)
        fwrite(buffers[buffer], BYTES, 1, stdout);
    fflush(stdout);
}
