// A loop whose trips depend on each other stays scalar.
// RUN: global=1 local=1
kernel void k(global float *a, int n) {
    float sum = 0.0f;
    for (int i = 0; i < n; i++)
        a[i] = sum += a[i];
}
// not: f32x
// check: store.f32
// not: f32x
