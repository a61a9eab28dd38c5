/* Runs kernels that were compiled as plain C, each work-item as a coroutine. It shares no code with
 * the driver. It fails if items that wait for each other do so at different places. */
#undef _FORTIFY_SOURCE /* It would refuse a jump to another stack. */
#include <setjmp.h>
#include <ucontext.h>

#include "launch.h"

#include "dialect.h"
#undef kernel
#undef global
#undef local

enum { STACK_BYTES = 1 << 17, SECONDS = 60 };

typedef struct {
    void (*run)(char **given, int n, uint m, int start, uint islands, uint *fixed, uint *tile);
    uint sub_group_size;
} Kernel;

extern const Kernel kernels[];

typedef struct {
    Item item;
    enum { READY, WAITING, FINISHED } state;
    int line;   /* Where it waits, */
    uint width; /* and for a run of how many. */
    uint offered;
    jmp_buf resume; /* Unlike swapcontext, a jump makes no system call. */
} Coroutine;

const Item *item;
uint sub_group_size;
static const Kernel *kernel;
static Launch launch;
static Coroutine group[MAX_GROUP];
static uint group_size, current;
static jmp_buf scheduler;

static void pause_item(int state)
{
    group[current].state = state;
    if (!_setjmp(group[current].resume))
        _longjmp(scheduler, 1);
}

void wait_at(int line, uint width)
{
    group[current].line = line;
    group[current].width = width;
    pause_item(WAITING);
}

uint combine_at(int line, uint width, Combination how, uint value, uint first, uint end)
{
    group[current].offered = value;
    wait_at(line, width);
    uint start = current / width * width, total = how == LEAST ? -1u : 0;
    for (uint i = start + first; i < min(start + end, group_size); i++) {
        uint x = group[i].offered;
        total = how == SUM ? total + x : how == LEAST ? min(total, x) : max(total, x);
    }
    wait_at(line, width);
    return total;
}

void swizzle(void *vector, size_t size, const char *digits)
{
    char result[16 * sizeof(ulong)];
    for (size_t i = 0; digits[i]; i++) {
        size_t from = digits[i] < 'a' ? digits[i] - '0' : digits[i] - 'a' + 10;
        memcpy(result + i * size, (char *)vector + from * size, size);
    }
    memcpy(vector, result, strlen(digits) * size);
}

static void run_items(void)
{
    static uint tile[MAX_GROUP];
    for (;;) {
        pause_item(FINISHED);
        char *given[BUFFERS];
        for (int buffer = 0; buffer < binding.buffers; buffer++)
            given[buffer] = given_address(guarded, buffer, &launch);
        uint *fixed = (uint *)guarded[TOTALS];
        kernel->run(given, launch.n, launch.m, launch.start, launch.islands, fixed, tile);
    }
}

static void create_coroutines(void)
{
    static char stacks[MAX_GROUP][STACK_BYTES];
    for (current = 0; current < MAX_GROUP; current++) {
        ucontext_t context;
        getcontext(&context);
        context.uc_stack = (stack_t){.ss_sp = stacks[current], .ss_size = STACK_BYTES};
        makecontext(&context, run_items, 0);
        if (!_setjmp(scheduler))
            setcontext(&context);
    }
}

/* Lets the run of items that `member` waits for go on, if all that are left of it are there. */
static void release(uint member)
{
    uint width = group[member].width, start = member / width * width;
    uint end = min(start + width, group_size);
    for (uint i = start; i < end; i++)
        if (group[i].state != FINISHED && (group[i].state != WAITING || group[i].width != width))
            return;
    for (uint i = start; i < end; i++)
        if (group[i].state == WAITING) {
            if (group[i].line != group[member].line)
                fail("items are at different barriers");
            group[i].state = READY;
        }
}

static void run_group(const ulong id[3])
{
    Item shared;
    group_size = 1;
    for (int dim = 0; dim < 3; dim++) {
        shared.group_id[dim] = id[dim];
        shared.enqueued_size[dim] = launch.local[dim];
        shared.global_size[dim] = launch.global[dim];
        shared.global_offset[dim] = launch.offset[dim];
        shared.local_size[dim] =
            min(launch.global[dim] - id[dim] * launch.local[dim], launch.local[dim]);
        group_size *= shared.local_size[dim];
    }
    shared.group_size = group_size;
    for (shared.number = 0; shared.number < group_size; shared.number++) {
        for (ulong dim = 0, rest = shared.number; dim < 3; rest /= shared.local_size[dim++]) {
            shared.local_id[dim] = rest % shared.local_size[dim];
            shared.global_id[dim] =
                launch.offset[dim] + id[dim] * launch.local[dim] + shared.local_id[dim];
        }
        group[shared.number].item = shared;
        group[shared.number].state = READY;
    }
    for (volatile int moved = 1; moved--;) {
        for (current = 0; current < group_size; current++)
            if (group[current].state == READY) {
                item = &group[current].item;
                moved = 1;
                if (!_setjmp(scheduler))
                    _longjmp(group[current].resume, 1);
            }
        for (uint i = 0; i < group_size; i++)
            if (group[i].state == WAITING)
                release(i);
    }
    for (uint i = 0; i < group_size; i++)
        if (group[i].state != FINISHED)
            fail("items wait for each other in a circle");
}

static void run_launch(void)
{
    ulong id[3];
    for (int dim = 0; dim < 3; dim++)
        launch.local[dim] = max(launch.local[dim], 1ul);
    for (id[2] = 0; id[2] * launch.local[2] < launch.global[2]; id[2]++)
        for (id[1] = 0; id[1] * launch.local[1] < launch.global[1]; id[1]++)
            for (id[0] = 0; id[0] * launch.local[0] < launch.global[0]; id[0]++)
                run_group(id);
}

int main(void)
{
    create_buffers();
    create_coroutines();
    kernel = kernels;
    for (int launches; (launches = start_kernel(SECONDS)) > 0; kernel++) {
        sub_group_size = kernel->sub_group_size;
        while (launches-- > 0) {
            launch = read_launch();
            lay_out(guarded);
            run_launch();
            collect(guarded, &contents);
            report();
        }
    }
    return 0;
}
