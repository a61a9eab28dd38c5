"""Weighted minimax polynomials, by Remez's exchange algorithm on a fixed grid."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby
from typing import Any, TypeAlias

import mpmath as mp

Real: TypeAlias = Any  # An mpmath number: the package has no annotations.
Function: TypeAlias = Callable[[Real], Real]

GRID_POINTS = 400
MAX_EXCHANGES = 40


@dataclass(frozen=True)
class Sample:
    """The function's value at `x`, and what a unit of error there costs."""

    x: Real
    value: Real
    weight: Real

    def error(self, coefficients: list[Real]) -> Real:
        return self.weight * (self.value - mp.polyval(coefficients[::-1], self.x))


def sample(function: Function, weight: Function, low: Real, high: Real) -> list[Sample]:
    """Samples at Chebyshev's nodes: dense where extrema are, and on neither end nor the middle."""
    middle, radius = mp.mpf(low + high) / 2, mp.mpf(high - low) / 2
    nodes = (
        middle - radius * mp.cospi((i + 0.5) / mp.mpf(GRID_POINTS)) for i in range(GRID_POINTS)
    )
    return [Sample(x, function(x), abs(weight(x))) for x in nodes]


def worst_error(samples: list[Sample], coefficients: list[Real]) -> Real:
    return max(abs(point.error(coefficients)) for point in samples)


def minimax(samples: list[Sample], terms: int) -> list[Real]:
    """The coefficients, lowest first, that make the worst weighted error least."""
    reference = [samples[(2 * i + 1) * len(samples) // (2 * terms + 2)] for i in range(terms + 1)]
    for _ in range(MAX_EXCHANGES):
        coefficients = _level(reference)
        extrema = _extrema(samples, coefficients)
        if extrema == reference:
            return coefficients
        reference = extrema
    raise ArithmeticError("the exchange does not converge")


def _level(reference: list[Sample]) -> list[Real]:
    """The polynomial whose errors at the reference points are equal in size and alternate."""
    terms = len(reference) - 1
    rows = [
        [point.x**power for power in range(terms)] + [(-1) ** i / point.weight]
        for i, point in enumerate(reference)
    ]
    return list(mp.lu_solve(rows, [point.value for point in reference]))[:terms]


def _extrema(samples: list[Sample], coefficients: list[Real]) -> list[Sample]:
    """The next reference: the worst point of each run of errors with one sign."""
    errors = [(point.error(coefficients), point) for point in samples]
    runs = groupby(errors, key=lambda entry: entry[0] > 0)
    peaks = [max(run, key=lambda entry: abs(entry[0])) for _, run in runs]
    while len(peaks) > len(coefficients) + 1:
        peaks.pop(0 if abs(peaks[0][0]) < abs(peaks[-1][0]) else -1)
    return [point for _, point in peaks]
