"""What the math library approximates: its constants, and a row for each of its polynomials."""

from dataclasses import dataclass

import mpmath as mp
from formats import Format
from remez import Function, Real


@dataclass(frozen=True)
class Polynomial:
    """P, close to `target` on `interval`.

    `weight` turns an error of P into the relative error of `formula`, the expression that the
    library puts P in. `leading` are exact coefficients that come before the fitted ones.
    """

    name: str
    formula: str
    terms: int
    interval: tuple[Real, Real]
    target: Function
    weight: Function
    leading: tuple[int, ...] = ()


def constants(fmt: Format) -> dict[str, Real]:
    """Named constants. One that ends in _LOW is what its _HIGH, or the plain name, leaves out."""

    def chop(value: Real, bits: int) -> Real:
        return mp.fadd(value, 0, prec=bits, rounding="d")

    # The product of a _HIGH with any exponent of the format is exact.
    short = fmt.precision - fmt.pick(8, 11)
    log10_2, log2_e, two_thirds = mp.log10(2), 1 / mp.ln2, mp.mpf(2) / 3
    # The parts of pi are all positive, so that subtracting zero times each keeps a zero's sign.
    pi_1 = chop(mp.pi, fmt.precision)
    pi_2 = chop(mp.pi - pi_1, fmt.precision)
    return {
        "LN2": mp.ln2,
        "LN2_HIGH": chop(mp.ln2, short),
        "LN2_LOW": mp.ln2 - chop(mp.ln2, short),
        "LOG10_2_HIGH": chop(log10_2, short),
        "LOG10_2_LOW": log10_2 - chop(log10_2, short),
        "LOG2_E": log2_e,
        "LOG2_E_LOW": log2_e - fmt.nearest(log2_e),
        "LOG2_10": 1 / log10_2,
        "LOG10_E": 1 / mp.ln10,
        "TWO_THIRDS": two_thirds,
        "TWO_THIRDS_LOW": two_thirds - fmt.nearest(two_thirds),
        "SQRT_HALF": mp.sqrt(0.5),
        "CBRT_2": mp.cbrt(2),
        "CBRT_HALF": mp.cbrt(0.5),
        "PI": mp.pi,
        "PI_PART_1": pi_1,
        "PI_PART_2": pi_2,
        "PI_PART_3": mp.pi - pi_1 - pi_2,
        "INVERSE_PI": 1 / mp.pi,
        "DEGREES_PER_RADIAN": 180 / mp.pi,
        "RADIANS_PER_DEGREE": mp.pi / 180,
        "STIRLING_CONSTANT": (mp.log(2 * mp.pi) - 1) / 2,
    }


def _exponential(name: str, base: str, log_base: Real, terms: int) -> Polynomial:
    reach = 1.001 * mp.ln2 / (2 * log_base)
    return Polynomial(
        name,
        f"{base}^x = P(x)",
        terms,
        (-reach, reach),
        lambda x: mp.expm1(x * log_base) / x,
        lambda x: x / mp.exp(x * log_base),
        leading=(1,),
    )


def _odd(name: str, function: str, reach: Real, terms: int) -> Polynomial:
    """An odd function of mpmath whose slope at zero is one."""

    def ratio(square: Real) -> Real:
        return getattr(mp, function)(mp.sqrt(square)) / mp.sqrt(square)

    return Polynomial(
        name,
        f"{function}(t) = t + t^3 P(t^2)",
        terms,
        (0, reach**2),
        lambda x: (ratio(x) - 1) / x,
        lambda x: x / ratio(x),
    )


def _log_ratio(square: Real) -> Real:
    """log((1 + s) / (1 - s)) / s, given s^2."""
    return 2 * mp.atanh(mp.sqrt(square)) / mp.sqrt(square)


def _erf_ratio(square: Real) -> Real:
    return mp.erf(mp.sqrt(square)) / mp.sqrt(square)


def _erfc_tail(x: Real) -> Real:
    w = x + 0.5
    t = 4 * w / (1 - w)
    return ((1 + 2 * t) * mp.exp(t * t) * mp.erfc(t) - 1) / w


def _stirling_tail(square: Real) -> Real:
    t = 1 / mp.sqrt(square)
    return t * (mp.loggamma(t) - (t - 0.5) * mp.log(t) + t - mp.log(2 * mp.pi) / 2)


