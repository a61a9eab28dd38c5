// Each operator gives the same result when it is folded as when it runs.

/*!
[config]
name: operators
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

#define BOTH(type, a, op, b, expected) \
    CHECK(((type)(a) op (b)) == (expected)) CHECK(((type)(one * (a)) op (b)) == (expected))

int bump(int *counter) { return ++*counter; }

kernel void k(global int *result, int one)
{
    BOTH(int, -7, /, 2, -3) BOTH(int, -7, %, 2, -1) BOTH(int, -7, /, 2u, 2147483644u)
    BOTH(int, -8, >>, 33, -4) BOTH(uint, -8, >>, 1, 0x7ffffffc) BOTH(char, 1, <<, 9, 512)
    BOTH(long, 1, <<, 97, 1l << 33) BOTH(uchar, 200, +, (uchar)100, 300) BOTH(char, 200, +, 0, -56)
    BOTH(int, -1, <, 1u, 0) BOTH(int, -1, <, 1l, 1) BOTH(uint, -1, >, -1l, 1)
    BOTH(bool, 256, +, 1, 2) BOTH(bool, 0.25f, +, 1, 2) BOTH(int, -2.75f, +, 0, -2)
    BOTH(float, 16777217, -, 16777216, 0) BOTH(double, 16777217, -, 16777216, 1)
    BOTH(float, 0x1000001000000001l, -, 0x1p60f, 0x1p37f)
    BOTH(float, NAN, !=, NAN, 1) BOTH(float, NAN, >=, 0, 0) BOTH(float, 1, /, -0.0f, -INFINITY)
    BOTH(int, 2, &&, 0.5f, 1) BOTH(int, 0, ||, 0.0, 0) BOTH(half, 2049, +, 0, 2048)

    int n = 0;
    CHECK((one || bump(&n)) && !(!one && bump(&n)) && n == 0)
    CHECK((one ? bump(&n) : bump(&n) + 10) == 1 && n == 1)
    CHECK(bump(&n) + 10.0f * bump(&n) == 32)
    CHECK((n++, n++) == 4 && --n == 4 && sizeof(n++) == 4 && n == 4)
    CHECK((bump(&n) ?: 9) == 5 && (n - 5 ?: 9.5f) == 9.5f && (0 ?: 2) == 2)
    uchar small = 250;
    CHECK((small += 10) == 4 && (small *= 1.5f) == 6 && (small <<= 6) == 128)
    bool flag = false, *pointer = &flag;
    CHECK(!flag++ && ++flag == 1 && (*pointer -= 1) == 0 && (flag |= 2) == 1)
    int a[4] = {1, 2, 3, 4}, *p = a;
    *p++ += 10;
    CHECK(a[0] == 11 && p - a == 1 && 2[p] == 4 && p[-one] == 11 && p > a && *(p + 2 - 1u) == 3)
    struct { int words[3]; } rows[4];
    CHECK(&rows[0] - &rows[one + 2] == -3)
    CHECK(__builtin_clz(one) == 31 && __builtin_popcountl(-one) == 64 && __builtin_expect(one, 0))
    CHECK(__builtin_bswap32(0x0102 * one) == 0x02010000 && __builtin_rotateleft32(0x80000001, one) == 3)
    CHECK(_Generic(one + 1.0f, int: 0, float: 1, default: 0) && sizeof(typeof(a)) == 16)
    *result = -1;
}
