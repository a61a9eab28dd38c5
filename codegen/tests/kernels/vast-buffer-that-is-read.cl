// The line is in the cache already, so a streaming store would only throw it out.
// RUN: global=1048576 local=256
// SCHEDULE: x2
kernel void k(global int *a) {
    a[get_global_id(0)] += 1;
}
// not: streams
// check: schedule:
// not: hints
