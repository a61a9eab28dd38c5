// Away from the edges, a clamped index has unit stride.
// RUN: global=1024 local=64
// SCHEDULE: x2
kernel void k(global float *a, global const float *b, int n) {
    int i = get_global_id(0);
    a[i] = b[max(i - 1, 0)] + b[min(i + 1, n - 1)];
}
// not: gather
// check: load.f32x16
// not: gather
// check: store.f32x16
