#ifdef __OPENCL_VERSION__
#pragma OPENCL FP_CONTRACT OFF
#define SHARED local
#define SUB_GROUPS_OF(size) __attribute__((intel_reqd_sub_group_size(size)))
#define VECTOR(T, ...) ((T)(__VA_ARGS__))
#define LANE(v, digit) (v).s##digit
#define SWIZZLE(v, digits) (v).s##digits
#define AS(T, v) as_##T(v)
#define CONVERT(T, v) convert_##T(v)
#define SELECT select
#define LOAD(T, count, i, p) vload##count(i, p)
#define STORE(count, v, i, p) vstore##count(v, i, p)
#endif
#ifndef PRELUDE
#define PRELUDE
typedef struct { uint a; ushort b; union { uint word[2]; uchar byte[8]; ulong all; } u; } Record;
typedef struct { int tag; global char *data; } View;
constant uint table[8] = {3, 1, 4, 0x80000001, 5, 9, 2, 0xffffffff};
static float tame(float f) { return f != f ? 1 : f; }
static uint bits(float f) { return as_uint(tame(f)); }
static uint look_up(global const uint *in, uint i) { return i < 1024 ? in[i] : 5; }
static Record stir(Record r, uint x) { r.u.byte[x % 8] += r.a; r.b ^= x; return r; }
static void retry_add(volatile global uint *sum, uint x) {
    for (uint old = *sum, seen; (seen = atomic_cmpxchg(sum, old, old + x)) != old;) old = seen;
}
static __attribute__((noinline)) uint peek(volatile uint *word) { return *word; }
static uint swap(local uint *tile, int own, uint other, uint x) {
    tile[own] = x;
    barrier(CLK_LOCAL_MEM_FENCE);
    x = tile[other];
    barrier(CLK_LOCAL_MEM_FENCE);
    return x;
}
#endif
