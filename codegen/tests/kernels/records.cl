// `float4` is moved whole and transposed; `uchar4` is one integer.
// RUN: global=1024 local=64
// SCHEDULE: x1
kernel void k(global uchar4 *out, global const float4 *in) {
    size_t i = get_global_id(0);
    out[i] = convert_uchar4(in[i].wzyx * in[i].x);
}
// not: gather
// check: load.f32x4
// check: shuffle
// not: gather
// check: store.i32x8
// not: scatter
