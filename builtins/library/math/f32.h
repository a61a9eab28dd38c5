// Makes the code of generic/ work on float.

typedef float real;
typedef uint bits;
typedef int signed_bits;

#define as_real as_float
#define as_bits as_uint
#define REAL_VECTOR(width) float##width
#define EXPORT(name) __##name##_f32
#define EXPORT_VECTOR(name, width) __##name##_f32x##width

#define TOTAL_BITS 32
#define FRACTION_BITS 23
#define BIAS 127
#define EPSILON FLT_EPSILON
#define MIN_NORMAL FLT_MIN

// Factors that bring a sum of squares back into range after it underflowed or overflowed.
#define SCALE_UP 0x1p100f
#define SCALE_DOWN 0x1p-66f

// Three parts of pi reduce angles up to this one.
#define HUGE_ANGLE 0x1p18f

// Beyond these arguments, the functions have reached their limits.
#define ERF_REACH 4
#define ERFC_REACH 10.25f
#define GAMMA_REACH 43

#include "generated/f32.h"
