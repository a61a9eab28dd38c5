// The math library for half.
//
// A float result rounded to half is within a hair of correct rounding, and where the float
// function is exact so is this one. Only what depends on the format itself is written out.

#include "f32.h"

#include "generic/bits.h"
#include "generic/exact.h"

#define UNARY(name) \
    half __##name##_f16(half x) { return (half)name((float)x); }
#define BINARY_AS(name, function) \
    half __##name##_f16(half x, half y) { return (half)function((float)x, (float)y); }
#define BINARY(name) BINARY_AS(name, name)
#define TERNARY_AS(name, function)              \
    half __##name##_f16(half x, half y, half z) \
    { return (half)function((float)x, (float)y, (float)z); }
#define WITH_INT(name, type) \
    half __##name##_f16(half x, type n) { return (half)name((float)x, n); }
#define TWO_RESULTS(name)                               \
    half __##name##_f16(half x, private half *second)   \
    {                                                   \
        float wide;                                     \
        half first = (half)name((float)x, &wide);       \
        *second = (half)wide;                           \
        return first;                                   \
    }

UNARY(acos) UNARY(acosh) UNARY(acospi) UNARY(asin) UNARY(asinh)
UNARY(asinpi) UNARY(atan) UNARY(atanh) UNARY(atanpi) UNARY(cbrt)
UNARY(cos) UNARY(cosh) UNARY(cospi) UNARY(degrees) UNARY(erf)
UNARY(erfc) UNARY(exp) UNARY(exp2) UNARY(exp10) UNARY(expm1)
UNARY(lgamma) UNARY(log) UNARY(log2) UNARY(log10) UNARY(log1p)
UNARY(logb) UNARY(radians) UNARY(round) UNARY(rsqrt) UNARY(sign)
UNARY(sin) UNARY(sinh) UNARY(sinpi) UNARY(tan) UNARY(tanh)
UNARY(tanpi) UNARY(tgamma)

BINARY(atan2) BINARY(atan2pi) BINARY(fdim) BINARY(fmax) BINARY(fmin)
BINARY(fmod) BINARY(hypot) BINARY(maxmag) BINARY(minmag) BINARY(pow)
BINARY(powr) BINARY(remainder) BINARY(step)
BINARY_AS(fmax_common, max) BINARY_AS(fmin_common, min)

TERNARY_AS(fclamp, clamp) TERNARY_AS(mix, mix) TERNARY_AS(smoothstep, smoothstep)

WITH_INT(ldexp, int) WITH_INT(pown, int) WITH_INT(rootn, int)
WITH_INT(frexp, private int *) WITH_INT(lgamma_r, private int *)

TWO_RESULTS(modf) TWO_RESULTS(sincos)

int __ilogb_f16(half x)
{
    return ilogb((float)x);
}

half __remquo_f16(half x, half y, private int *quotient)
{
    return (half)remquo((float)x, (float)y, quotient);
}

// The product of two halves is exact as a float.
half __fma_f16(half a, half b, half c)
{
    return (half)add_to_odd((float)a * (float)b, (float)c);
}

half __fract_f16(half x, private half *whole)
{
    float wide;
    float fraction = fract((float)x, &wide);
    *whole = (half)wide;
    return (half)at_most(fraction, 0x1.ffcp-1f);
}

half __nextafter_f16(half x, half toward)
{
    float from = (float)x, to = (float)toward;
    int outward = (from < to) == (from > 0) ? 1 : -1;
    ushort next = from == 0 ? (as_ushort(toward) & 0x8000) | 1 : as_ushort(x) + outward;
    return from != from || to != to ? (half)(from + to) : from == to ? toward : as_half(next);
}

half __nan_f16(ushort code)
{
    return as_half((ushort)(0x7e00 | (code & 0x1ff)));
}

// Squares of halves neither overflow nor underflow in float, so lengths need no rescaling.
#define GEOMETRIC(width, suffix)                                                    \
    half __length_##suffix(half##width p)                                           \
    { return (half)fast_length(convert_float##width(p)); }                          \
    half __distance_##suffix(half##width p, half##width q)                          \
    { return (half)fast_distance(convert_float##width(p), convert_float##width(q)); } \
    half##width __normalize_##suffix(half##width p)                                 \
    { return convert_half##width(normalize(convert_float##width(p))); }
#define CROSS(width)                                                \
    half##width __cross_f16x##width(half##width p, half##width q)   \
    { return convert_half##width(cross(convert_float##width(p), convert_float##width(q))); }

GEOMETRIC(, f16) GEOMETRIC(2, f16x2) GEOMETRIC(3, f16x3) GEOMETRIC(4, f16x4)
CROSS(3) CROSS(4)
