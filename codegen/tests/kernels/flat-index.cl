// Within one row of a flat range, the column counts up and the row stands still.
// RUN: global=64000 local=64 ints=640
// SCHEDULE: x1
kernel void k(global float *a, global float *b, int width) {
    int i = get_global_id(0), x = i % width, y = i / width;
    b[i] = a[2 * y * width + x];
}
// not: gather
// not: mask_bits
// check: load.f32x8
// not: mask_bits
// check: store
