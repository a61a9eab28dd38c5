// An integer inside a struct argument is assumed like any other.
// RUN: global=1024 local=64 ints=12345
// SCHEDULE: x1
typedef struct { float scale; int shift; } Options;
int shifted(const Options *options, int x) { return x + options->shift; }

kernel void k(global int *a, Options options) {
    a[get_global_id(0)] = shifted(&options, a[get_global_id(0)]);
}
// check: add.i32x8
// sameln: 12345
