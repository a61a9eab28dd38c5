// Three channels that fill their pixel are interleaved in registers.
// RUN: global=1024 local=64
// SCHEDULE: x1
kernel void k(global uchar *grey, global uchar *rgb) {
    size_t i = get_global_id(0);
    vstore3((uchar3)(grey[i], grey[i] / 2, 255), i, rgb);
}
// not: scatter
// check: shuffle.i8x8
// not: scatter
// check: return
// not: scatter
