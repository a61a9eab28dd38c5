// Structs passed and returned by value, and a union, all end in registers.
// RUN: promote inline=1000 simplify promote simplify dce simplify-cfg
// not: slot0
// check: $(x=v\d+) = load.f32
// nextln: $(bits=v\d+) = bitcast.i32 $x
// nextln: store.i32
// sameln: $bits
typedef struct { float a; long b; } Pair;

Pair swap(Pair p) {
    union { float f; int i; } u = {p.a};
    return (Pair){p.b, u.i};
}

kernel void k(global float *in, global int *out) {
    Pair p = {*in, 1};
    *out = swap(p).b;
}
