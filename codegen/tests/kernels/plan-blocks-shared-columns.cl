// Every row reads the same 64 elements of each column, and 128 columns of them fit the cache.
// RUN: global=2048,2048 local=16,16 ints=2048
kernel void k(global float *out, global const float *table, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0.0f;
    for (int i = 0; i < 64; i++)
        sum = sum * y + table[i * n + x];
    out[y * n + x] = sum;
}
// check: blocks=yes
// check: first span: [128, 2048, 1]
