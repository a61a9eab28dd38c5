// Minima, maxima and the common functions.

// The test for NaN is on y, which is the operand that is often constant.
real EXPORT(fmin)(real x, real y)
{
    real least = x < y ? x : y;
    return y != y ? x : least;
}

real EXPORT(fmax)(real x, real y)
{
    real greatest = x > y ? x : y;
    return y != y ? x : greatest;
}

// A NaN on either side gives y, as on other drivers: max(x, 0) turns a NaN into 0.
real EXPORT(fmin_common)(real x, real y)
{
    return at_most(y, x);
}

real EXPORT(fmax_common)(real x, real y)
{
    return at_least(y, x);
}

real EXPORT(fclamp)(real x, real low, real high)
{
    return fmin(fmax(x, low), high);
}

real EXPORT(minmag)(real x, real y)
{
    return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y);
}

real EXPORT(maxmag)(real x, real y)
{
    return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y);
}

real EXPORT(fdim)(real x, real y)
{
    return x <= y ? 0 : x - y;
}

real EXPORT(degrees)(real x)
{
    return x * DEGREES_PER_RADIAN;
}

real EXPORT(radians)(real x)
{
    return x * RADIANS_PER_DEGREE;
}

real EXPORT(mix)(real x, real y, real share)
{
    return x + (y - x) * share;
}

real EXPORT(step)(real edge, real x)
{
    return x < edge ? (real)0 : (real)1;
}

real EXPORT(smoothstep)(real low, real high, real x)
{
    real t = clamp((x - low) / (high - low), (real)0, (real)1);
    return t * t * (3 - 2 * t);
}

real EXPORT(sign)(real x)
{
    return x != x ? 0 : x == 0 ? x : copysign((real)1, x);
}
