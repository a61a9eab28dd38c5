// A retry may also end because it has nothing left to do.
// RUN: global=1024 local=64
// SCHEDULE: x1
kernel void k(global uint *most, global const float *a) {
    float x = sqrt(a[get_global_id(0)]);
    uint old = 0;
    while (as_float(old) < x) {
        uint seen = atomic_cmpxchg(most, old, as_uint(x));
        if (seen == old) break;
        old = seen;
    }
}
// check: sqrt.f32x8
// check: atomic
