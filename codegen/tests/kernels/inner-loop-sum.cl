// Each lane keeps a share of an integer sum in a register, and they are added up after the loop.
// RUN: global=1 local=1
kernel void k(global int *out, global const int *a, int n) {
    int count = 0;
    for (int i = 0; i < n; i++)
        if (a[i] > 0)
            count += a[i];
    *out = count;
}
// regex: B=b\d+
// check: $(loop=$B)($(=v\d+): i64, $(=v\d+): i32x16):
// not: store
// check: add.i32x16
// not: store
// check: branch
// sameln: $loop(
// check: masked_load.i32x8
