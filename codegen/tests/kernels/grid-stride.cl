// Items that stride over the grid agree on a number of trips, and make them four at a time.
// RUN: global=16384 local=256 ints=4194304
kernel void k(global float *a, global float *b, int n) {
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        a[i] += b[i];
}
// check: "room"
// check: , 65536
// check: , 131072
// check: , 196608
