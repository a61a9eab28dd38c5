// Argument reduction for the angles that a few parts of pi cannot reduce (Payne and Hanek).
//
// An angle is an integer times 2^e. Measured in turns, only its fraction matters, and the bits of
// 1 / (2 pi) before the e-th add whole turns. The next 192 give the fraction to 128 bits, enough
// for the double closest to a multiple of pi/2, whose remainder begins with 64 zeros.

#include "f64.h"
#include "generated/turns.h"

#include "generic/bits.h"
#include "generic/exact.h"

// The 64 bits of the table that start at bit `position`.
static ulong turn_bits(uint position)
{
    uint word = position / 64, shift = position % 64;
    return TURNS_PER_RADIAN[word] << shift | TURNS_PER_RADIAN[word + 1] >> 1 >> (63 - shift);
}

// The angle in [-pi/2, pi/2] with the same sine as x + quarter_turns pi/2, for |x| of at least 1.
__attribute__((noinline)) double __fold_huge_angle(double x, uint quarter_turns)
{
    if (fabs(x) == INFINITY)
        return NAN;

    ulong integer = (as_ulong(x) & FRACTION_MASK) | EXPONENT_UNIT;
    uint position = (uint)(as_ulong(fabs(x)) >> FRACTION_BITS) + 64 - (BIAS + FRACTION_BITS);
    ulong middle = turn_bits(position + 64);
    ulong carried = mul_hi(integer, turn_bits(position + 128));
    ulong low = integer * middle + carried;
    ulong high = integer * turn_bits(position) + mul_hi(integer, middle) + (low < carried);

    // Complementing negates a fraction, to within its last bit.
    ulong negative = x < 0 ? ~0ul : 0;
    high = (high ^ negative) + ((ulong)quarter_turns << 62);
    low ^= negative;

    // The sine is negative in the second half turn, and symmetric within each half.
    double sign = high >> 63 ? -1.0 : 1.0;
    ulong mirror = -(high >> 62 & 1);
    high = (high ^ mirror) & ~0ul >> 2;
    low ^= mirror;

    // The head is exact, and the tail holds the next 63 bits.
    double head = (double)(long)(high >> 9) * 0x1p-54;
    double tail = (double)(long)((high & 0x1ff) << 54 | low >> 10) * 0x1p-117;
    return sign * fused(head, PI_PART_1, head * PI_PART_2 + tail * PI);
}
