#!/usr/bin/env python3
"""Writes the math library's constants and polynomials to library/math/generated/."""

import argparse
import sys
from pathlib import Path

import mpmath as mp
from approximations import Polynomial, constants, polynomials
from formats import DOUBLE, FLOAT, Format
from remez import Real, minimax, sample, worst_error

OUTPUT = Path(__file__).resolve().parent.parent / "library" / "math" / "generated"
BANNER = "// Written by builtins/coefficients/generate.py: change that, not this.\n"

# From this length on, two interleaved chains halve the latency for one more multiplication.
TWO_CHAINS_FROM = 7
# The largest double's exponent, and the three words that one reduction reads beyond it.
TURN_WORDS = 20


def horner(fmt: Format, coefficients: list[Real], variable: str) -> str:
    """One expression, in which the compiler contracts each step to a `mad`."""
    steps = f" + {variable} * (\n".join(f"        {fmt.literal(c)}" for c in coefficients)
    return f"\n{steps}{')' * (len(coefficients) - 1)}"


def evaluation(fmt: Format, coefficients: list[Real]) -> str:
    if len(coefficients) < TWO_CHAINS_FROM:
        return f"    return{horner(fmt, coefficients, 'x')};\n"
    return (
        "    real square = x * x;\n"
        f"    real odd ={horner(fmt, coefficients[1::2], 'square')};\n"
        f"    real even ={horner(fmt, coefficients[2::2], 'square')};\n"
        f"    return {fmt.literal(coefficients[0])} + x * (odd + x * even);\n"
    )


def function(fmt: Format, polynomial: Polynomial) -> str:
    samples = sample(polynomial.target, polynomial.weight, *polynomial.interval)
    fitted = [fmt.nearest(c) for c in minimax(samples, polynomial.terms)]
    bits = float(mp.log(worst_error(samples, fitted), 2))
    low, high = map(float, polynomial.interval)
    return (
        f"// {polynomial.formula}\n"
        f"// On [{low:.4g}, {high:.4g}], with a relative error of 2^{bits:.1f}.\n"
        f"static real {polynomial.name}_polynomial(real x)\n"
        f"{{\n{evaluation(fmt, [*polynomial.leading, *fitted])}}}\n"
    )


def format_header(fmt: Format) -> str:
    defines = "".join(f"#define {name} ({fmt.literal(v)})\n" for name, v in constants(fmt).items())
    return "\n".join([BANNER, defines, *(function(fmt, p) for p in polynomials(fmt))])


def turns_header() -> str:
    with mp.workprec(64 * (TURN_WORDS + 1)):
        words = [int(mp.ldexp(1 / (2 * mp.pi), 64 * i)) % 2**64 for i in range(TURN_WORDS)]
    rows = (
        " ".join(f"{word:#018x}," for word in words[i : i + 4]) for i in range(0, TURN_WORDS, 4)
    )
    return (
        f"{BANNER}\n// The bits of 1 / (2 pi). The first word is the integer part.\n"
        "static constant ulong TURNS_PER_RADIAN[] = {\n"
        + "".join(f"    {row}\n" for row in rows)
        + "};\n"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if a file is out of date")
    check = parser.parse_args().check

    mp.mp.prec = 256
    files = {f"{fmt.name}.h": format_header(fmt) for fmt in (FLOAT, DOUBLE)}
    files["turns.h"] = turns_header()
    for name, text in files.items():
        path = OUTPUT / name
        if not check:
            path.write_text(text)
        elif path.read_text() != text:
            sys.exit(f"{path} is out of date: run {sys.argv[0]}")


if __name__ == "__main__":
    main()
