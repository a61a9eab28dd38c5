// Exponentials: b^x = 2^k b^r, where k is the integer nearest x log2(b), so that r is small.
//
// None branches, since underflow is an everyday result (the tail of a Gaussian). The argument is
// clamped to where the result is plainly zero or infinite, and `__ir_scale` rounds the rest.

// 2^x is zero from the first of these down, and still infinite at the second when halved.
#define UNDERFLOW_EXPONENT (-BIAS - FRACTION_BITS - 2)
#define OVERFLOW_EXPONENT (BIAS + 3)

// A ROUNDER that also adds the biases of two exponent fields. Where the machine has no instruction
// for `__ir_scale`, the sum then holds what its recipe needs.
#define SCALE_ROUNDER (ROUNDER + 2 * BIAS)

// x 2^k for a whole k and an x near 1. The result may overflow or be subnormal.
real __ir_scale(real x, real k);

// `doubling` is the step in x that doubles the result.
static real clamp_exponent(real x, real doubling)
{
    return at_most(at_least(x, UNDERFLOW_EXPONENT * doubling), OVERFLOW_EXPONENT * doubling);
}

// e^x / 2^halvings
static real halved_exp(real x, real halvings)
{
    x = clamp_exponent(x, LN2);
    real rounded = x * LOG2_E + SCALE_ROUNDER;
    real k = rounded - SCALE_ROUNDER;
    real r = k * -LN2_LOW + (k * -LN2_HIGH + x);
    return __ir_scale(exp_polynomial(r), k - halvings);
}

real EXPORT(exp)(real x)
{
    return halved_exp(x, 0);
}

real EXPORT(exp2)(real x)
{
    x = clamp_exponent(x, 1);
    real k = (x + SCALE_ROUNDER) - SCALE_ROUNDER;
    return __ir_scale(exp2_polynomial(x - k), k);
}

real EXPORT(exp10)(real x)
{
    x = clamp_exponent(x, LOG10_2_HIGH);
    real rounded = x * LOG2_10 + SCALE_ROUNDER;
    real k = rounded - SCALE_ROUNDER;
    real r = k * -LOG10_2_LOW + (k * -LOG10_2_HIGH + x);
    return __ir_scale(exp10_polynomial(r), k);
}

// e^x - 1 = 2^k (e^r - 1) + (2^k - 1), computed at half size because 2^k alone may overflow.
real EXPORT(expm1)(real x)
{
    real clamped = at_most(at_least(x, -(FRACTION_BITS + 3) * LN2), (BIAS + 1.25f) * LN2);
    real rounded = clamped * LOG2_E + ROUNDER;
    real k = rounded - ROUNDER;
    real r = k * -LN2_LOW + (k * -LN2_HIGH + clamped);
    real small = r * r * expm1_polynomial(r) + r;
    real half_power = add_to_exponent(0.5f, rounded);
    real large = 2 * (half_power * small + (half_power - 0.5f));
    return copysign(k == 0 ? small : large, x);
}
