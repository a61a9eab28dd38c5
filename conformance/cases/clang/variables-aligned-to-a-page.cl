// Local and private variables get an alignment that is greater than any type's.

/*!
[config]
name: variables-aligned-to-a-page
kernel_name: k

[test]
name: values
dimensions: 1
global_size: 32 0 0
local_size: 16 0 0
arg_in: 0 buffer uint[32] repeat 0
arg_out: 0 buffer uint[32] repeat 15
!*/

kernel void k(global uint *out)
{
    uint g = get_global_id(0), l = get_local_id(0), zero = out[g];
    local uint before[3], shared[16] __attribute__((aligned(4096)));
    uint own[2] __attribute__((aligned(1024)));
    before[l % 3] = zero;
    shared[l] = own[zero + 1] = l;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[g] = shared[15 - l] + own[zero + 1] + before[0]
        + (uintptr_t)(shared + zero) % 4096 + (uintptr_t)(own + zero) % 1024;
}
