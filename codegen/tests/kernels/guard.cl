// A guard becomes the loop's bound: full chunks have no mask, and only the tail has one.
// RUN: global=1024 local=64
// SCHEDULE: x2
kernel void k(global float *a, int n) {
    int i = get_global_id(0);
    if (i < n)
        a[i] = 1.0f;
}
// not: mask
// check: store.f32x16
// check: masked_store.f32x8
