// Each trip waits for the last, so several registers are needed to keep the units busy.
// RUN: global=4096 local=64 ints=1000
kernel void k(global float *x, int n) {
    float a = x[get_global_id(0)], b = 0.0f;
    for (int i = 0; i < n; i++)
        b = b * a + 1.0f;
    x[get_global_id(0)] = b;
}
// check: schedule: lanes=items,axis=0,registers=8
