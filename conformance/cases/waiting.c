// Whatever ends when work-items run one after another ends here, however it waits. Each kernel
// counts its items in s[1], and has enough arithmetic for lanes to pay.
#include "case.h"

static const char *prelude =
    "#define WORK { uint x = s[2]; _Pragma(\"unroll\") for (int r = 0; r < 16; r++) \\\n"
    "    x = (x ^ x >> 7) * 31 + ID; own[ID] = x; }\n"
    "#define ID (get_global_id(1) * get_global_size(0) + get_global_id(0))\n"
    "#define RANK ((get_group_id(1) * get_num_groups(0) + get_group_id(0)) * 64 \\\n"
    "    + get_local_id(1) * get_local_size(0) + get_local_id(0))\n"
    "#define V ((volatile global int *)s)\n"
    "#define COUNT V[1]++; mem_fence(CLK_GLOBAL_MEM_FENCE);\n"
    "__attribute__((noinline)) void attempt(global int *s, int *got) { *got = !atomic_xchg(s, 1); }\n"
    "__attribute__((noinline)) int read(const int *at) { return *at; }\n"
    "typedef struct { int w[40]; } Block;\n"
    "kernel void k(global int *s, global int *own) {\n";

static const char *bodies[] = {
    // A semaphore, a ticket lock, and a lock in a bit.
    "WORK while (atomic_sub(s, 2) < 0) atomic_add(s, 2); COUNT atomic_add(s, 2);",
    "WORK while (atomic_inc(s) >= 1) atomic_dec(s); COUNT atomic_dec(s);",
    "WORK int t = atomic_inc(s); while (atomic_add(s + 3, 0) != t); COUNT atomic_inc(s + 3);",
    "WORK while (atomic_or(s, 4) & 4); COUNT atomic_and(s, ~4);",
    // It looks like a retry, but does not expect what it read.
    "WORK int e; do e = V[0] & ~1; while (atomic_cmpxchg(s, e, e | 1) != e); COUNT V[0] = 0;",
    // The outcome reaches the test through memory, a call or a branch.
    "WORK int got[9] = { 0 }, at = s[2] + ID % 9; while (!got[at]) got[at] = !atomic_xchg(s, 1);"
    "COUNT V[0] = 0;",
    "WORK int got = 0; while (!got) attempt(s, &got); COUNT V[0] = 0;",
    "WORK for (int i = 0; i < 1;) if (!atomic_xchg(s, 1)) { own[ID]++; i++; } COUNT V[0] = 0;",
    "WORK while (s[0] != ID + 1) atomic_cmpxchg(s, 0, ID + 1); COUNT V[0] = 0;",
    "WORK int got; do attempt(s, &got); while (!read(&got)); COUNT V[0] = 0;",
    // Each waits for the one before, by volatile or by fences.
    "WORK while (read(s + 1) != RANK) mem_fence(CLK_GLOBAL_MEM_FENCE); COUNT",
    "WORK Block b; do b = *(volatile global Block *)s; while (b.w[1 + s[2]] != RANK); COUNT",
    "local int seen; int count; do { seen = s[1]; barrier(CLK_LOCAL_MEM_FENCE); count = seen;"
    "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); } while (count != RANK / 64 * 64);"
    "if (RANK % 64 == 0) s[1] += 64;",
    "WORK while (V[1] != RANK); COUNT",
    "WORK while (s[1] != RANK) atomic_inc(own + ID); COUNT",
    "WORK while (s[1] != RANK) mem_fence(CLK_GLOBAL_MEM_FENCE); COUNT",
    "WORK local int turn; turn = 0; barrier(CLK_LOCAL_MEM_FENCE);"
    "while (turn != RANK % 64) mem_fence(CLK_LOCAL_MEM_FENCE); turn++; atomic_inc(s + 1);",
    // The whole group is together at branches that are inside the lock.
    "while (atomic_xchg(s, 1)); if (s[2] == 0) V[3]++; COUNT V[0] = 0;"
    "for (int i = 0; i <= s[2]; i++) { while (atomic_xchg(s, 1)); V[3]++;"
    "if (get_num_groups(0) + own[0] > 1) { V[0] = 0; barrier(CLK_LOCAL_MEM_FENCE); } else V[0] = 0; }",
    // The cheapest lanes would run along the second dimension.
    "own[get_global_id(0) * 16 + get_global_id(1)] = 1; while (V[1] != RANK); COUNT",
    // The items share their lanes with the rest of their sub-group.
    "int n = sub_group_reduce_add(1); while (atomic_xchg(s, 1)); V[1] += n == get_sub_group_size();"
    "atomic_xchg(s, 0); own[ID] = sub_group_broadcast((int)ID, 0);",
    "for (int i = 0; i < 3; i++) { if (ID % 3 == i) { while (atomic_xchg(s, 1)); COUNT V[0] = 0; }"
    "if (sub_group_reduce_add(i) != i * get_sub_group_size()) V[1] = -1; }",
    "sub_group_barrier(0); if (RANK) while (!((volatile global int *)own)[RANK - 1]);"
    "COUNT ((volatile global int *)own)[RANK] = 1;",
};

int main(void)
{
    enum { WIDTH = 64, HEIGHT = 16 };
    static cl_int zeros[WIDTH * HEIGHT];
    size_t items[] = { WIDTH, HEIGHT }, group[] = { 16, 4 };
    alarm(50);
    open_device();
    for (size_t index = 0; index < sizeof bodies / sizeof *bodies; index++) {
        char *source;
        cl_int state[40] = { 0 };
        CHECK(asprintf(&source, "%s%s\n}", prelude, bodies[index]) > 0);
        fprintf(stderr, "%s\n", bodies[index]);
        cl_kernel kernel = build(source, "-cl-std=CL3.0");
        cl_mem shared = make_buffer(sizeof state, state);
        set_buffer(kernel, 0, shared);
        set_buffer(kernel, 1, make_buffer(sizeof zeros, zeros));
        OK(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, items, group, 0, NULL, NULL));
        read_buffer(shared, sizeof state, state);
        EXPECT(state[1], WIDTH * HEIGHT);
    }
    return 0;
}
