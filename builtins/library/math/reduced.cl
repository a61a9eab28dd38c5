// The half_ and native_ functions, which may be less accurate than the full ones.
//
// They are not: what a full function spends on its range and special values is a few
// instructions, and programs written for GPUs rely on more than the specification promises.

#define REDUCED(name, parameters, value)               \
    float __half_##name##_f32 parameters { return value; } \
    float __native_##name##_f32 parameters { return value; }

REDUCED(cos, (float x), cos(x))
REDUCED(divide, (float x, float y), x / y)
REDUCED(exp, (float x), exp(x))
REDUCED(exp2, (float x), exp2(x))
REDUCED(exp10, (float x), exp10(x))
REDUCED(log, (float x), log(x))
REDUCED(log2, (float x), log2(x))
REDUCED(log10, (float x), log10(x))
REDUCED(powr, (float x, float y), powr(x, y))
REDUCED(recip, (float x), 1 / x)
REDUCED(rsqrt, (float x), rsqrt(x))
REDUCED(sin, (float x), sin(x))
REDUCED(sqrt, (float x), sqrt(x))
REDUCED(tan, (float x), tan(x))
