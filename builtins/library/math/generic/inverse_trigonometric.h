// Inverse trigonometric functions.
//
// Each is written for any unit of angle, given as the size of a radian and of a right angle, so
// that the `pi` variants reflect their results about exact numbers.

// asin(|x|) up to 1/2. Above that, where it gets steep, acos(|x|) / 2 = asin(sqrt((1 - |x|) / 2)).
static real reduced_asin(real x)
{
    real size = fabs(x);
    bool steep = size > 0.5f;
    real square = steep ? 0.5f - 0.5f * size : x * x;
    real sine = steep ? sqrt(square) : size;
    return sine * square * asin_polynomial(square) + sine;
}

static real asin_in(real x, real radian, real right_angle)
{
    real angle = radian * reduced_asin(x);
    return copysign(fabs(x) > 0.5f ? right_angle - 2 * angle : angle, x);
}

static real acos_in(real x, real radian, real right_angle)
{
    real angle = radian * reduced_asin(x);
    real steep = x > 0 ? 2 * angle : 2 * (right_angle - angle);
    return fabs(x) > 0.5f ? steep : right_angle - copysign(angle, x);
}

// `excess` is what rounding has added to `right_angle`. It goes in with the smallest term.
static real atan_in(real x, real radian, real right_angle, real excess)
{
    real size = fabs(x);
    bool steep = size > 1;
    real slope = steep ? 1 / size : size, square = slope * slope;
    real rest = slope * square * atan_polynomial(square) + (steep ? excess : 0);
    real angle = radian * (slope + rest);
    return copysign(steep ? right_angle - angle : angle, x);
}

// For x in [0, 1].
static real reduced_atan(real x)
{
    real square = x * x;
    return x * square * atan_polynomial(square) + x;
}

static real atan2_in(real y, real x, real radian, real right_angle)
{
    real rise = fabs(y), run = fabs(x);
    bool steep = rise > run;
    real angle = radian * reduced_atan((steep ? run : rise) / (steep ? rise : run));
    // This covers the quotients of two zeros and of two infinities.
    angle = rise == run ? (run == 0 ? 0 : 0.5f * right_angle) : angle;
    angle = steep ? right_angle - angle : angle;
    return copysign((signed_bits)as_bits(x) < 0 ? 2 * right_angle - angle : angle, y);
}

real EXPORT(asin)(real x)
{
    return asin_in(x, 1, PI / 2);
}

real EXPORT(asinpi)(real x)
{
    return asin_in(x, INVERSE_PI, 0.5f);
}

real EXPORT(acos)(real x)
{
    return acos_in(x, 1, PI / 2);
}

real EXPORT(acospi)(real x)
{
    return acos_in(x, INVERSE_PI, 0.5f);
}

real EXPORT(atan)(real x)
{
    return atan_in(x, 1, PI / 2, (PI - PI_PART_1 - PI_PART_2) / 2);
}

real EXPORT(atanpi)(real x)
{
    return atan_in(x, INVERSE_PI, 0.5f, 0);
}

real EXPORT(atan2)(real y, real x)
{
    return atan2_in(y, x, 1, PI / 2);
}

real EXPORT(atan2pi)(real y, real x)
{
    return atan2_in(y, x, INVERSE_PI, 0.5f);
}
