// The error function and its complement.

real EXPORT(erf)(real x)
{
    real size = at_most(fabs(x), ERF_REACH);
    real small = size * small_erf_polynomial(size * size);
    real large = 1 - exp2(large_erf_polynomial(size - 1));
    return copysign(size < 1 ? small : large, x);
}

real EXPORT(erfc)(real x)
{
    real size = at_most(fabs(x), ERFC_REACH);
    real squeezed = size / (size + 4);
    real factor = (1 + squeezed * erfc_polynomial(squeezed - 0.5f)) / (1 + 2 * size);
    // The exponential magnifies the rounding of the square, so the factor makes up for that.
    real square = size * size;
    factor -= factor * fused(size, size, -square);
    real tail = exp(-square) * factor;
    return x < 0 ? 2 - tail : tail;
}
