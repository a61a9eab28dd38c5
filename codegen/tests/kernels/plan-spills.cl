// Twelve independent chains hide each other's latency, and leave no room for a second register.
// RUN: global=4096 local=64 ints=1000
kernel void k(global float *x, int n) {
    float a = x[get_global_id(0)], b[12] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}, sum = 0.0f;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < 12; j++)
            b[j] = b[j] * a + 1.0f;
    for (int j = 0; j < 12; j++)
        sum += b[j];
    x[get_global_id(0)] = sum;
}
// check: schedule: lanes=items,axis=0,registers=1
// nextln: reason: Spills
