// Sine, cosine and tangent.
//
// Sine and cosine both fold their angle into [-pi/2, pi/2], in a way that one polynomial of the
// sine then serves for either, with no choice between two and no sign left to apply.

double __fold_huge_angle(double x, uint quarter_turns);

// x - half_turns pi. The first step is exact, so the result is accurate even next to a multiple.
static real subtract_half_turns(real x, real half_turns)
{
    real rest = fused(half_turns, -PI_PART_1, x);
    rest = fused(half_turns, -PI_PART_2, rest);
    return half_turns * -PI_PART_3 + rest;
}

// x (-1)^k, given k + ROUNDER.
static real alternate(real x, real rounded)
{
    return as_real(as_bits(x) ^ as_bits(rounded) << (TOTAL_BITS - 1));
}

// Adding zero makes the cube of -0 positive, which is what lets -0 through the last addition.
static real folded_sin(real x)
{
    real square = x * x;
    real sine = (x * square + 0) * sin_polynomial(square) + x;
    // One ulp too many at the peak is within the bound, but would make acos(cos(x)) a NaN.
    return at_most(at_least(sine, -1), 1);
}

real EXPORT(sin)(real x)
{
    real rounded = x * INVERSE_PI + ROUNDER;
    real folded = alternate(subtract_half_turns(x, rounded - ROUNDER), rounded);
    if (fabs(x) > HUGE_ANGLE)
        folded = (real)__fold_huge_angle(x, 0);
    return folded_sin(folded);
}

real EXPORT(cos)(real x)
{
    real size = fabs(x);
    real rounded = (size * INVERSE_PI + 0.5f) + ROUNDER;
    real folded = alternate(subtract_half_turns(size, (rounded - ROUNDER) - 0.5f), rounded);
    if (size > HUGE_ANGLE)
        folded = (real)__fold_huge_angle(x, 1);
    return folded_sin(folded);
}

real EXPORT(sincos)(real x, private real *cosine)
{
    *cosine = cos(x);
    return sin(x);
}

// tan(x), or tan(x + pi/2) if `turned`, for |x| up to pi/4.
static real narrow_tan(real x, bool turned)
{
    real square = x * x;
    real sine = (x * square + 0) * narrow_sin_polynomial(square) + x;
    real cosine = narrow_cos_polynomial(square);
    return (turned ? -cosine : sine) / (turned ? sine : cosine);
}

real EXPORT(tan)(real x)
{
    real rounded = x * (2 * INVERSE_PI) + ROUNDER;
    real rest = subtract_half_turns(x, 0.5f * (rounded - ROUNDER));
    bool turned = as_bits(rounded) & 1;
    if (fabs(x) > HUGE_ANGLE) {
        // Of the two folds, the smaller is the distance to the nearest quarter turn.
        real for_sin = (real)__fold_huge_angle(x, 0), for_cos = (real)__fold_huge_angle(x, 1);
        turned = fabs(for_cos) < fabs(for_sin);
        rest = turned ? times_sign(-for_cos, for_sin) : times_sign(for_sin, for_cos);
    }
    return narrow_tan(rest, turned);
}

// x modulo 2, in [-1, 1] and exact.
static real within_one_turn(real x)
{
    return x - 2 * rint(0.5f * x);
}

real EXPORT(sinpi)(real x)
{
    real turn = within_one_turn(x);
    real folded = at_most(fabs(turn), 1 - fabs(turn));
    return copysign(folded_sin(PI * folded), folded == 0 ? x : turn);
}

real EXPORT(cospi)(real x)
{
    return folded_sin(PI * (0.5f - fabs(within_one_turn(x))));
}

real EXPORT(tanpi)(real x)
{
    real turn = within_one_turn(x);
    real quarters = rint(2 * turn);
    real rest = turn - 0.5f * quarters;
    bool turned = fabs(quarters) == 1;
    real tangent = narrow_tan(PI * rest, turned);
    // The specification chooses the signs of the zeros and poles.
    return rest == 0 ? copysign(tangent, turned ? turn : quarters == 0 ? x : -x) : tangent;
}
