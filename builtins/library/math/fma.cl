// Correctly rounded `fma` for CPUs without the instruction.

#include "f64.h"

#include "generic/bits.h"
#include "generic/exact.h"

// The product of two floats is exact as a double.
float __fma_f32(float a, float b, float c)
{
    return (float)add_to_odd((double)a * (double)b, c);
}

// A 128-bit integer in two's complement.
typedef struct {
    ulong high;
    ulong low;
} Wide;

static Wide wide(ulong high, ulong low)
{
    Wide x;
    x.high = high;
    x.low = low;
    return x;
}

static Wide add(Wide x, Wide y)
{
    ulong low = x.low + y.low;
    return wide(x.high + y.high + (low < x.low), low);
}

static Wide negate(Wide x)
{
    return add(wide(~x.high, ~x.low), wide(0, 1));
}

// x >> count, with the lowest bit set if any bit that was shifted out is.
static Wide shift_sticky(Wide x, int count)
{
    if (count >= 128)
        return wide(0, (x.high | x.low) != 0);
    if (count >= 64)
        x = wide(0, x.high | (x.low != 0));
    count %= 64;
    if (count == 0)
        return x;
    ulong sticky = x.low << (64 - count) != 0;
    return wide(x.high >> count, x.high << (64 - count) | x.low >> count | sticky);
}

// |x| as an integer in [2^62, 2^63) times 2^exponent.
static ulong significand(double x, private int *exponent)
{
    ulong fraction = as_ulong(frexp(x, exponent)) & FRACTION_MASK;
    *exponent -= 63;
    return (fraction | EXPONENT_UNIT) << 10;
}

// The double nearest x 2^exponent, for a positive x.
static double round_wide(Wide x, int exponent)
{
    int width = x.high != 0 ? 128 - (int)clz(x.high) : 64 - (int)clz(x.low);
    // Two bits stay beyond the result's last, which for a subnormal comes early.
    int dropped = max(width - (FRACTION_BITS + 1), 1 - BIAS - FRACTION_BITS - exponent) - 2;
    ulong kept = dropped > 0 ? shift_sticky(x, dropped).low : x.low << -dropped;
    ulong nearest = (kept + 1 + (kept >> 2 & 1)) >> 2;
    return ldexp((double)(long)nearest, exponent + dropped + 2);
}

__attribute__((noinline)) double __fma_f64(double a, double b, double c)
{
    if (a == 0 || b == 0 || !isfinite(a) || !isfinite(b))
        return a * b + c;
    if (c == 0)
        return a * b;
    if (!isfinite(c))
        return c + c;

    int a_exponent, b_exponent, c_exponent;
    ulong a_integer = significand(a, &a_exponent), b_integer = significand(b, &b_exponent);
    Wide product = wide(mul_hi(a_integer, b_integer), a_integer * b_integer);
    Wide addend = wide(significand(c, &c_exponent) >> 1, 0);
    int product_exponent = a_exponent + b_exponent, addend_exponent = c_exponent - 63;

    // Both have 125 or 126 bits and end in 20 zeros, so if they cancel, aligning them lost nothing.
    int exponent = max(product_exponent, addend_exponent);
    product = shift_sticky(product, exponent - product_exponent);
    addend = shift_sticky(addend, exponent - addend_exponent);
    Wide sum = add((a < 0) != (b < 0) ? negate(product) : product, c < 0 ? negate(addend) : addend);

    if ((sum.high | sum.low) == 0)
        return 0;
    bool negative = (long)sum.high < 0;
    double size = round_wide(negative ? negate(sum) : sum, exponent);
    return negative ? -size : size;
}
