// A pointer that each item advances around a barrier keeps its stride.
// RUN: global=1024 local=64
// SCHEDULE: x1
kernel void k(global float *a, int n) {
    a += get_global_id(0);
    for (int trip = 0; trip < n; trip++, a += n) {
        *a = trip;
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}
// not: scatter
// check: store.f32x8
// not: scatter
