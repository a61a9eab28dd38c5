// Makes the code of generic/ work on double.

typedef double real;
typedef ulong bits;
typedef long signed_bits;

#define as_real as_double
#define as_bits as_ulong
#define REAL_VECTOR(width) double##width
#define EXPORT(name) __##name##_f64
#define EXPORT_VECTOR(name, width) __##name##_f64x##width

#define TOTAL_BITS 64
#define FRACTION_BITS 52
#define BIAS 1023
#define EPSILON DBL_EPSILON
#define MIN_NORMAL DBL_MIN

// Factors that bring a sum of squares back into range after it underflowed or overflowed.
#define SCALE_UP 0x1p600
#define SCALE_DOWN 0x1p-514

// Three parts of pi reduce angles up to this one.
#define HUGE_ANGLE 0x1p36

// Beyond these arguments, the functions have reached their limits.
#define ERF_REACH 6
#define ERFC_REACH 27.5
#define GAMMA_REACH 186

#include "generated/f64.h"
