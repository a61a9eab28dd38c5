// A compare-and-swap retry waits for no one, so the work around it stays in the lanes.
// RUN: global=1024 local=64
// SCHEDULE: x1
kernel void k(volatile global int *bins, global const float *a) {
    volatile global int *bin = bins + get_global_id(0) % 7;
    float x = sqrt(a[get_global_id(0)]);
    int seen;
    do
        seen = *bin;
    while (atomic_cmpxchg(bin, seen, as_int(as_float(seen) + x)) != seen);
}
// check: sqrt.f32x8
// check: atomic
