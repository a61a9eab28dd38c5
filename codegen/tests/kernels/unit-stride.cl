// An `int` or `uint` index must not hide unit stride.
// RUN: global=1024 local=64
// SCHEDULE: x1
kernel void k(global float *a, global const float *b, uint shift) {
    int i = get_global_id(0);
    a[i] = 0.5f * b[(uint)i + shift];
}
// not: gather
// not: mask
// check: load.f32x8
// check: store.f32x8
// not: scatter
// not: mask
