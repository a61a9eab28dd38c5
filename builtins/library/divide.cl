// Division of 128-bit integers, each held as (low, high). It is Knuth's algorithm D on digits of
// 32 bits. The reader derives remainders and signed results from it.

// One digit of the quotient. `*rest` is below the divisor, whose top bit is set.
static ulong next_digit(private ulong *rest, uint next, ulong divisor)
{
    ulong top = divisor >> 32;
    // The estimate from the top digit is too large by two at most.
    ulong digit = *rest / top;
    ulong needed = digit * (uint)divisor, left = (*rest - digit * top) << 32 | next;
    if (needed > left)
        digit -= needed - left > divisor ? 2 : 1;
    *rest = (*rest << 32 | next) - digit * divisor;
    return digit;
}

// The top word of x after a shift of 0 to 63 bits to the left.
static ulong leading_word(ulong2 x, ulong shift)
{
    return x.hi << shift | x.lo >> 1 >> (63 - shift);
}

// For x.hi below the divisor, so that the quotient is one word.
static ulong short_quotient(ulong2 x, ulong divisor)
{
    ulong shift = clz(divisor), rest = leading_word(x, shift), low = x.lo << shift;
    ulong upper = next_digit(&rest, low >> 32, divisor << shift);
    return upper << 32 | next_digit(&rest, low, divisor << shift);
}

ulong2 __quotient_u128(ulong2 x, ulong2 y)
{
    if (y.hi == 0) {
        ulong high = x.hi / y.lo;
        return (ulong2)(short_quotient((ulong2)(x.lo, x.hi - high * y.lo), y.lo), high);
    }
    // Dividing by the leading 64 bits gives the quotient or one more.
    ulong shift = clz(y.hi);
    ulong2 halved = (ulong2)(leading_word(x, 63), x.hi >> 1);
    ulong below = sub_sat(short_quotient(halved, leading_word(y, shift)) >> (63 - shift), 1UL);
    ulong2 taken = (ulong2)(below * y.lo, mul_hi(below, y.lo) + below * y.hi);
    ulong2 rest = (ulong2)(x.lo - taken.lo, x.hi - taken.hi - (x.lo < taken.lo));
    bool fits_again = rest.hi == y.hi ? rest.lo >= y.lo : rest.hi > y.hi;
    return (ulong2)(below + fits_again, 0);
}
