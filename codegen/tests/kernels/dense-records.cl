// Records of five doubles are moved by whole registers, also in the last chunk of a row.
// RUN: global=1003 local=1 avx512
// SCHEDULE: x1
kernel void k(global double (*out)[5], global const double (*in)[5]) {
    size_t i = get_global_id(0);
    for (int m = 0; m < 5; m++)
        out[i][m] = in[i][m] / in[i][0];
}
// not: gather
// not: scatter
// check: masked_store.f64x8
// not: gather
// not: scatter
