// What the rows share fits the cache at any width, and the rest streams.
// RUN: global=2048,2048 local=16,16 ints=2048
kernel void k(global float *image, global const float *gain, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    image[y * n + x] *= gain[x];
}
// check: first span: [2048, 2048, 1]
// not: blocks=yes
