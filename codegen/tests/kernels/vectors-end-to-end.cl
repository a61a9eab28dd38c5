// The vectors of two items share a register, and nothing is transposed.
// RUN: global=4096 local=64
// SCHEDULE: lanes=vectors,registers=1
kernel void k(global float4 *a, global const float4 *b) {
    size_t i = get_global_id(0);
    a[i] = a[i] * b[i] + b[i].wzyx;
}
// check: load.f32x8
// check: fma.f32x8
// check: store.f32x8
// check: schedule: lanes=vectors
