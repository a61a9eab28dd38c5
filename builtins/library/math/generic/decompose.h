// Functions that take a number apart or put one together. All are exact.

#define JUST_BELOW_ONE (1 - EPSILON / 2)

// With a full half, the number just below one half would round up in the addition.
real EXPORT(round)(real x)
{
    return trunc(x + copysign(JUST_BELOW_ONE / 2, x));
}

real EXPORT(modf)(real x, private real *whole)
{
    *whole = trunc(x);
    return copysign(fabs(x) == INFINITY ? 0 : x - trunc(x), x);
}

real EXPORT(fract)(real x, private real *whole)
{
    *whole = floor(x);
    real fraction = at_most(x - floor(x), JUST_BELOW_ONE);
    return x == 0 || fabs(x) == INFINITY ? copysign((real)0, x) : fraction;
}

// floor(log2(|x|)) for a finite x other than zero.
static int exponent_of(real x)
{
    bool tiny = fabs(x) < MIN_NORMAL;
    int field = (int)(as_bits(fabs(tiny ? x * FIRST_COARSE : x)) >> FRACTION_BITS);
    return field - (tiny ? BIAS + FRACTION_BITS : BIAS);
}

int EXPORT(ilogb)(real x)
{
    int not_finite = x != x ? FP_ILOGBNAN : INT_MAX;
    return x == 0 ? FP_ILOGB0 : fabs(x) < INFINITY ? exponent_of(x) : not_finite;
}

real EXPORT(logb)(real x)
{
    return x == 0 ? -INFINITY : fabs(x) < INFINITY ? (real)exponent_of(x) : fabs(x);
}

real EXPORT(frexp)(real x, private int *exponent)
{
    bool ordinary = x != 0 && fabs(x) < INFINITY;
    *exponent = ordinary ? exponent_of(x) + 1 : 0;
    bits normal = as_bits(fabs(x) < MIN_NORMAL ? x * FIRST_COARSE : x);
    return ordinary ? as_real((normal & (SIGN_MASK | FRACTION_MASK)) | as_bits((real)0.5f)) : x;
}

static int nearest_normal_exponent(int n)
{
    return min(max(n, 1 - BIAS), BIAS);
}

static real power_of_two(int normal_exponent)
{
    return as_real((bits)(uint)(normal_exponent + BIAS) << FRACTION_BITS);
}

// Three factors span every distance between finite numbers. The most extreme comes last, so an
// earlier product is rounded only if the result is zero anyway.
real EXPORT(ldexp)(real x, int n)
{
    int last = nearest_normal_exponent(n);
    int middle = nearest_normal_exponent(n - last);
    int first = nearest_normal_exponent(n - last - middle);
    return x * power_of_two(first) * power_of_two(middle) * power_of_two(last);
}

real EXPORT(nextafter)(real x, real toward)
{
    bits outward = (x < toward) == (x > 0) ? (bits)1 : ~(bits)0;
    real next = x == 0 ? copysign(as_real((bits)1), toward) : as_real(as_bits(x) + outward);
    return x != x || toward != toward ? x + toward : x == toward ? toward : next;
}

real EXPORT(nan)(bits code)
{
    return as_real((code & FRACTION_MASK) | as_bits((real)INFINITY) | EXPONENT_UNIT >> 1);
}
