"""Compares what two drivers left in memory, without knowing its types."""

import math
from typing import Literal

Agreement = Literal["same", "close", "DIFFERENT"]

CHUNK = 4096
MOST_CHUNKS = 256
TOLERANCE = 1e-3


def compare(ours: bytes, theirs: bytes) -> Agreement:
    """They are close if each sampled chunk that differs is close as floats or as doubles."""
    if ours == theirs:
        return "same"
    if len(ours) != len(theirs):
        return "DIFFERENT"
    chunks = (slice(start, start + CHUNK) for start in range(0, len(ours), CHUNK))
    unequal = [chunk for chunk in chunks if ours[chunk] != theirs[chunk]]
    for chunk in unequal[:: len(unequal) // MOST_CHUNKS + 1]:
        left, right = memoryview(ours[chunk]), memoryview(theirs[chunk])
        floats = are_close(list(left.cast("f")), list(right.cast("f")), 1e-30)
        if not floats and not are_close(list(left.cast("d")), list(right.cast("d")), 1e-280):
            return "DIFFERENT"
    return "close"


def are_close(ours: list[float], theirs: list[float], least: float) -> bool:
    """Errors count against the largest number. Below `least`, the bits are an integer's."""
    largest = max((abs(number) for number in theirs if math.isfinite(number)), default=0)
    allowed = TOLERANCE * largest if largest >= least else 0
    pairs = zip(ours, theirs, strict=True)
    return all(a == b or abs(a - b) <= allowed or math.isnan(a) and math.isnan(b) for a, b in pairs)
