// A volatile copy of an id that is set once has the id's stride.
// RUN: global=1024 local=64
// SCHEDULE: x1
kernel void k(global float *a) {
    volatile int i = get_global_id(0);
    a[i] = 1;
}
// not: volatile
// not: scatter
// check: store.f32x8
