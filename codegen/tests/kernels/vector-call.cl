// Lanes call a function together. It is compiled once for them, and a shared argument stays scalar.
// RUN: global=1024 local=64
// SCHEDULE: x1
__attribute__((noinline)) float scaled(global const float *factor, float x) {
    return sqrt(x) * *factor;
}

kernel void k(global float *a, global const float *factors) {
    size_t i = get_global_id(0);
    a[i] = scaled(factors, a[i]) + scaled(factors + 1, i);
}
// not: ctz
// check: call[fn2]
// check: call[fn2]
// check: function "scaled"
// check: sqrt.f32x8
// check: load.f32[
// not: gather
// not: fn3
