// Bytes that are compared as ints and then chosen between need no select.
// RUN: global=1024 local=64
// SCHEDULE: x1
kernel void k(global uchar *a, global uchar *b) {
    size_t i = get_global_id(0);
    uchar x = a[i], y = b[i];
    if (y < x) {
        uchar larger = x;
        x = y;
        y = larger;
    }
    a[i] = x;
    b[i] = y;
}
// unordered: umin.i8x8
// unordered: umax.i8x8
