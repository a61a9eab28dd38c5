// The counter of a loop around a barrier stays scalar, also after a divergent branch.
// RUN: global=1024 local=64
// SCHEDULE: x1
kernel void k(global float *a, local float *tile, int n) {
    int l = get_local_id(0);
    if (a[l] > 0.0f)
        tile[l] = 1.0f;
    for (int s = 64; s > n; s /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        a[l + s] = tile[l + s];
    }
}
// not: gather
// not: scatter
// check: return
// not: gather
// not: scatter
