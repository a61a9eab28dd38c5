// A kernel written in whole registers is left one item at a time.
// RUN: global=1024 local=64
kernel void k(global float8 *a, global const float8 *b) {
    size_t i = get_global_id(0);
    a[i] = a[i] * b[i] + b[i] * b[i];
}
// not: shuffle
// check: fma.f32x8
// not: shuffle
