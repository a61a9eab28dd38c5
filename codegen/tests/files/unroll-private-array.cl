// Loops over a private array are unrolled past the usual budget, and the array leaves memory.
// RUN: promote inline=1000 simplify dce simplify-cfg unroll=32 promote simplify dce
// not: slot0
// not: branch
// check: return
kernel void smooth(global uint *x) {
    uint w[40];
    for (int t = 0; t < 8; t++)
        w[t] = x[t];
    for (int t = 8; t < 40; t++)
        w[t] = rotate(w[t - 8], 7u) + w[t - 3];
    x[0] = w[39];
}
