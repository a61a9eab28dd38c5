// Items past the end return while the rest go on to barriers. The specification leaves that
// undefined, but programs written on GPUs do it, and the items that left must stay out.

/*!
[config]
name: items-that-return-before-a-barrier
clc_version_min: 12
kernel_name: k

[test]
dimensions: 1
global_size: 16 0 0
local_size: 8 0 0
arg_in: 0 buffer int[16] repeat -1
arg_out: 0 buffer int[16] 0 1 2 3 4 5 6 7 32 33 34 -1 -1 -1 -1 -1
arg_in: 1 int 11
arg_in: 2 int 3
!*/

kernel void k(global int *out, int n, int rounds)
{
    local int first;
    int i = get_global_id(0), sum = i;
    if (i >= n)
        return;
    if (get_local_id(0) == 0)
        first = i;
    for (int round = 0; round < rounds; round++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        sum += first;
    }
    out[i] = sum;
}
