// Lengths and directions.
//
// Each computes the plain sum of squares, and scales its vector only if that sum has overflowed
// or underflowed.

// The factor that cures a sum of squares which is not a normal number.
static real rescaling(real sum)
{
    return sum > 1 ? SCALE_DOWN : SCALE_UP;
}

real EXPORT(hypot)(real x, real y)
{
    real sum = x * x + y * y;
    real result = sqrt(sum);
    if (!is_positive_normal(sum)) {
        real factor = rescaling(sum), a = x * factor, b = y * factor;
        // An infinite side wins even over a NaN.
        bool infinite = fabs(x) == INFINITY || fabs(y) == INFINITY;
        result = infinite ? INFINITY : sqrt(a * a + b * b) / factor;
    }
    return result;
}

real EXPORT(length)(real p)
{
    return fabs(p);
}

real EXPORT(distance)(real p, real q)
{
    return fabs(p - q);
}

real EXPORT(normalize)(real p)
{
    return fabs(p) > 0 ? copysign((real)1, p) : p;
}

real EXPORT(fast_length)(real p)
{
    return fabs(p);
}

real EXPORT(fast_distance)(real p, real q)
{
    return fabs(p - q);
}

real EXPORT(fast_normalize)(real p)
{
    return normalize(p);
}

#define VECTOR REAL_VECTOR(2)
#define EXPORT_FOR_VECTOR(name) EXPORT_VECTOR(name, 2)
#include "geometric_vector.h"

#define VECTOR REAL_VECTOR(3)
#define EXPORT_FOR_VECTOR(name) EXPORT_VECTOR(name, 3)
#include "geometric_vector.h"

#define VECTOR REAL_VECTOR(4)
#define EXPORT_FOR_VECTOR(name) EXPORT_VECTOR(name, 4)
#include "geometric_vector.h"

// Both products are rounded, so that those of equal vectors cancel exactly.
REAL_VECTOR(3) EXPORT_VECTOR(cross, 3)(REAL_VECTOR(3) p, REAL_VECTOR(3) q)
{
    REAL_VECTOR(3) forward = p.yzx * q.zxy, backward = p.zxy * q.yzx;
    return forward - backward;
}

REAL_VECTOR(4) EXPORT_VECTOR(cross, 4)(REAL_VECTOR(4) p, REAL_VECTOR(4) q)
{
    return (REAL_VECTOR(4))(cross(p.xyz, q.xyz), (real)0);
}
