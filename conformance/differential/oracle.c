/* Runs a kernel that was compiled as plain C, each work-item as a coroutine. It shares no code with
 * the driver. It fails if the items of a group do not all reach the same barriers. */
#include <ucontext.h>

#include "launch.h"

#include "dialect.h"
#undef global
#undef local

enum { STACK_BYTES = 1 << 16, FINISHED = -1 };

void k(const uint *in, uint *out, uint *twin, uint *totals, int n, uint m);

typedef struct {
    Item item;
    ucontext_t context;
    int line; /* Where it waits. */
    uint offered;
    char stack[STACK_BYTES];
} Coroutine;

const Item *item;
static Launch launch;
static Coroutine group[MAX_GROUP];
static uint group_size, current;
static ucontext_t scheduler;

void wait_at(int line)
{
    group[current].line = line;
    swapcontext(&group[current].context, &scheduler);
}

uint sum_at(int line, uint value, uint width, int is_scan)
{
    group[current].offered = value;
    wait_at(line);
    uint sum = 0;
    for (uint i = 0; i < (is_scan ? current + 1 : group_size); i++)
        sum += i / width == current / width ? group[i].offered : 0;
    wait_at(line);
    return sum;
}

static void run_item(void)
{
    uint *twin = buffers[launch.aliased ? OUT : TWIN];
    k(buffers[IN], buffers[OUT], twin, buffers[TOTALS], launch.n, launch.m);
    wait_at(FINISHED);
}

static void start_item(Coroutine *coroutine, Item shared, uint index)
{
    for (int dim = 0; dim < 2; dim++) {
        ulong id = dim ? index / shared.local_size[0] : index % shared.local_size[0];
        shared.local_id[dim] = id;
        shared.global_id[dim] = launch.offset[dim] + shared.group_id[dim] * launch.local[dim] + id;
    }
    coroutine->item = shared;
    getcontext(&coroutine->context);
    coroutine->context.uc_stack = (stack_t){.ss_sp = coroutine->stack, .ss_size = STACK_BYTES};
    makecontext(&coroutine->context, run_item, 0);
}

static void run_group(ulong x, ulong y)
{
    Item shared = {.group_id = {x, y}};
    for (int dim = 0; dim < 2; dim++) {
        ulong left = launch.global[dim] - shared.group_id[dim] * launch.local[dim];
        shared.local_size[dim] = min(left, launch.local[dim]);
        shared.global_size[dim] = launch.global[dim];
        shared.global_offset[dim] = launch.offset[dim];
    }
    group_size = shared.local_size[0] * shared.local_size[1];
    for (uint i = 0; i < group_size; i++)
        start_item(&group[i], shared, i);
    do {
        for (current = 0; current < group_size; current++) {
            item = &group[current].item;
            swapcontext(&scheduler, &group[current].context);
            if (group[current].line != group[0].line) {
                fprintf(stderr, "the items of a group are at different barriers\n");
                exit(1);
            }
        }
    } while (group[0].line != FINISHED);
}

int main(int argc, char **argv)
{
    fill_buffers();
    for (int argument = 1; argument < argc; argument++) {
        launch = parse_launch(argv[argument]);
        for (ulong y = 0; y * launch.local[1] < launch.global[1]; y++)
            for (ulong x = 0; x * launch.local[0] < launch.global[0]; x++)
                run_group(x, y);
        report_buffers();
    }
    return 0;
}
