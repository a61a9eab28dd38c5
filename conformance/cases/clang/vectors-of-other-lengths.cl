// Vectors whose lengths only an attribute can ask for.

/*!
[config]
name: vectors-of-other-lengths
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

typedef int int5 __attribute__((ext_vector_type(5)));
typedef uchar Bytes __attribute__((vector_size(32)));
typedef float float32 __attribute__((ext_vector_type(32)));

constant int5 steps = {1, 2, 3, 4, 5};

int5 doubled(int5 v) { return v + v; }

kernel void k(global int *result, int one)
{
    local float32 shared;
    int5 five = doubled(steps * one);
    CHECK(sizeof five == 32 && vec_step(five) == 5 && five.s4 == 10 && five[3 * one] == 8);
    CHECK(five.hi.x == 8 && five.even.z == 10 && __builtin_reduce_add(five > 4) == -3);
    five.s04 = (int2)(7, 9);
    CHECK(__builtin_reduce_add(five) == 34 && __builtin_astype(five, int8).s4 == 9);

    Bytes bytes = (Bytes)(ulong4)(0, 0, 0, 0x0102030405060708 * one);
    bytes += bytes;
    CHECK(bytes[31] == 2 && bytes[24 * one] == 16);
    CHECK(__builtin_shufflevector(bytes, bytes, 0, 1, 2, 3, 4, 63)[5] == 2);

    shared = __builtin_convertvector(bytes, float32) * 0.5f;
    shared[17] = 3;
    CHECK(shared[24] == 8 && shared.hi.s1 == 3 && shared[one] == 0);
    *result = -1;
}
