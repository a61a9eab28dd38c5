// A group that polls between barriers reads the flag anew on every trip.
// RUN: global=1024 local=64
// SCHEDULE: x1
kernel void k(global int *flag) {
    do
        barrier(CLK_GLOBAL_MEM_FENCE);
    while (*flag != get_group_id(0));
}
// not: load.i32
// check: group_fence
// check: load.i32
