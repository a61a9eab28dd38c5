// Across a barrier, the loaded value is kept in an array and the index is recomputed.
// RUN: global=1024 local=64
// SCHEDULE: x1
kernel void k(global float *a) {
    local float tile[64];
    int l = get_local_id(0), g = get_global_id(0);
    float mine = a[g];
    tile[l] = mine;
    barrier(CLK_LOCAL_MEM_FENCE);
    a[g] = mine + tile[63 - l];
}
// not: i32x8
// not: i64x8
// check: store.f32x8
// check: store.f32x8
// not: barrier
// not: gather
// check: fadd.f32x8
// not: scatter
