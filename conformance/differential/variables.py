"""The kinds of variable that a kernel may have."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

from .expressions import Leaves, Vector
from .memory import SLOTS, Layout


@dataclass(frozen=True)
class Variables:
    declaration: str
    leaves: Leaves
    # Statements that change them. Each keeps pointers in bounds, however often it runs.
    updates: tuple[str, ...]
    digest: str


SCALARS = Variables(
    "uint a = $u, b = $u, c = $u",
    {"u": (*("a", "b", "c") * 2, "(c ^ (b & (a ^ c)))")},
    ("a = $u", "b = $u", "c = $u", "a += $u", "b ^= $u", "c = c * 31u + $u", "a++"),
    "a + b * 3u + c * 5u",
)

INPUT_POINTER = Variables(
    "global const uint *from = in + id, *mark = in + $u % 512",
    {"u": ("*from", "from[$l]", "*mark", "(uint)(from - in)"), "b": ("(from < mark)",)},
    (
        *("from = in + $u % 1024", "from = $b ? mark : in + at", "mark = from", "from = mark"),
        *("if (from < in + 2000) from += $c", "if (from < in + 2000) a += *from++"),
        "while (from < in + 2000 && (*from & 3) > $l % 2) from++",
        "{ int left = $u % 6; for (from = in + ($i & 255); left > 0; left--) from += $c; }",
        "{ int left = $l; do mark = in + *mark % 999; while (left-- > 0 && $b); }",
    ),
    "*from + *mark * 3u",
)

# It moves between buffers that are too far apart for an offset of 32 bits.
ROAMING_POINTER = Variables(
    "global const uint *far = totals + 4096, *roamer = in + at",
    {"u": ("*roamer", "roamer[$l]")},
    (
        *("roamer = ($b ? in : far) + $u % 64", "if ($b) roamer = far + at"),
        "{ int t = 0; do roamer = (t & 1 ? in : far) + $u % 64; while (t++ < (id ^ $u) % 5); }",
        "for (int t = 0; t < $c; t++) { roamer = (t % 3 ? far : in) + at; if ($b) break; }",
    ),
    "*roamer",
)

# It is far from its buffer, and the index makes up for that.
DISPLACED_POINTER = Variables(
    "long away = start; global const uint *beyond = in - away",
    {"u": ("beyond[away + at]", "beyond[away + $u % 1024]", "(beyond + x)[away]")},
    (
        *("away = (int)$u, beyond = in - away", "away = (long)start * $c, beyond = in - away"),
        *("away += start, beyond -= start", "for (int t = $l; t < 9; t++) a += beyond[away + t]"),
    ),
    "beyond[away]",
)

# No two items have the same slot, and few have one that is in bounds.
HASHED_SLOT = Variables(
    "uint slot = ((uint)id - $c) * ($h | 1) + $l",
    {"u": (f"(slot < 1024 ? totals[{SLOTS} + slot] : 0u)", "(slot < n ? in[slot] : 1u)")},
    tuple(f"if (slot < 1024) (totals + {SLOTS})[slot] {op} $u" for op in ("=", "+=")),
    "slot",
)

# The islands are 2^27 words apart. Each has 512 words that are only read, and then one per item.
SPARSE = Variables(
    "global uint *shore = sparse + ($u % islands << 27)",
    {
        "u": (
            *("shore[at]", "shore[512 + id]", "sparse[(x % islands << 27) + $l]"),
            *("sparse[(ulong)($u % islands) << 27 | $u % 512]", "sparse[(islands - 1 << 27) + at]"),
            *("(x < islands ? sparse[x << 27] : 0u)", "sparse[(int)($u % islands << 27) + id]"),
            "(uint)((global const uchar *)sparse)[(ulong)($u % islands) << 29 | id]",
            "(uint)((global const uchar *)sparse)[($u % min(islands, 8u) << 29) + $c]",
        )
        * 2
    },
    (
        *("shore = sparse + ($u % islands << 27)", "shore[512 + id] += $u"),
        *("sparse[($u % islands << 27) + 512 + id] = $u", "a += sparse[id % islands << 27]"),
        "for (size_t t = 0; t < islands; t++) b += sparse[(t << 27) + x]",
        "for (uint t = $l; t < islands; t++) if ($b) sparse[(t << 27) + 512 + at] ^= $u",
    ),
    "shore[1]",
)

# More than there are registers.
MANY = tuple(f"m{index}" for index in range(17))
STIR_MANY = "m0 += $u, " + ", ".join(f"{b} = {b} * 3u + {a}" for a, b in pairwise(MANY))

OPTIONAL = (
    INPUT_POINTER,
    ROAMING_POINTER,
    DISPLACED_POINTER,
    HASHED_SLOT,
    Variables(
        "float f = $f, g = $f",
        {"f": ("f", "g"), "u": ("bits(f)",)},
        ("f = $f", "g += $f", "g = fma($f, $f, g)"),
        "bits(f) + bits(g)",
    ),
    Variables(
        "uint " + ", ".join(f"{name} = id * {index}" for index, name in enumerate(MANY)),
        {"u": MANY[::3]},
        (STIR_MANY, f"for (int t = $i & 7; t >= 0; t--) {{ {STIR_MANY}; }}") * 2,
        " ^ ".join(MANY),
    ),
    Variables("double d = $d", {"d": ("d",)}, ("d = $d", "d += $d"), "bits((float)d)"),
    Variables("ulong w = $w", {"w": ("w",)}, ("w = $w", "w += $w"), "(uint)(w ^ w >> 32)"),
    Variables(
        "uchar byte = $u; short brief = $u; bool flag = $b",
        {"u": ("(uint)byte", "(uint)brief"), "i": ("(int)byte",), "b": ("flag",)},
        ("byte += $u", "byte = byte * byte >> $l", "brief -= byte", "brief ^= $u", "flag = $b"),
        "byte + brief * 3u + flag",
    ),
    Variables(
        "uint p[10] = {$u, $u}",
        {"u": ("p[$c]", "p[$l]")},
        (
            "p[$c] = $u",
            "p[$l] += $u",
            "for (int t = 1; t < 10; t++) p[t] += p[t - 1] ^ $u",
            "for (int t = 0; t < 8; t++) p[table[t] % 10] += $u",
        ),
        "p[0] + p[3] * 3u + p[6] * 5u + p[9] * 7u",
    ),
    Variables(
        "uint q[16] = {$u}",
        {"u": ("q[$u % 16]", "q[$i & 15]")},
        ("q[$u % 16] = $u", "q[$s & 15] += $u", "*($b ? q + $c : q) = $u"),
        "q[0] + q[1] * 3u + q[2] * 5u + q[7] * 7u + q[15]",
    ),
    Variables(
        "uint tiny[3] = {$u, 5, $u}; const uchar steps[5] = {2, 7, 1, 8, 250}",
        {"u": ("tiny[$u % 3]", "(uint)steps[$u % 5]")},
        ("tiny[$u % 3] = $u", "tiny[$i & 1] += $u"),
        "tiny[0] + tiny[1] * 3u + tiny[2] * 5u",
    ),
    Variables(
        "ushort grid[4][6] = {{1, 2}, {3}}",
        {"u": ("(uint)grid[$i & 3][$u % 6]", "(uint)((uchar *)grid)[$u % 48]")},
        ("grid[$u % 4][$l] = $u", "for (int t = 0; t < 6; t++) grid[$i & 3][t] += t ^ $u"),
        "grid[0][0] + grid[1][1] * 3u + grid[2][3] * 5u + grid[3][2] * 7u",
    ),
    Variables(
        "uint cells[6] = {$u}, *cell = cells",
        {"u": ("*cell", "cells[$l]")},
        (
            *("cell = cells + $u % 6", "cell = $b ? &a : cells", "*cell += $u", "*cell = $u"),
            "for (cell = cells; cell < cells + 5 && $b; cell++) *cell ^= $k",
        ),
        "*cell + cells[0] * 3u + cells[2] * 5u + cells[5] * 7u",
    ),
    Variables(
        "Record r = {$u, 2, {{$u, 4}}}, saved[2] = {r, r}",
        {"u": ("r.a", "(uint)r.b", "r.u.word[1]", "(uint)r.u.byte[$l + 2]"), "w": ("r.u.all",)},
        (
            *("r.a = $u", "r.b += $u", "r.u.byte[$l + 3] = $u", "r.u.all = $w", "r = stir(r, $u)"),
            *("saved[$l % 2] = r", "r = saved[$u % 2]", "r = ((global const Record *)in)[at]"),
        ),
        "r.a + r.b + r.u.word[0] * 3u + r.u.word[1] * 5u + saved[1].a",
    ),
)


def vectors(vector: Vector) -> Variables:
    lanes = [f"(uint)LANE(v, {lane:x}) * {2 * lane + 1}u" for lane in range(vector.count)]
    lanes += [f"bits(LANE(floats, {lane:x}))" for lane in (0, vector.count - 1)]
    tests = ("LANE(v, $e) < 99", "LANE(v, $e) >= (a & 255)", "LANE(floats, $e) > 0.5f")
    spelt_out = tuple(f"({op.join([test] * 3)})" for test in tests for op in (" || ", " && "))
    return Variables(
        f"{vector} v = $v; float{vector.count} floats = $g",
        {"v": ("v",), "g": ("floats",), "b": spelt_out},
        ("v = $v", "v += $v", "LANE(v, $e) = $u", "floats = $g", "floats += $g") * 2,
        " + ".join(lanes),
    )


def held_pointers(layout: Layout) -> Variables:
    """Addresses of the item's own global elements, kept in an array, a struct and an integer."""
    pointer, own = f"global {layout.element} *", [f"&{element}" for element in layout.elements]
    targets = ["*held[id & 1]", "*held[n % 3]", f"*({pointer})view.data", f"*({pointer})number"]
    return Variables(
        f"{pointer}held[3] = {{{own[0]}, {own[4]}, {own[1]}}};"
        f" View view = {{n, (global char *){own[3]}}}; ulong number = (ulong){own[0]}",
        layout.reading([f"({it})" for it in targets]),
        (
            *(f"held[$u % 3] = {own[5]}", "number = (ulong)held[$u % 3]"),
            *("view.data = (global char *)number", f"held[$l % 3] = ({pointer})view.data"),
            *(write for it in targets for write in layout.writing(it)[1:4]),
        ),
        layout.reading(["(*held[2])"])["u"][0],
    )


def output_pointers(layout: Layout) -> Variables:
    """One to the item's own global elements, and a generic one that may also be private."""
    own = [f"&{element}" for element in layout.elements]
    choice = f"$b ? {own[0]} : {own[4]}"
    return Variables(
        f"global {layout.element} *to = {own[0]}; {layout.element} spare = 0, *any = &spare",
        layout.reading(["(*to)", "(*any)"]),
        (
            *(f"to = {own[2]}", f"to = {choice}", "any = to", "any = $b ? any : &spare"),
            f"for (int left = $u % 4; left > 0; left--) to = {choice}",
            *layout.writing("*to")[1:4],
            *layout.writing("*any")[1:3],
        ),
        layout.reading(["spare"])["u"][0],
    )
