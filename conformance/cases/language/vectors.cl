// Literals, components, comparisons and reinterpretation of vectors.

/*!
[config]
name: vectors
kernel_name: k

[test]
name: checks
dimensions: 1
global_size: 1 0 0
arg_out: 0 buffer int[1] -1
arg_in: 1 int 1
!*/

// The result is the line of the first check that fails, or -1. The compiler cannot know `one`.
#define CHECK(condition) if (!(condition)) { *result = __LINE__; return; }

#define SAME(a, b) CHECK(all((a) == (b)))

constant int4 folded = (int4)((int2)(1, 2).yx, 3, 4) * 2 > 4 ? (int4)(1) << (int4)(33, 2, 3, 4) : -1;
float4 ramp(float start) { return start + (float4)(0, 1, 2, 3); }

kernel void k(global int *result, int one)
{
    SAME(folded, (int4)(-1, -1, 8, 16))
    int4 v = (int4)(one, (int2)(2, 3), 4.5f);
    SAME(v.wzyx.lo, (int2)(4, 3)) SAME(v.xxyy.odd, v.s01) SAME(v.bgr, (int3)(3, 2, 1))
    SAME(v > 2, (int4)(0, 0, -1, -1)) SAME(!(v - 1), (int4)(-1, 0, 0, 0))
    SAME((v - 2) && one, (int4)(-1, 0, -1, -1)) SAME((int4)true, -1) SAME((int4)((bool)one), 1)
    SAME(convert_char4(v) << 9, (char4)(2, 4, 6, 8)) SAME((long2)(one) << v.zw, (long2)(8, 16))
    SAME(v - 2 ? 10 : 20, (int4)(10, 20, 20, 20))
    CHECK(sizeof(convert_double4(v) < 1) == 32 && sizeof(char3) == 4 && vec_step(float3) == 4)
    CHECK(ramp(one).z == 3 && ramp(one)[one] == 2 && v.wzyx[one] == 3)

    v.zx = v.xz;
    v.hi.y++;
    v[one] *= 10;
    SAME(v, (int4)(3, 20, 1, 5))
    SAME(v--, (int4)(3, 20, 1, 5)) SAME(-v, ~v + 1)
    int3 three = {1, 2, 3};
    three.hi = (int2)(7, 8);
    SAME(three, (int3)(1, 2, 7)) SAME(as_int4(three).xyz, three) SAME(as_int3(v), v.xyz)
    local short8 shared;
    shared = 0;
    shared.odd = convert_short4(v);
    shared[one + 1] = 9;
    shared.s70 += (short)1;
    SAME(shared, (short8)(1, 2, 9, 19, 0, 0, 0, 5))
    SAME(as_uchar4(0x01020304 * one), as_uchar4(0x01020304)) CHECK(as_uchar4(0x01020304).x == 4)
    CHECK(as_long((int2)(-1, one)) == 0x1ffffffffl && as_float(0x3f800000) == 1)
    *result = -1;
}
