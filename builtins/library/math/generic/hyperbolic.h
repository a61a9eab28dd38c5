// Hyperbolic functions and their inverses, in forms that do not cancel near zero.

real EXPORT(cosh)(real x)
{
    real rising = halved_exp(fabs(x), 1);
    return rising + 0.25f / rising;
}

real EXPORT(sinh)(real x)
{
    real size = fabs(x), square = x * x;
    real rising = halved_exp(size, 1);
    real small = size * square * sinh_polynomial(square) + size;
    return copysign(size < 2 ? small : rising - 0.25f / rising, x);
}

real EXPORT(tanh)(real x)
{
    real grown = expm1(at_most(2 * fabs(x), FRACTION_BITS));
    return copysign(grown / (grown + 2), x);
}

// From FIRST_COARSE on, asinh(x) and acosh(x) are both log(2x), and x^2 might overflow.
real EXPORT(asinh)(real x)
{
    real size = fabs(x), square = x * x;
    bool large = size > FIRST_COARSE;
    real logarithm = log1p(large ? size : size + square / (1 + sqrt(1 + square)));
    return copysign(large ? logarithm + LN2 : logarithm, x);
}

real EXPORT(acosh)(real x)
{
    real above = x - 1;
    bool large = x > FIRST_COARSE;
    real logarithm = log1p(large ? x : above + sqrt(above * above + (above + above)));
    return x < 1 ? NAN : large ? logarithm + LN2 : logarithm;
}

real EXPORT(atanh)(real x)
{
    real size = fabs(x);
    return copysign(0.5f * log1p(2 * size / (1 - size)), x);
}
