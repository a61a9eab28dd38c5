// long long: its constants, its operators, and the expressions that need only 64 bits of it.

/*!
[config]
name: integers-of-128-bits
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

typedef unsigned long long u128;
#define JOIN(high, low) ((u128)(high) << 64 | (low))

#if 0xffffffffffffffff < -1 || 1 << 100 >> 99 != 2
#error "#if computes in the widest type"
#endif
_Static_assert(sizeof(1LL) == 16 && sizeof(9223372036854775808) == 16 && sizeof(~0UL) == 8, "");
_Static_assert(sizeof(struct { char c; long long x; }) == 32 && -1ULL / 3 >> 126 == 1, "");

constant u128 table[] = {1, JOIN(2, 3), -1};

kernel void k(global int *result, int one)
{
    ulong most = ULONG_MAX * one;
    long minus = -7 * one;
    CHECK((ulong)(most * 3ULL + 5) == 2 && (most * 3ULL) >> 64 == 2 && (uint)(~(one + 0ULL) << 4) == -32);
    CHECK(most % 10ULL == 5 && most / 5ULL == 0x3333333333333333 && (most ^ 1ULL) >> 63 == 1);
    CHECK(minus / 2LL == -3 && minus % 4LL == -3 && (minus | 0LL) >> 1 == -4 && minus < 1LL);
    CHECK(minus > 1ULL && minus != (ulong)minus + 0LL && (minus & 0xffULL) == 249 && minus / 1ULL >> 64 == most);
    CHECK(LONG_MIN * one / -1LL == 1ULL << 63 && (minus & -2LL) == -8);
    uint word = UINT_MAX * one;
    CHECK((word * 16807ULL + 11) % 2147483647ULL == 16818 && (u128)word * word >> 32 == UINT_MAX - 1);
    CHECK((u128)word * word * 2 >> 64 == 1 && (word - 0x100000000ULL) >> 64 == most && word * 1ULL << 33 >> 64 == 1);
    CHECK((long long)(int)word * INT_MAX / 7 == -306783378 && (1ULL << (word & 63)) * 2 >> 64 == 1);

    u128 x = table[one];
    CHECK(x * x == JOIN(12, 9) && x / (one + 1) == JOIN(1, 1) && x % JOIN(one, 0) == 3 && table[2 * one] + 1 == 0);
    x <<= 62 * one;
    CHECK(x == JOIN(1UL << 63, 3UL << 62) && (long long)x >> 126 == -2 && !!JOIN(one, 0));
    CHECK((double)JOIN(one, 0) == 0x1p64 && (u128)(0x1p100f * one) == 1ULL << 100 && (float)(minus * 1LL) == -7);
    switch (JOIN(one, 0)) {
    case 0: CHECK(false);
    case JOIN(1, 0): break;
    default: CHECK(false);
    }

    CHECK(__builtin_clzll(one) == 127 && __builtin_ctzll(JOIN(one, 0)) == 64 && __builtin_popcountll(minus) == 126);
    u128 product;
    CHECK(!__builtin_umulll_overflow(most, most, &product) && product == JOIN(most - 1, 1));
    CHECK(__builtin_umulll_overflow(JOIN(one, 0), JOIN(1, 1), &product) && product == JOIN(1, 0));
    *result = -1;
}
