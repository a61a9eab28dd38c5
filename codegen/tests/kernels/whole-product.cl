// The high half of a product of words needs no 64-bit lanes.
// RUN: global=1024 local=64
// SCHEDULE: x1
kernel void k(global uint *a) {
    size_t i = get_global_id(0);
    a[i] = (ulong)a[i] * 0x9e3779b9u >> 32;
}
// not: i64x8
// check: umulhi.i32x8
// not: i64x8
