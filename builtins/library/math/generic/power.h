// Powers and roots: (m 2^e)^y = 2^(y e + y log2(m)).
//
// The product y e is exact, and |log2(m)| is at most 1/2, so the error of the logarithm is
// multiplied only by y, not by the whole exponent. The usual, small y therefore need no extended
// precision. The logarithm has no branch, so it can leave a loop in which only y changes.

// Up to this |y|, the plain logarithm keeps a power within its 16 ulp.
#define SMALL_EXPONENT 16

// The number 2^(k + fraction), with k an integer.
typedef struct {
    real exponent; // Roughly k + fraction.
    real rounded;  // k + ROUNDER
    real fraction;
} Power;

// |x|^y for a finite x other than zero.
static Power raise(real x, real y)
{
    Split split = split_finite(fabs(x));
    real natural = log_mantissa(split.mantissa);
    real binary = natural * LOG2_E;

    Power power;
    power.exponent = y * (split.exponent + binary);
    power.rounded = power.exponent + ROUNDER;
    power.fraction = fused(y, binary, fused(y, split.exponent, ROUNDER - power.rounded));
    if (fabs(y) > SMALL_EXPONENT) {
        real error = natural * LOG2_E_LOW + fused(natural, LOG2_E, -binary);
        power.fraction += y * (log_mantissa_error(split.mantissa, natural) * LOG2_E + error);
    }
    return power;
}

// Whether x and the power are both positive and normal, as `plain_value` needs.
static bool is_plain(real x, Power power)
{
    return is_positive_normal(x) && fabs(power.exponent) < BIAS - 2;
}

static real plain_value(Power power)
{
    return add_to_exponent(exp2_polynomial(power.fraction), power.rounded);
}

// |x|^y for any x and y. It is NaN where y log2(|x|) is zero times infinity.
static real any_value(real x, real y, Power power)
{
    real special = y * (x == 0 ? -INFINITY : fabs(x));
    real exponent = x != 0 && fabs(x) < INFINITY ? power.exponent : special;
    real value = __ir_scale(exp2_polynomial(power.fraction), power.rounded - ROUNDER);
    value = exponent < OVERFLOW_EXPONENT ? value : exponent + INFINITY;
    return exponent < UNDERFLOW_EXPONENT ? 0 : value;
}

// Below this exponent, the roundings of repeated multiplication stay within 16 ulp.
#define MULTIPLIED_BELOW 16

// x^n for the commonest exponents. A constant n leaves only the multiplications that it needs, and
// a power that is representable, such as 10^3, comes out exact.
static real multiply_out(real x, int n)
{
    real x2 = x * x, x4 = x2 * x2, x8 = x4 * x4;
    return (n & 1 ? x : 1) * (n & 2 ? x2 : 1) * (n & 4 ? x4 : 1) * (n & 8 ? x8 : 1);
}

// x^(1/2), which is exact for a perfect square. It shares the branch of the rare arguments, so that
// other exponents pay one comparison for it.
static real square_root(real x)
{
    return x == -INFINITY ? INFINITY : fabs(sqrt(x));
}

real EXPORT(powr)(real x, real y)
{
    if (y == at_most(at_least(rint(y), 1), MULTIPLIED_BELOW - 1))
        return x < 0 ? NAN : multiply_out(fabs(x), (int)y);

    Power power = raise(x, y);
    real value = plain_value(power);
    if ((y == 0.5f) | !is_plain(x, power))
        value = x < 0 ? NAN : y == 0.5f ? square_root(x) : any_value(x, y, power);
    return value;
}

real EXPORT(pow)(real x, real y)
{
    if (y == at_most(at_least(rint(y), 0), MULTIPLIED_BELOW - 1))
        return multiply_out(x, (int)y);

    Power power = raise(x, y);
    real value = plain_value(power);
    if ((y == 0.5f) | !is_plain(x, power)) {
        value = any_value(x, y, power);
        real of_whole = is_odd(y) ? copysign(value, x) : value;
        real of_fraction = x < 0 && x > -INFINITY ? NAN : value;
        value = rint(y) == y ? of_whole : of_fraction;
        value = x == 1 || (x == -1 && fabs(y) == INFINITY) ? 1 : value;
        value = y == 0.5f ? square_root(x) : value;
    }
    return value;
}

real EXPORT(pown)(real x, int n)
{
    if ((uint)n < MULTIPLIED_BELOW)
        return multiply_out(x, n);

    real y = n;
    Power power = raise(x, y);
#if FRACTION_BITS < 31
    // A large n was rounded on its way to y.
    real lost = ((real)(n & ~0xff) - y) + (real)(n & 0xff);
    power.fraction += lost / y * power.exponent;
#endif
    real value = plain_value(power);
    if (!is_plain(x, power)) {
        value = any_value(x, y, power);
        value = n & 1 ? copysign(value, x) : value;
    }
    return value;
}

real EXPORT(rootn)(real x, int n)
{
    real y = 1 / (real)n;
    Power power = raise(x, y);
    power.fraction += fused(y, -(real)n, 1) * power.exponent;
    real value = plain_value(power);
    if (!is_plain(x, power)) {
        value = any_value(x, y, power);
        value = n & 1 ? copysign(value, x) : x < 0 || n == 0 ? NAN : value;
    }
    return value;
}

real EXPORT(rsqrt)(real x)
{
    return 1 / sqrt(x);
}

// A polynomial gives a third of the bits, and a step of Halley's method on an exact residual the
// rest, so that the root of a perfect cube is exact.
real EXPORT(cbrt)(real x)
{
    Split split = split_finite(fabs(x));
    real rounded = split.exponent * (TWO_THIRDS / 2) + ROUNDER;
    real spare = split.exponent - 3 * (rounded - ROUNDER);
    real cube = add_to_exponent(split.mantissa, spare + ROUNDER);
    real root = cbrt_polynomial(split.mantissa) * (spare > 0 ? CBRT_2 : spare < 0 ? CBRT_HALF : 1);

    real square = root * root;
    real excess = root * fused(root, root, -square) + fused(square, root, -cube);
    root -= root * (excess / (3 * cube + 2 * excess));
    return x != 0 && fabs(x) < INFINITY ? copysign(add_to_exponent(root, rounded), x) : x;
}
