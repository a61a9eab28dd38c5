// Kernels that check themselves. Each runs as 70 items in groups of 24, so the last group is short,
// and so is its last sub-group. `memory` starts as zeros, and each group has 256 words of it.
//
// What clang or llvm-spirv cannot translate is left out if FOR_CLANG is defined.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

#define CASE(name) kernel void name(global int *report, global uint *memory)

// An item's report starts as -1, and ends as 0 or the line of a failure.
#define EXPECT(condition) (report[ITEM] = (condition) ? max(report[ITEM], 0) : __LINE__)

#define ITEM ((int)get_global_id(0))
#define MEMBER ((int)get_local_id(0))
#define MEMBERS ((int)get_local_size(0))
#define LANE ((int)get_sub_group_local_id())
#define LANES ((int)get_sub_group_size())
#define GROUP_MEMORY (memory + 256 * get_group_id(0))

static void meet(void)
{
    work_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

// 0 + 1 + ... + (n - 1)
static int sum_below(int n)
{
    return n * (n - 1) / 2;
}
