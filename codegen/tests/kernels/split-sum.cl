// The options allow it, so sixteen parts of the sum stay in the lanes.
// RUN: global=2 local=1 fast-math
kernel void k(global float *out, global const float *a, global const float *b, int n) {
    float sum = 0;
    for (int i = 0; i < n; i++)
        sum += a[get_global_id(0) * n + i] * b[i];
    out[get_global_id(0)] = sum;
}
// regex: B=b\d+
// check: $(loop=$B)(
// check: f32x16
// not: store
// check: fma.f32x16
// not: store
// check: branch
