// Each trip reads an element before the next trip overwrites it, and so do the lanes.
// RUN: global=1 local=1
kernel void k(global int *a, int n) {
    for (int i = n - 1; i >= 0; i--)
        a[i + 1] = a[i];
}
// check: load.i32x16
// check: store.i32x16
