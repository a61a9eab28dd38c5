"""The floating-point formats that constants are generated for, and their C literals."""

from dataclasses import dataclass

import mpmath as mp
from remez import Real


@dataclass(frozen=True)
class Format:
    name: str
    precision: int
    suffix: str

    def pick(self, single: Real, double: Real) -> Real:
        return single if self is FLOAT else double

    def nearest(self, value: Real) -> Real:
        return mp.fadd(value, 0, prec=self.precision)

    def literal(self, value: Real) -> str:
        digits, exponent = float(self.nearest(value)).hex().split("p")
        return f"{digits.rstrip('0').rstrip('.')}p{exponent}{self.suffix}"


FLOAT = Format("f32", 24, "f")
DOUBLE = Format("f64", 53, "")
