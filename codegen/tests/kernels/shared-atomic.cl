// Atomics on one address are combined into one.
// RUN: global=1024 local=64
// SCHEDULE: x1
kernel void k(global int *total, global const int *a) {
    atomic_add(total, a[get_global_id(0)]);
}
// not: ctz
// check: add.i32x4
// check: atomic
// not: atomic
