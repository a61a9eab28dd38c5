// A lone item's loop puts its trips in the lanes, after a test that the buffers allow it.
// RUN: global=1 local=1 aliased
kernel void k(global float *a, global const float *b, int n) {
    for (int i = 0; i < n; i++)
        a[i] = b[i] * 2.0f;
}
// check: iabs
// check: store.f32x16
// check: store.f32
