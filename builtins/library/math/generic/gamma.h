// The gamma function and its logarithm.
//
// With x = n + f and |f| at most 1/2, gamma(x + 1) = x gamma(x) leads to gamma(1 + f), whose
// reciprocal is a polynomial. Every factor on the way is exact, and so are small factorials.

// lgamma uses Stirling's series from this |x| on.
#define STIRLING_FROM 8

// first (1 + f) (2 + f) ... (x - 1) if n is positive, and first (f - 1) (f - 2) ... x if not.
// The product is kept in two words, so that it is rounded once however long it is.
static real factors_between(real x, real first)
{
    real n = rint(x);
    real direction = n > 0 ? -1 : 1;
    real factor = n > 0 ? x - 1 : x;
    real high = first, low = 0;
    for (real left = n > 0 ? n - 1 : -n; left > 0; left -= 1) {
        real product = high * factor;
        low = low * factor + fused(high, factor, -product);
        high = product;
        factor += direction;
    }
    return high + low;
}

static bool is_gamma_pole(real x)
{
    return x <= 0 && rint(x) == x;
}

real EXPORT(tgamma)(real x)
{
    // Further down only the sign of the zero matters, and it repeats with a period of two.
    real periods = floor(at_least(-GAMMA_REACH - x, 0) / 2);
    real near = at_most(x + 2 * periods, GAMMA_REACH);
    real n = rint(near), f = near - n;
    real reciprocal = 1 + f * gamma_polynomial(f);

    // The product of a negative x overflows before its reciprocal underflows.
    real unit = fabs(n) > 2 ? SCALE_DOWN : 1;
    real product = factors_between(near, unit);
    real value = n > 0 ? product / reciprocal / unit : unit / (product * f * reciprocal);
    return x == 0 ? 1 / x : is_gamma_pole(x) ? NAN : value;
}

real EXPORT(lgamma)(real x)
{
    real size = fabs(x);
    real value;
    if (size < STIRLING_FROM) {
        real n = rint(x), f = x - n;
        real logarithm = log(fabs(factors_between(x, 1) * (n > 0 ? 1 : f)));
        value = (n > 0 ? logarithm : -logarithm) - log1p(f * gamma_polynomial(f));
    } else {
        real inverse = 1 / size;
        real tail = inverse * stirling_polynomial(inverse * inverse) + STIRLING_CONSTANT;
        value = (size - 0.5f) * (log(size) - 1) + tail;
        // gamma(x) gamma(-x) = -pi / (x sin(pi x))
        if (x < 0)
            value = log(PI / fabs(x * sinpi(x))) - value;
    }
    return is_gamma_pole(x) ? INFINITY : x == 1 || x == 2 ? 0 : value;
}

real EXPORT(lgamma_r)(real x, private int *sign)
{
    *sign = is_gamma_pole(x) ? 0 : x < 0 && is_odd(floor(x)) ? -1 : 1;
    return lgamma(x);
}
