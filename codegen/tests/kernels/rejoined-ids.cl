// Groups that only spell out the global id do not limit the lanes.
// RUN: global=1024 local=8
// SCHEDULE: x4
kernel void k(global float *a) {
    a[get_group_id(0) * get_local_size(0) + get_local_id(0)] *= 3.0f;
}
// check: fmul.f32x32
