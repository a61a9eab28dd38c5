// Arithmetic that keeps what one rounding would lose.

int __ir_has_fma(void);

// The upper half of the significand: a product of two halves is exact.
static real upper_half(real x)
{
    return as_real(as_bits(x) & ~(bits)0 << (FRACTION_BITS / 2 + 1));
}

// a b + c without rounding the product, for finite operands whose product neither overflows nor
// underflows. Without FMA this is Dekker's product, and unless the terms cancel, two roundings.
static real fused(real a, real b, real c)
{
    if (__ir_has_fma())
        return mad(a, b, c);

    real a_high = upper_half(a), a_low = a - a_high;
    real b_high = upper_half(b), b_low = b - b_high;
    real product = a * b;
    real excess = product - a_high * b_high - a_high * b_low - a_low * b_high - a_low * b_low;
    return (product + c) - excess;
}

// a + b, rounded to the neighbour with an odd significand if it is inexact. Rounding that again,
// to a format with at least two bits fewer, is the same as rounding the exact sum.
static real add_to_odd(real a, real b)
{
    real sum = a + b;
    real b_part = sum - a;
    real lost = (a - (sum - b_part)) + (b - b_part);
    bits truncated = as_bits(sum) - ((as_bits(sum) ^ as_bits(lost)) >> (TOTAL_BITS - 1));
    return fabs(lost) > 0 ? as_real(truncated | 1) : sum;
}
