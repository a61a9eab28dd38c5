// Exact remainders. One division and one `fma` suffice while the quotient fits the significand.

// remquo reports this many low bits of the quotient.
#define QUOTIENT_BITS 7

typedef struct {
    real quotient;
    real rest;
} Division;

// Truncating division of magnitudes, for a quotient below FIRST_COARSE.
static Division divide_short(real x, real y)
{
    real quotient = trunc(x / y);
    real rest = quotient == 0 ? x : fma(-quotient, y, x);
    // Rounding may have carried x / y up to the next integer.
    Division division;
    division.quotient = rest < 0 ? quotient - 1 : quotient;
    division.rest = rest < 0 ? rest + y : rest;
    return division;
}

// x modulo y by long division, with almost a significand's worth of bits in each digit.
__attribute__((noinline)) static real long_remainder(real x, real y)
{
    if (!(x < INFINITY && y > 0))
        return NAN;
    while (x >= y) {
        int gap = exponent_of(x) - exponent_of(y);
        x = divide_short(x, ldexp(y, max(gap - (FRACTION_BITS - 1), 0))).rest;
    }
    return x;
}

// Truncating division of any magnitudes. Only the quotient's low QUOTIENT_BITS are right.
static Division divide(real x, real y)
{
    if (x / y >= FIRST_COARSE)
        x = long_remainder(x, y * (1 << QUOTIENT_BITS));
    return divide_short(x, y);
}

real EXPORT(fmod)(real x, real y)
{
    return copysign(divide(fabs(x), fabs(y)).rest, x);
}

real EXPORT(remquo)(real x, real y, private int *quotient)
{
    Division division = divide(fabs(x), fabs(y));
    real rest = division.rest, shortfall = fabs(y) - rest;
    int count = (int)as_bits(division.quotient + FIRST_COARSE) & ((1 << QUOTIENT_BITS) - 1);
    bool round_up = rest > shortfall || (rest == shortfall && (count & 1));
    count = (count + round_up) & ((1 << QUOTIENT_BITS) - 1);
    *quotient = rest != rest ? 0 : (x < 0) != (y < 0) ? -count : count;
    return times_sign(round_up ? -shortfall : rest, x);
}

real EXPORT(remainder)(real x, real y)
{
    int quotient;
    return EXPORT(remquo)(x, y, &quotient);
}
