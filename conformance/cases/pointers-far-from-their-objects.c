// A pointer that all items share may be gigabytes from the elements that they reach through it.
// Each kernel stores i + 1 in the odd elements i of `out`, from `in`.
#include "case.h"

static const char *bodies[] = {
    // It is chosen by a branch, carried around a loop, or kept across a barrier.
    "global int *p = far & 1 ? in - far : in - far + 1;"
    "if (in[i] % 2 == 0) out[i] = p[far + (uint)i - 1];",
    "global int *p = in - far; for (int j = 0; j < in[1]; j++) p += in[0];"
    "if (in[i] % 2 == 0) out[i] = p[(uint)(far + i - 2)];",
    "global int *p = in - far * in[0]; barrier(CLK_LOCAL_MEM_FENCE);"
    "if (in[i] % 2 == 0) out[i] = p[(uint)(far + in[i] - 1)];",
    "local int a[64], b[64]; int l = get_local_id(0); a[l] = b[l] = in[i];"
    "local int *p = (in[0] ? a : b) - far; barrier(CLK_LOCAL_MEM_FENCE);"
    "if (in[i] % 2 == 0) out[i] = p[(uint)(far + l)];",
    // The index passes the end of its type between an idle lane and an active one.
    "global int *p = in + 0x80000000l * in[0] - 3; int at = (i ^ in[0] - 1) + 0x80000003u - 8;"
    "if (i >= 5 && i % 2) out[i] = p[at] + 8; else if (i % 2) out[i] = i + 1;",
};

int main(void)
{
    enum { ITEMS = 1 << 17, LEAD = 128 };
    static cl_int in[LEAD + ITEMS], out[ITEMS];
    for (int i = 0; i < LEAD + ITEMS; i++)
        in[i] = i - LEAD + 1;
    open_device();
    for (size_t index = 0; index < sizeof bodies / sizeof *bodies; index++) {
        char *source;
        CHECK(asprintf(&source, "kernel void k(global int *out, global int *in, long far) {"
                                "int i = get_global_id(0); in += %d; %s }", LEAD, bodies[index]) > 0);
        fprintf(stderr, "%s\n", bodies[index]);
        cl_kernel kernel = build(source, "");
        set_buffer(kernel, 1, make_buffer(sizeof in, in));
        for (cl_long far = 3000000000; far < 3000000004; far += 2) {
            memset(out, 0, sizeof out);
            OK(clSetKernelArg(kernel, 2, sizeof far, &far));
            run(kernel, ITEMS, 64, sizeof out, out);
            for (int i = 0; i < ITEMS; i++)
                EXPECT(out[i], i % 2 ? i + 1 : 0);
        }
    }
    return 0;
}
