// Attributes and pragmas that change a layout, a type or a callee.

/*!
[config]
name: attributes-and-pragmas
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

typedef float Double __attribute__((mode(DF)));
typedef unsigned Word __attribute__((__mode__(__word__)));
enum __attribute__((mode(HI))) Short { SHORT };
enum __attribute__((aligned(16))) Aligned { ALIGNED };
struct [[gnu::packed]] Packed { char c; int i; };
struct __attribute__((packed)) Announced;
struct Announced { char c; int i; };
typedef int Lanes __attribute__((vector_size(8)));

#pragma pack(push, outer, 1)
#pragma pack(push, 2)
struct Two { char c; int i; };
#pragma pack(pop, outer)
struct Natural { char c; int i; };
#pragma options align=packed
struct One { char c; long l; };
#pragma options align=reset

#pragma clang attribute push(__attribute__((overloadable)), apply_to = function)
int size(char c) { return 1; }
int size(long l) { return 8; }
#pragma clang attribute pop

int twice(int x) { return 2 * x; }
int doubled(int x) __attribute__((alias("twice")));
int renamed(int x) __asm__("twice");
__attribute__((weak, cold, noinline)) int first(__attribute__((opencl_global)) int *_Nonnull p) { return *p; }

kernel void k(global int *result, int one)
{
    CHECK(sizeof(Double) == 8 && (Word)-one == ULONG_MAX && sizeof(enum Short) == 2);
    CHECK(_Alignof(enum Aligned) == 16 && sizeof(struct Packed) == 5);
    CHECK(sizeof(struct Two) == 6 && sizeof(struct Natural) == 8 && sizeof(struct One) == 9);
    Lanes lanes = (Lanes)(0x500000002L * one);
    CHECK(sizeof(struct Announced) == 5 && lanes[1] == 5 && (long)lanes >> 32 == 5);
    CHECK(size((char)one) == 1 && size(1L) == 8 && doubled(one) + renamed(one) == 4);
    *result = 6;
    CHECK(first(result) == 6);
    *result = -1;
}
