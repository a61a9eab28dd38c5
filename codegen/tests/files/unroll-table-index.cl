// An index from a constant table is as good as one from the loop's counter.
// RUN: promote inline=1000 simplify dce simplify-cfg unroll=32 promote simplify dce
// not: slot0
// not: branch
// check: return
constant uchar NEXT[12] = {10, 7, 11, 1, 8, 3, 5, 6, 2, 4, 9, 0};
kernel void shift_along(global uint *x) {
    uint w[12], carried = 1;
    for (int i = 0; i < 12; i++)
        w[i] = x[i];
    for (int i = 0; i < 12; i++) {
        uint old = w[NEXT[i]];
        w[NEXT[i]] = rotate(carried, 7u);
        carried ^= old;
    }
    x[0] = w[0] + w[5];
}
