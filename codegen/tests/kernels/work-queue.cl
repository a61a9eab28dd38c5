// Each trip takes a ticket, which brings the loop nearer to its end whatever other items do.
// RUN: global=1024 local=64
// SCHEDULE: x1
kernel void k(global int *next, global float *a, global int *found, global const int *ends, int n) {
    for (int job = atomic_inc(next); job < n; job = atomic_inc(next))
        for (int i = 0; i < ends[job]; i++)
            if (sqrt(a[job + i]) > 2)
                found[1 + atomic_inc(found)] = job;
}
// check: sqrt.f32x8
