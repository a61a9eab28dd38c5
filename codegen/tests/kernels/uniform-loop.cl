// A uniform loop under a divergent branch keeps a scalar counter and scalar loads.
// RUN: global=1024 local=64
// SCHEDULE: x1
kernel void k(global float *a, global const float *weights, int n) {
    int i = get_global_id(0);
    float x = a[i];
    if (x > 0.0f)
        for (int j = 0; j < n; j++)
            x *= weights[j];
    a[i] = x;
}
// not: gather
// check: mask_bits
// check: load.f32
// not: gather
// not: i32x8
