// Each group waits for the one with the number before its own, and stores its row transposed.
// OpenCL does not promise that this ends. docs/runtime.md does: such groups start in order.
#include "case.h"

static const char *source =
    "kernel void k(global atomic_int *done, global int *out, int height) {\n"
    "  size_t g = get_group_id(1) * get_num_groups(0) + get_group_id(0);\n"
    "  local int base;\n"
    "  if (get_local_id(0) == 0) {\n"
    "    int before = 0;\n"
    "    if (g) while (!(before = atomic_load(&done[g - 1]))) {}\n"
    "    atomic_store(&done[g], before + 1);\n"
    "    base = before;\n"
    "  }\n"
    "  barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  out[(get_group_id(0) * height + get_group_id(1)) * 16 + get_local_id(0)] = base;\n"
    "}\n";

int main(void)
{
    static cl_int done[64 * 64];
    size_t items[] = { 64 * 16, 64 }, group[] = { 16, 1 };
    open_device();
    cl_kernel kernel = build(source, "-cl-std=CL3.0");
    cl_mem flags = make_buffer(sizeof done, done);
    set_buffer(kernel, 0, flags);
    set_buffer(kernel, 1, make_buffer(16 * sizeof done, NULL));
    OK(clSetKernelArg(kernel, 2, sizeof(cl_int), &(cl_int){ 64 }));
    alarm(20);
    OK(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, items, group, 0, NULL, NULL));
    read_buffer(flags, sizeof done, done);
    EXPECT(done[64 * 64 - 1], 64 * 64);
    return 0;
}
