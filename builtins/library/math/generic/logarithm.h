// Logarithms: log(m 2^e) = e log(2) + log(m), with m near 1.
//
// With f = m - 1 and s = f / (m + 1), log(m) = 2s + s^3 P(s^2). Since 2s = f - s f, the exact f can
// be the leading term, and the rounding of s touches only a small correction.

// A split whose exponent, being infinite or NaN, also gives the logarithm of any special x.
static Split split_for_log(real x)
{
    Split split = split_normal(x, EXPONENT_ORIGIN);
    if (!is_positive_normal(x)) {
        split = split_normal(x * FIRST_COARSE, EXPONENT_ORIGIN + FRACTION_BITS);
        real positive = x < INFINITY ? split.exponent : x;
        split.exponent = x > 0 ? positive : x == 0 ? -INFINITY : NAN;
    }
    return split;
}

// log(m) + addend, for an addend that is small beside the result.
static real log_mantissa_plus(real m, real addend)
{
    real f = m - 1, s = f / (m + 1), square = s * s;
    return f + (s * (square * log_polynomial(square) - f) + addend);
}

static real log_mantissa(real m)
{
    real f = m - 1, s = f / (m + 1), square = s * s;
    return f + s * (square * log_polynomial(square) - f);
}

// What `rough`, which is log_mantissa(m), falls short of log(m) by.
static real log_mantissa_error(real m, real rough)
{
    real f = m - 1, s = f / (m + 1), square = s * s, cube = s * square;
    // What the roundings of s and of its cube took from 2s + 2s^3 / 3.
    real s_error = fused(-s, f, f - 2 * s) * (1 - s + square);
    real cube_error = s * fused(s, s, -square) + fused(s, square, -cube);
    real tail = square * precise_log_polynomial(square) + TWO_THIRDS_LOW;
    real leading = fused(cube, TWO_THIRDS, 2 * s - rough);
    return cube * tail + leading + (cube_error * TWO_THIRDS + s_error);
}

real EXPORT(log)(real x)
{
    Split split = split_for_log(x);
    return split.exponent * LN2 + log_mantissa(split.mantissa);
}

real EXPORT(log2)(real x)
{
    Split split = split_for_log(x);
    return log_mantissa(split.mantissa) * LOG2_E + split.exponent;
}

real EXPORT(log10)(real x)
{
    Split split = split_for_log(x);
    real low = split.exponent * LOG10_2_LOW;
    return split.exponent * LOG10_2_HIGH + (log_mantissa(split.mantissa) * LOG10_E + low);
}

// log(1 + x) = log(sum) + lost / sum, where `lost` is what rounding took from sum = 1 + x.
real EXPORT(log1p)(real x)
{
    real sum = 1 + x;
    Split split = split_for_log(sum);
    real correction = is_positive_normal(sum) ? (x - (sum - 1)) / sum : 0;
    real low = log_mantissa_plus(split.mantissa, split.exponent * LN2_LOW + correction);
    return copysign(split.exponent * LN2_HIGH + low, x);
}
