// Items are a row apart, and each one's trips are neighbours.
// RUN: global=1024 local=64 ints=3000
kernel void k(global int *sums, global const int *x, int n) {
    int first = get_global_id(0) * n;
    for (int i = 0; i < n; i++)
        sums[first + i] += x[i];
}
// not: gather
// check: load.i32x16
// check: schedule: lanes=loops
// nextln: reason: InnerLoops
// check: candidate: lanes=items
