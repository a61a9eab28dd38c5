// A column that stays in the cache is not worth the barriers.
// RUN: global=64 local=64 ints=64
kernel void k(global float *a, global float *sums, int n) {
    float sum = 0;
    for (int i = 0; i < 16 * n; i++)
        sum += a[i * n + get_global_id(0)];
    sums[get_global_id(0)] = sum;
}
// not: *private
// check: return
// not: *private
