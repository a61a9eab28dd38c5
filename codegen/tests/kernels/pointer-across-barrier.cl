// A pointer that is kept across barriers is still known to be into its buffer, which is small.
// RUN: global=1024 local=64
// SCHEDULE: x1
kernel void k(global float *a, global const uint *index, uint n) {
    for (uint trip = 0; trip < n; trip++, a += n) {
        a[index[get_global_id(0)]] = trip;
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}
// not: i64x8
// check: scatter
// not: i64x8
