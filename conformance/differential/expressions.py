"""Random expressions with no side effect and no undefined behaviour, in OpenCL C and in C alike.

A form is text in which `$kind` stands for an expression of that kind:

- `u`, `w`, `f`, `d`: any `uint`, `ulong`, `float` or `double`; `b`: a condition.
- `v`, `g`: the kernel's vector of integers, or of floats.
- `s`: an `int` too small to overflow, such as indices are made of; `i`: a leaf of one, below 2048.
- `p`: an `int` made of bytes and shorts; `P`: a deep one; `q`: a leaf of one; `r`: a byte.
- `m`, `n`: integers of any type that move evenly with the item's id, and that do not move.
- `k`, `c`, `l`: a literal that is any `uint`, from 2 to 9, or from 0 to 3.
- `h`: a literal `uint` whose multiples wrap at once: a hash's factor, or nearly a fraction of 2^32.
- `e`, `z`: the digit of a vector's component, and one such digit for each component.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from random import Random

from .tree import Node

# The leaves that are in scope, by kind. They are forms too.
Leaves = Mapping[str, tuple[str, ...]]

RELATIONS = ("<", "<=", "==", "!=", ">", ">=")

NARROW_LIMITS = ("0, 255", "-128, 127", "0, 65535", "-32768, 32767", "16, 235")
FORMS: Leaves = {
    "u": (
        *(f"($u {op} $u)" for op in "+++--**&|^^"),
        *(f"($u {op} $k)" for op in "+-*&|^"),
        *(f"($u {op} {count})" for op in ("<<", ">>") for count in ("$c", "($u & 31)", "31")),
        *(f"($u {op} {by})" for op in "/%" for by in ("$c", "($k | 1)", "($u | 1)")),
        *(f"(uint)((int)$u {op} {by})" for op in "/%" for by in ("$c", "-$c", "(($i & 63) + 1)")),
        *(f"(uint)({narrow})$u" for narrow in ("uchar", "char", "ushort", "short")),
        *(f"{name}($u, $u)" for name in ("min", "max", "rotate", "mul_hi", "add_sat", "sub_sat")),
        *(f"(uint){name}((int)$u, (int)$u)" for name in ("min", "max")),
        *("(uint)$s", "(uint)$s", "(uint)$b", "($b ? $u : $u)", "($b ? $k : $k)", "(~$u)", "(-$u)"),
        *("(uint)((int)$u >> $c)", "(uint)clz($u)", "(uint)popcount($u)", "abs((int)$u)"),
        *("hadd($u, $u)", "bitselect($u, $u, $u)", "(uint)convert_uchar_sat((int)$u)"),
        *("(uint)$w", "(uint)($w >> 32)", "bits($f)", "(uint)convert_int_sat($f)"),
        *("in[$u % 1024]", "table[$u % 8]", "in[clamp($s, 0, 1023)]", "in[$i + 4096 + $i]"),
        *("look_up(in, $u)", "look_up(in, (uint)$s)"),
        "(uint)((global const uchar *)in)[$u & 255]",
        "(uint)((global const short *)in)[$i + 2048]",
        *(f"(uint)({narrow})$P" for narrow in ("uchar", "uchar", "char", "ushort", "short", "int")),
    ),
    "p": (
        *(f"($p {op} $p)" for op in "++-&|^"),
        *("($p * $c)", "($r * $q)", "($p >> $c)", "(($p & 255) << $c)", "($p / $c)", "(~$p)"),
        *("min($p, $p)", "max($p, $p)", "(int)abs($p - $p)", "(($q + $q + 1) >> 1)"),
        *(f"($p {op} $p ? $p : $p)" for op in ("<", "==", ">=")),
        *(f"(int)({narrow})$p" for narrow in ("uchar", "char", "ushort", "short")),
        *(f"clamp($q {op} $q, {limits})" for op in "+-" for limits in NARROW_LIMITS),
        *("min($r + $r, 255)", "max($q - $q, 0)", "(int)convert_uchar_sat($p)"),
    ),
    "s": (
        *("($s + $s)", "($s - $s)", "($s * $c)", "($s + $c)", "($s - $c)", "($i * $i)", "(-$s)"),
        *("($s / $c)", "($s % $c)", "($s >> 1)", "($s & 7)", "min($s, $s)", "max($s, $s)"),
        *("($b ? $s : $s)", "(int)($u & 15)", "(int)(char)$u", "($i / (($i & 63) + 1))"),
    ),
    "b": (
        *(f"(${kind} {op} ${kind})" for op in RELATIONS for kind in "usif"),
        *(f"($m {op} $n)" for op in RELATIONS),
        *("((int)$u < (int)$u)", "($w < $w)", "((long)$w <= (long)$w)", "($u < $k)", "($s < $c)"),
        *("($b && $b)", "($b || $b)", "($b & $b)", "(!$b)", "($u % $c == 0)", "(($u & $c) != 0)"),
    ),
    "w": (
        *(f"($w {op} $w)" for op in "+-*^&"),
        *("(ulong)$u", "(ulong)(int)$u", "(ulong)$s", "(ulong)$m", "($w << ($u & 63))"),
        *("($w >> $c)", "(ulong)((long)$w >> ($u & 63))", "min($w, $w)", "($b ? $w : $w)"),
        *("($w / ($k | 1))", "($w % ($w | 1))", "(ulong)((long)$w / $c)"),
        *(f"(ulong)((long)$s {op} (long)(($i & 63) + 1))" for op in "/%"),
        *(f"(($w >> (($u & 7) + 31)) {op} (($w >> 50) | 1))" for op in "/%"),
    ),
    "f": (
        *(f"($f {op} $f)" for op in "++-**/"),
        *("(float)$s", "(float)$u", "(float)(int)$u", "(float)$w", "($b ? $f : $f)", "(-$f)"),
        *(f"{name}($f)" for name in ("fabs", "floor", "ceil", "trunc", "rint", "sqrt")),
        *("fma($f, $f, $f)", "(float)$d"),
    ),
    "d": (
        *(f"($d {op} $d)" for op in "+-*/"),
        *("(double)$f", "(double)$u", "(double)$s", "(double)(long)$w", "($b ? $d : $d)"),
    ),
}

# What each kind is shrunk to, and what it is where nothing else is in scope.
TRIVIAL = {"u": "1u", "w": "1ul", "f": "1.0f", "d": "1.0", **dict.fromkeys("sibmnpqr", "1")}
LEAF_KINDS = {"s": "i", "p": "q"}
LITERALS: Leaves = {
    "u": ("$k",),
    "i": ("$c", "0", "(-1)"),
    "q": (
        *("$r", "$r", "$r", "$r", "(int)(short)$u", "(int)(ushort)$k"),
        *(f"(int)((global const {short} *)in)[$i + 2048]" for short in ("short", "ushort")),
    ),
    "r": (
        *(f"(int)((global const {byte} *)in)[$i + 2048]" for byte in ("uchar", "uchar", "char")),
        *("(int)(uchar)($u >> 8)", "(int)(uchar)$k"),
    ),
    "n": ("$c", "$k", "0", "(-$c)", "(long)$c"),
    "b": ("($u < $u)", "($i < $i)", "($m < $n)"),
    "w": ("((ulong)$k << 32 | $k)",),
    "f": ("0.0f", "(-0.0f)", "1.0f", "0.5f", "(-1.0f)", "3.1f", "1e30f"),
    "d": ("0.75", "(-1e200)", "3.0"),
}
EDGES = (0, 1, 2, 3, 4, 7, 8, 31, 32, 255, 256, 0xFFFF, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF)
NEAR_WRAPPING = (0x7FFFFFF0, 0x7FFFFFFD, 0xFFFFFFF0, 0xFFFFFFFD)

# With three levels above leaves below 2048, no `s` reaches 2^31. Nor does a `p`.
MAX_DEPTH = 3


@dataclass(frozen=True)
class Vector:
    """The type of a kernel's vectors. Its components are unsigned, so that they wrap."""

    component: str
    count: int

    def __str__(self) -> str:
        return f"{self.component}{self.count}"

    def forms(self) -> Leaves:
        own, signed, floats = str(self), str(self)[1:], f"float{self.count}"
        other = f"{'ushort' if self.component == 'uint' else 'uint'}{self.count}"
        part = f"({self.component})$u"
        load = f"LOAD({own}, {self.count}, %s, (global const {self.component} *)in + $l)"
        return {
            "u": ("(uint)LANE($v, $e)",) * 6,
            "f": ("LANE($g, $e)",) * 3,
            "v": (
                *(f"($v {op} $v)" for op in "+-*^|"),
                f"VECTOR({own}, {', '.join([part] * min(self.count, 4) * -(-self.count // 4))})",
                *("SWIZZLE($v, $z)", f"($v + {part})", "($v >> $l)", "($v << $l)"),
                *(f"AS({own}, $v {op} $v)" for op in ("<", "==")),
                f"AS({own}, AS({signed}, $v) >> $l)",
                f"CONVERT({own}, CONVERT({other}, AS({signed}, $v)) >> $l)",
                f"CONVERT({own}, $g < $g)",
                *("SELECT($v, $v, $v > $v)", "($b ? $v : $v)"),
                *(load % "$u % 256", load % "$i & 255"),
            ),
            "g": (
                *(f"($g {op} $g)" for op in "+-*/"),
                *(f"CONVERT({floats}, $v)", "($g * $f)", "SWIZZLE($g, $z)", "($b ? $g : $g)"),
                f"LOAD({floats}, {self.count}, $i & 255, (global const float *)in)",
            ),
        }

    def trivial(self) -> dict[str, str]:
        counting = ", ".join(map(str, range(1, self.count + 1)))
        return {"v": f"VECTOR({self}, {counting})", "g": f"VECTOR(float{self.count}, {counting})"}


