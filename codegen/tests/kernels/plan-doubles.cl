// Doubles that are gathered fill one register, not two.
// RUN: global=1024 local=64
// SCHEDULE: x1
kernel void k(global double *a, global const double *b) {
    size_t i = get_global_id(0);
    a[i] = b[i * 40] * b[i * 40 + 7];
}
// check: fmul.f64x4
