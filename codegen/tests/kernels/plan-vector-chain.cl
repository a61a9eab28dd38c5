// The source's vector fills a register, but is one chain. Items side by side make it several.
// RUN: global=4096 local=64 ints=1000
kernel void k(global float8 *x, int n) {
    float8 a = x[get_global_id(0)], b = 0.0f;
    for (int i = 0; i < n; i++)
        b = b * a + 1.0f;
    x[get_global_id(0)] = b;
}
// check: fma.f32x8
// nextln: fma.f32x8
// check: schedule: lanes=vectors
// check: candidate: lanes=loops
