"""Random expressions with no side effect and no undefined behaviour, in OpenCL C and in C alike.

A form is text in which `$kind` stands for an expression of that kind:

- `u`, `w`, `v`, `f`: any `uint`, `ulong`, `uint4` or `float`; `b`: a condition.
- `s`: an `int` too small to overflow, such as indices are made of; `i`: a leaf of one, below 2048.
- `k`, `c`, `l`: a literal that is any `uint`, from 2 to 9, or a lane of a vector.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from random import Random

from .tree import Node

# The leaves that are in scope, by kind. They are forms too.
Leaves = Mapping[str, tuple[str, ...]]

FORMS = {
    "u": (
        *(f"($u {op} $u)" for op in "++-*&|^^"),
        *(f"($u {op} $k)" for op in "+-*&|^"),
        *(f"($u {op} {count})" for op in ("<<", ">>") for count in ("$c", "($u & 31)", "31")),
        *(f"($u {op} {by})" for op in "/%" for by in ("$c", "($k | 1)", "($u | 1)")),
        *(f"(uint)((int)$u {op} {by})" for op in ("/", "%") for by in ("$c", "-$c")),
        *(f"(uint)({narrow})$u" for narrow in ("uchar", "char", "ushort", "short")),
        *(f"{name}($u, $u)" for name in ("min", "max", "rotate", "mul_hi")),
        *("(uint)$s", "(uint)$s", "(uint)$b", "($b ? $u : $u)", "($b ? $k : $k)", "(~$u)", "(-$u)"),
        *("(uint)((int)$u >> $c)", "(uint)clz($u)", "(uint)popcount($u)", "abs((int)$u)"),
        *("(uint)$w", "(uint)($w >> 32)", "LANE($v, $l)", "bits($f)", "(uint)convert_int_sat($f)"),
        *("in[$u % 1024]", "table[$u % 8]", "in[clamp($s, 0, 1023)]", "in[$i + 2048 + $i]"),
        *(
            "(uint)((global const uchar *)in)[$u & 255]",
            "(uint)((global const short *)in)[$i + 2048]",
        ),
    ),
    "s": (
        *("($s + $s)", "($s - $s)", "($s * $c)", "($s + $c)", "($s - $c)", "($i * $i)"),
        *("($s / $c)", "($s % $c)", "($s >> 1)", "($s & 7)", "min($s, $s)", "max($s, $s)"),
        *("($b ? $s : $s)", "(int)($u & 15)", "(int)(char)$u"),
    ),
    "b": (
        *(
            f"({x} {op} {x})"
            for op in ("<", "<=", "==", "!=", ">")
            for x in ("$u", "$s", "$i", "$f")
        ),
        *("((int)$u < (int)$u)", "($w < $w)", "((long)$w <= (long)$w)", "($u < $k)", "($s < $c)"),
        *("($b && $b)", "($b || $b)", "($b & $b)", "(!$b)", "($u % $c == 0)", "(($u & $c) != 0)"),
    ),
    "w": (
        *(f"($w {op} $w)" for op in "+-*^&"),
        *("(ulong)$u", "(ulong)(int)$u", "(ulong)$s", "($w << ($u & 63))", "($w >> $c)"),
        *("($w / ($k | 1))", "($w % ($w | 1))", "(ulong)((long)$w / $c)", "($b ? $w : $w)"),
    ),
    "v": (
        *(f"($v {op} $v)" for op in "+-*^|"),
        *("VECTOR($u, $u, $u, $u)", "SWIZZLE($v, $l, $l, $l, $l)", "($v + $u)", "($v >> $c)"),
        *("LESS($v, $v)", "($b ? $v : $v)", "vload4($u % 256, in)", "vload4($i & 1023, in + $c)"),
    ),
    "f": (
        *(f"($f {op} $f)" for op in "++-*/"),
        *("(float)$s", "(float)$u", "(float)(int)$u", "(float)$w", "($b ? $f : $f)", "(-$f)"),
        *("fabs($f)", "floor($f)", "sqrt($f)", "fma($f, $f, $f)", "(float)((double)$f * 0.75)"),
    ),
}

# What each kind is shrunk to, and what it is where nothing else is in scope.
TRIVIAL = {
    "u": "1u",
    "s": "1",
    "i": "1",
    "b": "1",
    "w": "1ul",
    "v": "VECTOR(1u, 2u, 3u, 4u)",
    "f": "1.0f",
}
LITERALS = {
    "u": ("$k",),
    "i": ("$c", "0", "(-1)"),
    "w": ("((ulong)$k << 32 | $k)",),
    "f": ("0.0f", "(-0.0f)", "1.0f", "0.5f", "(-1.0f)", "3.1f", "1e30f"),
}
EDGES = (0, 1, 2, 3, 4, 7, 8, 31, 32, 255, 256, 0xFFFF, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF)

# With three levels above leaves below 2048, no `s` reaches 2^31.
MAX_DEPTH = 3


def fill(random: Random, form: str, leaves: Leaves, depth: int = MAX_DEPTH) -> Node:
    """The form with an expression of at most `depth` levels for each `$kind`."""
    pieces = re.split(r"\$(\w)", form)
    return Node(
        [
            _expression(random, piece, leaves, depth) if index % 2 else piece
            for index, piece in enumerate(pieces)
        ]
    )


def _expression(random: Random, kind: str, leaves: Leaves, depth: int) -> str | Node:
    match kind:
        case "k":
            return f"{random.choice(EDGES) if random.random() < 0.7 else random.getrandbits(32)}u"
        case "c":
            return str(random.randint(2, 9))
        case "l":
            return str(random.randrange(4))
    if kind in FORMS and depth > 0 and (kind == "b" or random.random() < 0.65):
        form = random.choice(FORMS[kind])
    else:
        form = _leaf(random, "i" if kind == "s" else kind, leaves, depth)
    node = fill(random, form, leaves, depth - 1)
    kinds = re.findall(r"\$([^kcl])", form)
    alike = [child for child, its in zip(node.children(), kinds, strict=True) if its == kind]
    node.simpler = [TRIVIAL[kind], *alike]
    return node


def _leaf(random: Random, kind: str, leaves: Leaves, depth: int) -> str:
    if kind == "b":
        return "($u < $u)"
    # A leaf may hold an index, but not without end.
    names = leaves.get(kind, ())
    if names and depth > -2 and random.random() < 0.85:
        return random.choice(names)
    return random.choice(LITERALS.get(kind, (TRIVIAL[kind],)))
