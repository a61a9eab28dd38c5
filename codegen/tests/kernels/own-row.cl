// Four trips along an item's own row are one record, in spite of the stores between them.
// RUN: global=1024 local=64 ints=1024
// SCHEDULE: x1
kernel void k(global float *a, global float *b, int n) {
    int row = get_global_id(0);
    for (int i = 0; i < n; i++)
        b[row * n + i] = 2 * a[row * n + i];
}
// not: gather
// check: load.f32x4
// not: gather
// not: scatter
// check: return
// not: gather
// not: scatter