def joined(first: Leaves, second: Leaves) -> Leaves:
    return {kind: first.get(kind, ()) + second.get(kind, ()) for kind in (*first, *second)}


@cache
def _pieces(form: str) -> list[str]:
    """Text and kinds, in turn."""
    return re.split(r"\$(\w)", form)


class Expressions:
    """Each kernel draws on its own share of the forms, so that rare pairs of them meet."""

    def __init__(self, random: Random, vector: Vector | None) -> None:
        self.random, self.vector = random, vector
        forms = joined(FORMS, vector.forms()) if vector else FORMS
        share = random.choice((0.15, 0.4, 1.0))
        self.forms = {
            kind: random.sample(all_forms, max(3, round(share * len(all_forms))))
            for kind, all_forms in forms.items()
        }
        self.trivial = TRIVIAL | (vector.trivial() if vector else {})
        self.depths = random.choice(((0, 1, 1), (1, 1, 2), (1, 2, 2, MAX_DEPTH)))

    def fill(self, form: str, leaves: Leaves) -> Node:
        """The form with an expression for each `$kind`."""
        return self._fill(form, leaves, self.random.choice(self.depths))

    def _fill(self, form: str, leaves: Leaves, depth: int) -> Node:
        return Node(
            [
                self._expression(piece, leaves, depth) if index % 2 else piece
                for index, piece in enumerate(_pieces(form))
            ]
        )

    def _expression(self, kind: str, leaves: Leaves, depth: int) -> str | Node:
        if kind in "kclhez":
            return self._literal(kind)
        if kind == "P":
            return self._expression("p", leaves, MAX_DEPTH)
        if kind in self.forms and depth > 0 and (kind == "b" or self.random.random() < 0.65):
            form = self.random.choice(self.forms[kind])
        else:
            # What a deep expression's leaves hold is shallow, so that it ends.
            depth = min(depth, 0) if kind in "pqr" else depth
            form = self._leaf(LEAF_KINDS.get(kind, kind), leaves, depth)
        node = self._fill(form, leaves, depth - 1)
        operands = zip(node.parts[1::2], _pieces(form)[1::2], strict=True)
        node.simpler = [self.trivial[kind], *(part for part, its in operands if its == kind)]
        return node

    def _leaf(self, kind: str, leaves: Leaves, depth: int) -> str:
        # A leaf may hold an index, but not without end.
        names = leaves.get(kind, ())
        if names and depth > -3 and self.random.random() < 0.85:
            return self.random.choice(names)
        return self.random.choice(LITERALS.get(kind) or (self.trivial[kind],))

    def _literal(self, kind: str) -> str:
        random = self.random
        match kind:
            case "k":
                return f"{random.choice((*EDGES, *NEAR_WRAPPING, *[random.getrandbits(32)] * 6))}u"
            case "c":
                return str(random.randint(2, 9))
            case "l":
                return str(random.randrange(4))
            case "h":
                fraction = (1 << 32) // random.choice((2, 3, 4, 5, 8, 16)) + random.randint(-1, 2)
                return f"{random.choice((fraction, fraction, 2654435761, random.getrandbits(32)))}u"
        assert self.vector
        digits = 1 if kind == "e" else self.vector.count
        return "".join(f"{random.randrange(self.vector.count):x}" for _ in range(digits))
