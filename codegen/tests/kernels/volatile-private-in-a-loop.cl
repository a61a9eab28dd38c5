// A volatile private variable cannot change the loop's limit, so the loop waits for no one.
// RUN: global=1024 local=64
// SCHEDULE: x1
kernel void k(global int *found, global const int *limit, global const float *a) {
    float x = a[get_global_id(0)];
    for (int i = 0; i < *limit; i++) {
        x = sqrt(x);
        if (x == 1.5f && atomic_inc(found) == 0) {
            volatile int one = 1;
            found[1] = one;
        }
    }
}
// check: sqrt.f32x8
