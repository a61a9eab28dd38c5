// An index that is usually contiguous is tested, and gathered only when it is not.
// RUN: global=1024 local=64
// SCHEDULE: x1
kernel void k(global int *a, global const int *b, int distance) {
    int i = get_global_id(0);
    a[i] = b[i ^ distance];
}
// check: mask_bits
// unordered: load.i32x8
// unordered: gather
