// The layout of a `real`, and the operations that work on it directly.

#define SIGN_MASK ((bits)1 << (TOTAL_BITS - 1))
#define EXPONENT_UNIT ((bits)1 << FRACTION_BITS)
#define FRACTION_MASK (EXPONENT_UNIT - 1)

// The first number whose neighbours are a whole unit away.
#define FIRST_COARSE (1 / EPSILON)

// Adding this rounds a small number to an integer, which the sum's low bits then hold in two's
// complement. Subtracting it again gives that integer as a `real`.
#define ROUNDER (1.5f * FIRST_COARSE)

// These keep a NaN in `x`, and are one instruction each.
static real at_most(real x, real limit)
{
    return limit < x ? limit : x;
}

static real at_least(real x, real limit)
{
    return limit > x ? limit : x;
}

// Zeros and subnormals stay below the threshold; everything else that is excluded wraps around.
static bool is_positive_normal(real x)
{
    return (signed_bits)(as_bits(x) + EXPONENT_UNIT) > (signed_bits)(2 * EXPONENT_UNIT - 1);
}

static bool is_odd(real whole)
{
    return rint(0.5f * whole) != 0.5f * whole;
}

// x, negated if the sign bit of `sign` is set.
static real times_sign(real x, real sign)
{
    return as_real(as_bits(x) ^ (as_bits(sign) & SIGN_MASK));
}

// x 2^k for a normal x and result, given k + ROUNDER.
static real add_to_exponent(real x, real rounded)
{
    return as_real(as_bits(x) + (as_bits(rounded) << FRACTION_BITS));
}

// The number mantissa 2^exponent, with the mantissa in [sqrt(1/2), sqrt(2)).
typedef struct {
    real mantissa;
    real exponent;
} Split;

// An exponent field in the low bits of FIRST_COARSE exceeds this by the exponent.
#define EXPONENT_ORIGIN (FIRST_COARSE + BIAS)

static Split split_normal(real x, real origin)
{
    bits carried = as_bits(x) + (as_bits((real)1) - as_bits(SQRT_HALF));
    Split split;
    split.mantissa = as_real((carried & FRACTION_MASK) + as_bits(SQRT_HALF));
    split.exponent = as_real(carried >> FRACTION_BITS | as_bits(FIRST_COARSE)) - origin;
    return split;
}

// For a positive, finite x. Any other gets a mantissa in range and a meaningless exponent.
static Split split_finite(real x)
{
    bool tiny = x < MIN_NORMAL;
    return split_normal(tiny ? x * FIRST_COARSE : x,
                        tiny ? EXPONENT_ORIGIN + FRACTION_BITS : EXPONENT_ORIGIN);
}