def polynomials(fmt: Format) -> list[Polynomial]:
    """Each has the fewest terms that keep its callers within their bounds."""
    pick = fmt.pick
    log_reach = ((mp.sqrt(2) - 1) / (mp.sqrt(2) + 1)) ** 2
    # The quotient of a large angle by pi is rounded, so its remainder may overshoot.
    overshoot = pick(0.03, 0.0001)
    quarter = mp.pi / 4 + overshoot
    erfc_reach = pick(10.25, 27.5)
    return [
        _exponential("exp", "e", 1, pick(5, 11)),
        _exponential("exp2", "2", mp.ln2, pick(5, 11)),
        _exponential("exp10", "10", mp.ln10, pick(6, 11)),
        Polynomial(
            "expm1",
            "e^x - 1 = x + x^2 P(x)",
            pick(5, 11),
            (-0.347, 0.347),
            lambda x: (mp.expm1(x) - x) / x**2,
            lambda x: x**2 / mp.expm1(x),
        ),
        Polynomial(
            "log",
            "log((1 + s) / (1 - s)) = 2s + s^3 P(s^2)",
            pick(3, 7),
            (0, log_reach),
            lambda x: (_log_ratio(x) - 2) / x,
            lambda x: x / _log_ratio(x),
        ),
        Polynomial(
            "precise_log",
            "log((1 + s) / (1 - s)) = 2s + 2s^3 / 3 + s^5 P(s^2)",
            pick(3, 7),
            (0, log_reach),
            lambda x: (_log_ratio(x) - 2 - 2 * x / 3) / x**2,
            lambda x: x**2 / _log_ratio(x),
        ),
        Polynomial(
            "cbrt",
            "cbrt(x) = P(x)",
            pick(4, 7),
            (mp.sqrt(0.5), mp.sqrt(2)),
            mp.cbrt,
            lambda x: 1 / mp.cbrt(x),
        ),
        _odd("sin", "sin", mp.pi / 2 + overshoot, pick(4, 8)),
        _odd("narrow_sin", "sin", quarter, pick(3, 6)),
        Polynomial(
            "narrow_cos",
            "cos(t) = P(t^2)",
            pick(4, 7),
            (0, quarter**2),
            lambda x: (mp.cos(mp.sqrt(x)) - 1) / x,
            lambda x: x / mp.cos(mp.sqrt(x)),
            leading=(1,),
        ),
        _odd("asin", "asin", 0.5, pick(5, 12)),
        _odd("atan", "atan", 1, pick(8, 19)),
        _odd("sinh", "sinh", 2, pick(4, 9)),
        Polynomial(
            "small_erf",
            "erf(t) = t P(t^2)",
            pick(6, 12),
            (0, 1),
            _erf_ratio,
            lambda x: 1 / _erf_ratio(x),
        ),
        Polynomial(
            "large_erf",
            "erf(1 + x) = 1 - 2^P(x)",
            pick(6, 15),
            (0, pick(3, 5)),
            lambda x: mp.log(mp.erfc(1 + x), 2),
            # The floor keeps the error of P small enough for its effect to be linear.
            lambda x: mp.ln2 * max(mp.erfc(1 + x) / mp.erf(1 + x), mp.ldexp(64, -fmt.precision)),
        ),
        Polynomial(
            "erfc",
            "erfc(t) = exp(-t^2) (1 + w P(w - 1/2)) / (1 + 2t) for w = t / (t + 4)",
            pick(9, 21),
            (-0.5, erfc_reach / (erfc_reach + 4) - 0.5),
            _erfc_tail,
            lambda x: (x + 0.5) / (1 + (x + 0.5) * _erfc_tail(x)),
        ),
        Polynomial(
            "gamma",
            "1 / gamma(1 + x) = 1 + x P(x)",
            pick(8, 15),
            (-0.5, 0.5),
            lambda x: (mp.rgamma(1 + x) - 1) / x,
            lambda x: mp.gamma(1 + x),
        ),
        Polynomial(
            "stirling",
            "lgamma(t) = (t - 1/2) (log(t) - 1) + STIRLING_CONSTANT + P(1 / t^2) / t",
            pick(2, 5),
            (0, 1 / 64),
            _stirling_tail,
            lambda x: mp.sqrt(x) / mp.loggamma(1 / mp.sqrt(x)),
        ),
    ]
