// Functions that stay calls: with vectors and truth values across the call, pointers to the
// caller's variables, local memory, early returns, and callers whose arguments differ in every way.
#include "case.h"

#define COMMON(...) __VA_ARGS__ static const char *common = #__VA_ARGS__;
typedef unsigned uint;
COMMON(
    __attribute__((noinline)) uint blend(uint a, uint b, uint c, _Bool flip) {
        uint own[9];
        for (uint j = 0; j < 9; j++)
            own[j] = a * j + b;
        if (a % 5 == 0)
            return c;
        for (uint j = 0; j < a % 4; j++)
            own[(b + j) % 9] ^= c;
        return flip ? ~own[c % 9] : own[b % 9];
    }
    __attribute__((noinline)) _Bool advance(uint *state, uint by) {
        *state = blend(*state, by, 3, by & 1);
        return *state & 2;
    }
    uint work(uint i, uint x, uint n) {
        uint state = x, sum = blend(i, n, x, 0) + blend(n, i, 2 * i, x & 1) + blend(x, x, n, 1);
        sum += blend(3 * i, x, i, i & 2) + blend(n, n, n, 0);
        for (uint trip = 0; trip < 6 && advance(&state, i + trip); trip++)
            sum += state;
        return x % 3 ? sum : blend(sum, state, i, 0);
    }
)

static const char *own =
    "__attribute__((noinline)) ulong3 spread(uint2 pair, local uint *cells) {\n"
    "  cells[get_local_id(0)] = pair.y;\n"
    "  return (ulong3)(pair.x, get_global_id(0), (ulong)pair.x << 32);\n"
    "}\n"
    "kernel void k(global uint *a, uint n) {\n"
    "  local uint cells[50];\n"
    "  uint i = get_global_id(0);\n"
    "  ulong3 v = spread((uint2)(work(i, a[i], n), i), cells);\n"
    "  barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  a[i] = v.x + v.y + (v.z >> 32) + cells[49 - get_local_id(0)];\n"
    "}\n";

int main(void)
{
    enum { ITEMS = 5000, GROUP = 50 };
    static uint data[ITEMS];
    char *source;
    uint n = 77;
    open_device();
    CHECK(asprintf(&source, "%s\n%s", common, own) > 0);
    cl_kernel kernel = build(source, "");
    OK(clSetKernelArg(kernel, 1, sizeof n, &n));
    for (uint i = 0; i < ITEMS; i++)
        data[i] = i * 2654435761u >> 7;
    run(kernel, ITEMS, GROUP, sizeof data, data);
    for (uint i = 0; i < ITEMS; i++) {
        uint opposite = i / GROUP * GROUP + GROUP - 1 - i % GROUP;
        EXPECT(data[i], 2 * work(i, i * 2654435761u >> 7, n) + i + opposite);
    }
}
