// One side takes a line for each item, which the next rows use again if few are between.
// RUN: global=2048,2048 local=16,16 ints=2048
kernel void k(global float *out, global const float *in, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    out[y * n + x] = in[x * n + y];
}
// check: blocks=yes
// check: first span: [16, 2048, 1]
// check: candidate: blocks=no
