// A falling index is one load and a shuffle.
// RUN: global=1024 local=64
// SCHEDULE: x1
kernel void k(global float *a, global const float *b, int n) {
    int i = get_global_id(0);
    a[i] = b[n - i];
}
// not: gather
// check: load.f32x8
// check: shuffle
// not: gather
