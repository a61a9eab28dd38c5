// Built-ins that are newer than the clang that conformance/clang compares with, or rarer.

/*!
[config]
name: built-ins-of-later-clangs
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

constant int folded = __builtin_isfpclass(-0.0, __FPCLASS_NEGZERO | __FPCLASS_QNAN);

// One of each class, in the order of the bits that stand for them.
constant uint samples[10] = { 0xff800001, 0x7fc00000, 0xff800000, 0x80800000, 0x807fffff,
                              0x80000000, 0, 1, 0x7f7fffff, 0x7f800000 };

kernel void k(global int *result, int one)
{
    for (int i = 0; i < 10 * one; i++) {
        float x = as_float(samples[i]);
#define CLASS(name) (__builtin_isfpclass(x, __FPCLASS_##name) ? __FPCLASS_##name : 0)
        CHECK(CLASS(SNAN) + CLASS(QNAN) + CLASS(NEGINF) + CLASS(NEGNORMAL) + CLASS(NEGSUBNORMAL)
              + CLASS(NEGZERO) + CLASS(POSZERO) + CLASS(POSSUBNORMAL) + CLASS(POSNORMAL)
              + CLASS(POSINF) == 1 << i);
        CHECK(__builtin_issignaling(x) == (i == 0) && __builtin_iszero(x) == (i == 5 || i == 6));
        CHECK(__builtin_issubnormal(x) == (i == 4 || i == 7));
    }
    CHECK(folded && __builtin_issubnormal(0x1p-1023 * one) && !__builtin_issubnormal(0x1p-1022 * one));
    CHECK(__builtin_canonicalizef(one) == 1 && __arithmetic_fence(2.f * one) == 2);
    CHECK(__builtin_annotation(one, "note") == 1 && sizeof __builtin_nondeterministic_value(1.0) == 8);
    CHECK(__builtin_strcmp("a", "ab") < 0 && __builtin_strcmp("b", "ab") > 0 && !__builtin_strcmp("a", "a"));

    int pair[2] = { one, one };
    __builtin_bzero(pair, sizeof(int));
    CHECK(pair[0] == 0 && pair[1] == 1);

    *result = 1;
    CHECK(__scoped_atomic_fetch_add(result, 2, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE) == 1);
    CHECK(__hip_atomic_exchange(result, 5, __ATOMIC_RELAXED, 1) == 3 && *result == 5);

    const int fixed = 1;
    __typeof_unqual__(fixed) free = fixed;
    CHECK(++free == 2);
    __asm__ volatile("# only a comment\n" ::: "memory");
    *result = -1;
}
