// Which overload wins, for each step of clang's ranking.

/*!
[config]
name: overload-ranks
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

#define OVERLOADS(name, winner, loser) \
    __attribute__((overloadable)) int name loser { return 0; } \
    __attribute__((overloadable)) int name winner { return 1; }

OVERLOADS(fewer_qualifiers, (global const int *p), (global const volatile int *p))
OVERLOADS(plain_void, (global void *p), (global const void *p))
OVERLOADS(void_before_bool, (global void *p), (bool b))
OVERLOADS(signed_char, (signed char c), (char c))
OVERLOADS(promotion, (int i), (uint u))
OVERLOADS(scalar_before_splat, (long l), (int2 v))
OVERLOADS(splats_are_alike, (float4 v, int i), (int4 v, float f))
OVERLOADS(bool_before_typed_pointer, (bool b), (global int *p))
OVERLOADS(compatible_pointer, (global int *p, float f), (global float *p, int i))
OVERLOADS(kept_const, (global const int *p, long l), (global int *p, int i))

kernel void k(global int *result, int one)
{
    CHECK(fewer_qualifiers(result) && plain_void(result) && void_before_bool(result));
    CHECK(promotion((ushort)one) && scalar_before_splat(one) && splats_are_alike(one, one));
    CHECK(bool_before_typed_pointer((global void *)result) && compatible_pointer(result, one));
    CHECK(signed_char((signed char)one) && kept_const((global const int *)result, one));
    *result = -1;
}
