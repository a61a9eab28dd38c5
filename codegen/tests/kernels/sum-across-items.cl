// The work-items are neighbours in memory, so the sum stays whole and they fill the lanes.
// RUN: global=1024 local=64 fast-math
// SCHEDULE: x1
kernel void k(global float *out, global const float *a, global const float *w, int n) {
    float sum = 0;
    for (int i = 0; i < n; i++)
        sum += a[get_global_id(0) + i] * w[i];
    out[get_global_id(0)] = sum;
}
// not: private
// check: fma.f32x8
// not: fadd
