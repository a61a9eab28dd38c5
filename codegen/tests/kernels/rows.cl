// Four rows of a matrix product share each load of the right-hand matrix.
// RUN: global=256,256 local=16,16
kernel void k(global float *c, global const float *a, global const float *b, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0.0f;
    for (int k = 0; k < n; k++)
        sum += a[y * n + k] * b[k * n + x];
    c[y * n + x] = sum;
}
// check: $(shared=v\d+) = load.f32x16
// check: fma.f32x16
// sameln: $shared
// check: fma.f32x16
// sameln: $shared
// check: fma.f32x16
// sameln: $shared
// check: fma.f32x16
// sameln: $shared
