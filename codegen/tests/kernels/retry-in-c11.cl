// Neither the retry nor the counted loop around it waits.
// RUN: global=1024 local=64
// SCHEDULE: x1
kernel void k(global atomic_float *sums, global const float *a, int n) {
    for (int i = 0; i < n; i++) {
        float x = sqrt(a[get_global_id(0) + i]), old = atomic_load(sums + i);
        while (!atomic_compare_exchange_weak(sums + i, &old, old + x)) {}
    }
}
// check: sqrt.f32x8
// check: atomic
