// Clearing a long array in a loop does not make it one of bytes.
// RUN: global=1024 local=64
// SCHEDULE: x1
kernel void k(global int *a) {
    int counts[1000] = {0};
    counts[a[0] & 511] = 1;
    a[get_global_id(0) + 2] = counts[a[1] & 511];
}
// not: i8x
// check: store.i32x8
// not: i8x
