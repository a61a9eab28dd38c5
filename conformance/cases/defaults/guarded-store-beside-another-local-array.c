// Each item updates one element of each of two local arrays, which no other item touches.
// Item 0 is idle. Its lane of b[l - 1] lies on a[63], which item 1 updates meanwhile.
#include "case.h"

static const char *source =
    "kernel void k(global int *out) {\n"
    "  local int a[64], b[64];\n"
    "  int l = get_local_id(0);\n"
    "  a[l] = 1000; b[l] = l + 1;\n"
    "  barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  if (l > 0) { int x = b[l - 1]; a[64 - l] += x; b[l - 1] = x / 2; }\n"
    "  barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  out[get_global_id(0)] = a[l] + 10000 * b[l];\n"
    "}\n";

int main(void)
{
    enum { ITEMS = 1 << 17 };
    static cl_int out[ITEMS];
    open_device();
    run(build(source, ""), ITEMS, 64, sizeof out, out);
    for (int i = 0; i < ITEMS; i++) {
        int l = i % 64;
        EXPECT(out[i], 1000 + (l ? 64 - l : 0) + 10000 * (l < 63 ? (l + 1) / 2 : 64));
    }
    return 0;
}
