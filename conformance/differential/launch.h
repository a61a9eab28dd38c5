/* What the driver's host program and the oracle share: launches, buffers and reports.
 *
 * Either program serves one kernel after another. For each it reads the number of launches, the
 * binding and the launches, starts from the same contents, and reports them after every launch. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

enum { WORDS = 9216, BYTES = 4 * WORDS, MAX_GROUP = 128 };
enum { IN, OUT, TWIN, TOTALS, SPARSE, BUFFERS };
/* The words of `totals` from this one on are locks and flags, which each launch finds cleared. */
enum { SIGNALS = 6144 };
/* The words of `sparse` lie in islands. The last one is 4 GiB from the first. */
enum { ISLANDS = 9, ISLAND_BYTES = BYTES / ISLANDS, ISLAND_STRIDE = 1 << 29 };

/* How the buffers reach a kernel. arguments.py describes it. */
typedef struct {
    char memory[16], ways[BUFFERS][16];
    long leads[BUFFERS];
    int buffers; /* Whether `sparse` is among them. */
} Binding;

typedef struct {
    unsigned dimensions;
    size_t global[3], local[3], offset[3]; /* A local size of 0 is left to the driver. */
    int n;
    uint32_t m;
    int start;
    uint32_t islands;
    int aliased; /* Whether the kernel's `twin` is the same memory as its `out`. */
} Launch;

typedef struct {
    uint32_t words[BUFFERS][WORDS];
} Contents;

static Binding binding;
static Contents initial, contents;
static char *guarded[BUFFERS];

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

/* Reads `GLOBAL/LOCAL+OFFSET,START,N,M,ISLANDS,ALIASED`. */
static Launch read_launch(void)
{
    Launch l = {.global = {1, 1, 1}, .local = {1, 1, 1}};
    l.dimensions = read_sizes(l.global);
    read_sizes(l.local);
    read_sizes(l.offset);
    if (scanf("%d,%d,%u,%u,%d", &l.start, &l.n, &l.m, &l.islands, &l.aliased) != 5)
        fail("bad launch");
    return l;
}

/* Reads `MEMORY,WAY+LEAD,WAY+LEAD...`. */
static void read_binding(void)
{
    Binding *b = &binding;
    if (scanf(" %15[a-z]", b->memory) != 1)
        fail("bad binding");
    for (b->buffers = 0; b->buffers < BUFFERS; b->buffers++)
        if (scanf(",%15[a-z]%ld", b->ways[b->buffers], &b->leads[b->buffers]) != 2)
            break;
}

static size_t buffer_bytes(int buffer, size_t islands)
{
    return buffer == SPARSE ? (islands - 1) * ISLAND_STRIDE + ISLAND_BYTES : BYTES;
}

/* Each has unmapped gigabytes on either side, and starts with random, small and extreme words. */
static void create_buffers(void)
{
    static const uint32_t edges[] = {0, 1, 0x7fffffff, 0x80000000, 0xffffffff, 0xff, 0x8000, 32};
    size_t page = sysconf(_SC_PAGESIZE), gap = 3ul << 30;
    uint32_t state = 1;
    for (int buffer = 0; buffer < BUFFERS; buffer++) {
        size_t bytes = buffer_bytes(buffer, ISLANDS), room = (bytes + page - 1) / page * page;
        int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
        char *start = mmap(NULL, room + 2 * gap, PROT_NONE, flags, -1, 0);
        if (start == MAP_FAILED || mprotect(start + gap, room, PROT_READ | PROT_WRITE) != 0)
            fail("no memory for the buffers");
        guarded[buffer] = start + gap + room - bytes;
        for (int i = 0; i < (buffer == TOTALS ? SIGNALS : WORDS); i++) {
            state ^= state << 13, state ^= state >> 17, state ^= state << 5;
            uint32_t kind = state >> 29;
            initial.words[buffer][i] =
                kind == 0 ? edges[state % 8] : kind == 1 ? state % 16 : state * 9;
        }
    }
}

/* Gives the number of the next kernel's launches, or 0 at the end. The kernel gets so many seconds
 * of CPU time, which a busy machine does not shorten, and twenty times as many by the clock. */
static int start_kernel(int seconds)
{
    int launches;
    alarm(0);
    if (scanf("%d", &launches) != 1)
        return 0;
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = seconds}, NULL);
    alarm(20 * seconds);
    read_binding();
    contents = initial;
    return launches;
}

static char *island_of(char *const places[], int buffer, size_t island)
{
    return places[buffer] + island * (buffer == SPARSE ? ISLAND_STRIDE : ISLAND_BYTES);
}

/* Puts the contents where a launch will find them. */
static void lay_out(char *const places[])
{
    memset(&contents.words[TOTALS][SIGNALS], 0, 4 * (WORDS - SIGNALS));
    for (int buffer = 0; buffer < binding.buffers; buffer++)
        for (size_t i = 0; i < ISLANDS; i++)
            memcpy(island_of(places, buffer, i), (char *)contents.words[buffer] + i * ISLAND_BYTES,
                   ISLAND_BYTES);
}

static void collect(char *const places[], Contents *result)
{
    for (int buffer = 0; buffer < binding.buffers; buffer++)
        for (size_t i = 0; i < ISLANDS; i++)
            memcpy((char *)result->words[buffer] + i * ISLAND_BYTES, island_of(places, buffer, i),
                   ISLAND_BYTES);
}

/* What the kernel is given for a buffer. */
static char *given_address(char *const places[], int buffer, const Launch *l)
{
    return places[buffer == TWIN && l->aliased ? OUT : buffer] - binding.leads[buffer];
}

static void report(void)
{
    fwrite(contents.words[OUT], BYTES, binding.buffers - OUT, stdout);
    fflush(stdout);
}
