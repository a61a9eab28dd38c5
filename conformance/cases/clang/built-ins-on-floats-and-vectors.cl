// clang's built-ins for math, shuffles and reductions.

/*!
[config]
name: built-ins-on-floats-and-vectors
kernel_name: k

[test]
name: checks
dimensions: 1
global_size: 1 0 0
arg_out: 0 buffer int[1] -1
arg_in: 1 int 1
!*/

// The result is the line of the first check that fails, or -1. The compiler cannot know `one`.
#define CHECK(...) if (!(__VA_ARGS__)) { *result = __LINE__; return; }

constant float folded[] = {__builtin_fabsf(-2), __builtin_copysign(3, -1), __builtin_fmaxf(1, 4)};

kernel void k(global int *result, int one)
{
    CHECK(folded[one - 1] == 2 && folded[one] == -3 && folded[one + 1] == 4);
    CHECK(__builtin_sqrt(4 * one) == 2 && sizeof __builtin_sqrtf(1.0) == 4);
    CHECK(__builtin_fmaf(one, 2, 3) == 5 && __builtin_powif(2, 3 * one) == 8);
    CHECK(__builtin_ldexpf(one, 4) == 16 && __builtin_nearbyintf(2.5f * one) == 2);
    CHECK(__builtin_lroundf(-2.5f * one) == -3 && __builtin_lrint(3.5 * one) == 4);
    CHECK(as_int(__builtin_nanf("5")) == 0x7fc00005 && as_int(__builtin_nansf("")) == 0x7fa00000);
    CHECK(__builtin_isnan(NAN * one) && !__builtin_isinf(1e300 * one) && __builtin_signbit(-0.0f * one));
    CHECK(__builtin_isinf_sign(-INFINITY * one) == -1 && __builtin_isless(1.0f * one, 2.0));
#define CLASS(x) __builtin_fpclassify(1, 2, 3, 4, 5, x)
    CHECK(CLASS(NAN * one) == 1 && CLASS(HUGE_VAL * one) == 2 && CLASS(1.0f * one) == 3);
    CHECK(CLASS(as_float(one)) == 4 && CLASS(0.0 * one) == 5 && CLASS(FLT_MIN) == 3);

    int4 a = (int4)(1, 2, 3, 4) * one, b = 10 * a;
    CHECK(all(__builtin_shufflevector(a, b, 7, 0, 4) == (int3)(40, 1, 10)));
    CHECK(all(__builtin_shufflevector(a, (int4)(3, 6, 0, 0) * one) == (int4)(4, 3, 1, 1)));
    CHECK(__builtin_reduce_add(a) == 10 && __builtin_reduce_mul(a) == 24 && __builtin_reduce_xor(a) == 4);
    CHECK(__builtin_reduce_max(-a) == -1 && __builtin_reduce_min(convert_float4(b)) == 10);
    CHECK(__builtin_reduce_add((char4)100 * (char)one) == -112);
    CHECK(all(__builtin_elementwise_abs(-a) == a) && all(__builtin_elementwise_max(a, 5 - a).xw == 4));
    CHECK(__builtin_elementwise_ceil((float2)1.5f * one).y == 2);
    CHECK(__builtin_elementwise_add_sat(INT_MAX, one) == INT_MAX);
    *result = -1;
}
