// A large function with many callers stays a call, while the small one inside it does not.
// RUN: global=1024 local=64
// SCHEDULE: x1
#define FOUR(it) it it it it
float step(float x) { return x * x + 0.25f; }
float run(float x) { FOUR(FOUR(FOUR(FOUR(x = step(x);)))) return x; }

kernel void k(global float *a) {
    float x = a[get_global_id(0)];
    FOUR(FOUR(x = run(x); x = run(x + 1);))
    a[get_global_id(0)] = x;
}
// not: fma
// check: call[
// check: function "run"
// check: fma.f32x8
// not: call[
