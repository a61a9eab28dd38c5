// An item's own eight columns go in the lanes, and its sum keeps its order.
// RUN: global=64,64 local=8,8 ints=64
kernel void k(global const float *a, global const float *b, global float *sums, int n) {
    int run = get_global_id(0), row = get_global_id(1);
    float total = 0;
    for (int j = 0; j < 8; j++) {
        float entry = 0;
        for (int k = 0; k < n; k++)
            entry += a[row + k] * b[k * 512 + run * 8 + j];
        total += entry;
    }
    sums[row * n + run] = total;
}
// not: gather
// check: fma.f32x8
// check: schedule: lanes=vectors
