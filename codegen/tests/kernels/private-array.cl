// A private array is interleaved by lane, so a uniform index is one access.
// RUN: global=1024 local=64
// SCHEDULE: x1
kernel void k(global int *a, int n) {
    int table[200], i = get_global_id(0);
    for (int j = 0; j < n; j++)
        table[j] = a[i] ^ j;
    a[i] = table[n / 2];
}
// not: scatter
// check: store.i32x8
// not: gather
// check: load.i32x8
// not: gather
// not: scatter
