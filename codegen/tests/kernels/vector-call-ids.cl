// A function that asks for its id is passed it, and has a private array for each lane.
// RUN: global=1024 local=64
// SCHEDULE: x1
__attribute__((noinline)) int pick(global const int *a, int n) {
    int own[32];
    for (int j = 0; j < n % 32; j++)
        own[j] = a[j] + get_global_id(0);
    return n % 32 ? own[n % 32 - 1] : 0;
}

kernel void k(global int *out, global const int *a, int n) {
    out[get_global_id(0)] = pick(a, n);
}
// check: call[fn2]
// check: "own" size 1024
// not: scatter
// not: gather
