// Two items cannot fill the lanes, so there is nothing to time against.
// RUN: global=2 local=1
kernel void k(global float *x) {
    x[get_global_id(0)] *= 3.0f;
}
// check: reason: FewItems
// not: candidate
