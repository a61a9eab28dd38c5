// Groups of two that share nothing still fill the lanes, with unit stride.
// RUN: global=1024 local=2
// SCHEDULE: x1
kernel void k(global float *a) {
    int i = get_group_id(0) * get_local_size(0) + get_local_id(0);
    a[i] *= 2.0f;
}
// not: gather
// check: load.f32x8
// not: gather
// not: scatter
