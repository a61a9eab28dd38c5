// clang's built-ins for bits, overflow and carries, folded and at run time.

/*!
[config]
name: built-ins-on-integers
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

// Checks a call that is made of constants, and again with each N() hidden from the compiler.
#define BOTH(test) { _Static_assert(test(KNOWN), #test); CHECK(test(HIDDEN)); }
#define KNOWN(x) (x)
#define HIDDEN(x) ((x) * one)

#define COUNTS(N) (__builtin_clz(N(5)) == 29 && __builtin_clzl(N(5)) == 61 && __builtin_clzs(N(5)) == 13 \
    && __builtin_ctz(N(40)) == 3 && __builtin_ctzl(N(1L << 40)) == 40 && __builtin_popcountl(N(-1)) == 64 \
    && __builtin_parity(N(7)) == 1 && __builtin_ffs(N(0)) == 0 && __builtin_ffsl(N(48)) == 5 \
    && __builtin_clrsb(N(-4)) == 29 && __builtin_clrsb(N(0)) == 31 && __builtin_clrsbl(N(4)) == 60)
#define PERMUTATIONS(N) (__builtin_bitreverse8(N(3)) == 0xc0 && __builtin_bitreverse64(N(1)) == 1UL << 63 \
    && __builtin_bswap16(N(0x1234)) == 0x3412 && __builtin_rotateleft8(N(0x81), N(9)) == 3 \
    && __builtin_rotateright16(N(3), N(1)) == 0x8001 && __builtin_rotateright64(N(5), N(0)) == 5)

#define OVERFLOWS(op, a, b, type, wrapped) \
    ({ type r; __builtin_##op##_overflow((a) * one, b, &r) && r == (wrapped); })
#define FITS(op, a, b, type, exact) \
    ({ type r; !__builtin_##op##_overflow((a) * one, b, &r) && r == (exact); })

kernel void k(global int *result, int one)
{
    BOTH(COUNTS);
    BOTH(PERMUTATIONS);
    CHECK(__builtin_abs(-3 * one) == 3 && __builtin_labs(4L * one) == 4);

    CHECK(OVERFLOWS(add, INT_MAX, 1, int, INT_MIN) && FITS(add, INT_MAX, 1, uint, 1u << 31));
    CHECK(OVERFLOWS(add, 200, 100, uchar, 44) && FITS(add, -1, ULONG_MAX, ulong, ULONG_MAX - 1));
    CHECK(OVERFLOWS(add, -2, 1u, uint, UINT_MAX) && OVERFLOWS(add, ULONG_MAX, ULONG_MAX, long, -2));
    CHECK(OVERFLOWS(sub, 1u, 2u, uint, UINT_MAX) && FITS(sub, 1UL, 2UL, char, -1));
    CHECK(OVERFLOWS(sub, LONG_MIN, 1, long, LONG_MAX) && FITS(sub, 0, LONG_MIN, ulong, 1UL << 63));
    CHECK(OVERFLOWS(mul, 65536, 65536, int, 0) && FITS(mul, 65536, 65536, long, 1L << 32));
    CHECK(OVERFLOWS(mul, LONG_MIN, -1L, long, LONG_MIN) && FITS(mul, -3L, 5UL, short, -15));
    CHECK(OVERFLOWS(mul, UINT_MAX, UINT_MAX, int, 1) && FITS(mul, -4, -4, uchar, 16));
    CHECK(OVERFLOWS(mul, -1, 1, ulong, ULONG_MAX) && FITS(mul, 0, -7, uint, 0));
    CHECK(OVERFLOWS(uadd, -1, 2, uint, 1) && FITS(ssubl, INT_MIN, 1, long, INT_MIN - 1L));

    ulong carry;
    uchar borrow;
    CHECK(__builtin_addcl(ULONG_MAX * one, 0, 1, &carry) == 0 && carry == 1);
    CHECK(__builtin_addcl(one, 2, 1, &carry) == 4 && carry == 0);
    CHECK(__builtin_subcb(one, 1, 1, (void *)&borrow) == 255 && borrow == 1);
    *result = -1;
}
