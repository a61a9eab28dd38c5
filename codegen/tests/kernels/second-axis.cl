// Lanes run along the dimension that memory is laid out in.
// RUN: global=512,512 local=16,16
// SCHEDULE: x1
kernel void k(global float *a, global const float *b, int n) {
    int i = get_global_id(0) * n + get_global_id(1);
    a[i] = b[i] + 1.0f;
}
// not: gather
// check: store.f32x8
// not: scatter
