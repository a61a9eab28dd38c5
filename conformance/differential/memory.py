"""Which global memory an item may touch, and the ways of touching it that the optimiser knows.

`in` is only read. Each item owns some elements of `out` and the same ones of `twin`, which may be
the same buffer. The first words of `totals` take atomics whose order does not show; the next take
each item's digests of its variables, those from 4096 on are only read, those from `SLOTS` on are
owned by a hash of the id, and the last are locks and flags.
"""

from __future__ import annotations

from random import Random

from .expressions import Leaves, Vector

# As in launch.h. An unmapped page lies on either side of each buffer.
WORDS, SLOTS, SIGNALS = 9216, 5120, 6144
# Two of the signals: one that stays zero, and one that counts jobs.
ZERO, QUEUE = WORDS - 2, WORDS - 1
ELEMENT_BYTES = {"uchar": 1, "ushort": 2, "uint": 4, "float": 4, "ulong": 8}


def _at_the_end(element: str, stride: int, fields: int) -> str:
    """The last item that passes the test reads the last element of `in`."""
    first = f"{4 * WORDS // ELEMENT_BYTES[element] - fields} - {stride} * (n - 1) + {stride} * at"
    reads = (f"((global const {element} *)in)[{first} + {field}]" for field in range(fields))
    return f"(id < n ? (uint)({' * 3ul + '.join(reads)}) : 0u)"


NEIGHBOURS = (
    *("in[at]", "in[id]", "in[at + $c]", "in[1000 - at]", "in[2 * at + $l]", "in[3 * id + $l]"),
    *("in[4 * at + $l]", "in[x + width * (y + 1)]", "in[x * 8 + y]", "in[y + $c]", "in[at / 2]"),
    *("in[x * height + y]", "in[at * (n & 7)]", "in[at % (n + 1)]", "in[id / (n + 1)]"),
    *("in[y * width + clamp(x - 2 + $l, 0, width - 1)]", "in[max(y - 1, 0) * width + x]"),
    *("in[min(id + $c, n)]", "in[at ^ $l]", "in[at ^ (n & 63)]", "in[(at + n) & 255]"),
    *("in[(uchar)(at + 250)]", "in[(uint)id + m + $l - m]", "in[((uint)id + m) % 1024]"),
    *(f"in[(at + $c) {op}]" for op in ("/ 32", "% 40", ">> 6", "& 63")),
    *(f"in[(id - n) {op} + 1000]" for op in ("/ 48", "% 32", "% 100")),
    *("in[((id - n) >> 5) + 100]", "in[(id - n) & 31]", "in[(n - id) / 32 * 64 + id % 32 + 2000]"),
    *("(in - start)[start + id]", "(in + start)[x - start]", "(in - m)[(ulong)m + at]"),
    *("in[(ushort)(id + 65530) % 9000]", "in[(char)(x + 120) + 128]", "in[(uint)x * $h >> 20]"),
    "(in[2 * at] - in[2 * at + 1])",
    "(in[3 * at] + in[3 * at + 1] * 3 + in[3 * at + 2] * 5)",
    "(in[4 * at] + in[4 * at + 1] * 3 + in[4 * at + 2] * 5 + in[4 * at + 3] * 7)",
    # The items that fail these tests would read past an end.
    *("(id >= n ? in[(uint)id - n] : 0u)", "(x > 0 ? in[(uint)x - 1u] : 7u)"),
    "(id <= n ? in[n - at] : 0u)",
    *(
        _at_the_end(element, stride, fields)
        for element in ("uchar", "ushort", "uint", "ulong")
        for stride, fields in ((1, 1), (2, 1), (2, 2), (3, 1), (3, 3))
    ),
    *(_at_the_end("uint", stride, fields) for stride, fields in ((4, 2), (5, 5), (6, 4), (7, 1))),
    f"(id >= 600 ? in[{WORDS} + n] : 3u)",
    *(f"(uint)((global const uchar *)in)[{at}]" for at in ("at", "3 * at + $l", "4 * id + $l")),
    *("(uint)((global const short *)in)[at + $l]", "(uint)((global const char *)in)[999 - at]"),
    "(uint)(((global const uchar *)in)[3 * at] + ((global const char *)in)[3 * at + 1] * 3"
    " + ((global const uchar *)in)[3 * at + 2] * 5)",
    *("((global const Record *)in)[at].a", "(uint)((global const Record *)in)[at].u.byte[$l]"),
)
# `fixed` is `totals` again, in constant memory.
CONSTANTS = ("fixed[4096 + at]", "fixed[4096 + $u % 512]", "fixed[4096 + $c]")
MOVING = (
    *("x", "x", "id", "at", "y", "(x + $c)", "(x - $c)", "($c * x + $l)", "(n - x)", "(x * n)"),
    *("(x + y)", "(x << 1)", "(uint)(x - $c)", "((uint)x + m)", "(int)((uint)x + m)"),
    *("((uint)x * $k + $k)", "(int)((uint)x * m)", "(ulong)((uint)x + $k)", "((long)x - n)"),
    *("(long)(int)((uint)id + $k)", "get_global_id(0)", "(int)get_global_id(0)", "(m - at)"),
    *("((uint)x * $h)", "(start + x)", "(short)(x + 32760)", "(uchar)(x * $c + 200)"),
)
STILL = ("n", "n", "m", "(int)m", "(uint)n", "(ulong)n", "(long)n", "(n - $c)", "(m + $c)")
# Ways to write `@[#]` whose base or index, taken alone, is far outside the object.
DETOURS = (
    *("(@ - start)[start + (int)(#)]", "(@ + start)[(int)(#) - start]", "(@ - m)[(long)m + (#)]"),
    *("@[(uint)(#) + m - m]", "(@ + (#) + (long)start * 64)[(long)start * -64]"),
)

# Ways to write it for global elements of type `T` that go through an integer.
ROUND_TRIPS = (
    "(*(global T *)((ulong)@ + sizeof(T) * (#)))",
    "((global T *)((ulong)totals + ((ulong)@ - (ulong)totals)))[#]",
    "((global T *)((ulong)@ ^ m ^ (ulong)in ^ m ^ (ulong)in))[#]",
)

ATOMICS = (
    *("atomic_add(totals + $u % 4, $u)", "atomic_inc(totals + $l)", "atomic_sub(totals, $u)"),
    *("atomic_xor(totals + 4, $u)", "atomic_max(totals + 5 + $l, $u)"),
    *("atomic_min((global int *)totals + 9, (int)$u)", "atomic_and(totals + 10, $u | $u)"),
    # Who gets which ticket is open, but not which tickets are handed out.
    "atomic_add(totals + 12, rotate(atomic_add(totals + 11, 3u), 7u) * 77u)",
    "retry_add(totals + 13, $u)",
    # A queue of `n` jobs.
    f"for (uint t; (t = atomic_inc(totals + {QUEUE})) < n;) atomic_add(totals + 14, in[t])",
)


def subscripted(form: str, base: str, index: str) -> str:
    return form.replace("@", base).replace("#", index)


class Layout:
    """The type of `out` and `twin`, and where an item's elements are."""

    def __init__(self, random: Random) -> None:
        self.element = random.choice(("uint", "uint", *ELEMENT_BYTES))
        self.kind = random.choice(("records", "planes") * 3 + ("rows",) * 2)
        widths = [
            it for it in (1, 2, 3, 4, 5, 6, 7, 8, 16) if it * ELEMENT_BYTES[self.element] <= 64
        ]
        self.count = random.choice(widths) if self.kind == "records" else 4
        owners = ["at", "id"] * 3
        if self.kind != "rows":
            owners += ["(items - 1 - at)", "(at ^ 1)", "((id + n) % items)"]
            owners += ["((z * width + x) * height + y)"]
        self.owner = random.choice(owners)
        self.subscript = random.choice(DETOURS + ROUND_TRIPS) if random.random() < 0.15 else "@[#]"
        fields = [*map(str, random.choices(range(self.count), k=2)), f"$u % {self.count}"]
        self.elements = [self.at(buffer, field) for buffer in ("out", "twin") for field in fields]

    def declarations(self) -> str:
        """`span` is how many elements each item of a kernel with rows owns."""
        return "int span = min(4608 / items, 90);\n" * (self.kind == "rows")

    def at(self, buffer: str, field: str) -> str:
        if self.kind == "planes":
            index = f"({field}) * (items + {int('^' in self.owner)}) + {self.owner}"
        else:
            index = f"{self.owner} * {'span' if self.kind == 'rows' else self.count} + {field}"
        return subscripted(self.subscript.replace("T", self.element), buffer, index)

    def value(self) -> str:
        return {"float": "tame($f)", "ulong": "$w"}.get(self.element, "$u")

    def reading(self, elements: list[str]) -> Leaves:
        if self.element == "float":
            return {"f": tuple(elements), "u": tuple(f"bits({it})" for it in elements)}
        return {"u": tuple(f"(uint){it}" for it in elements)}

    def writing(self, element: str) -> list[str]:
        """`element` must be free of `$`, since it is repeated."""
        store = f"{element} = {self.value()}"
        add = f"{element} = tame({element} + $f)" if self.element == "float" else f"{element} += $u"
        return [store, store, add, f"if ($b) {store}", f"if ($b) {store}; else {store}"]

    def stores(self, vector: Vector | None) -> list[str]:
        first, value = self.elements[0], self.value()
        stores = [f"{it} = {value}" for it in self.elements]
        stores += [*self.writing(first), *self.writing(self.elements[3])]
        whole = (f"{self.at('out', str(field))} = {value}" for field in range(min(self.count, 4)))
        stores += ["; ".join(whole)] * 4
        # Where the buffers are one, the store changes what the second load of the pair sees.
        last = str(min(self.count - 1, 1))
        low, high = self.reading([self.at("out", "0"), self.at("out", last)])["u"]
        stores += [f"a += {low}; {self.at('twin', last)} = {value}; b += {high}"] * 2
        stores.append(f"((global uchar *)&{first})[$l % {ELEMENT_BYTES[self.element]}] = $u")
        if vector and vector == self.vector():
            stores += [f"STORE({vector.count}, $v, {self.owner}, twin)"] * 6
        if self.element == "uint":
            stores += [f"a += atomic_{name}(&{first}, $u)" for name in ("add", "xchg")]
        return stores

    def vector(self) -> Vector | None:
        """The vector that is exactly an item's record."""
        fits = self.kind == "records" and self.count in (2, 3, 4, 8, 16)
        return Vector(self.element, self.count) if fits and self.element != "float" else None


def digest(number: int, value: str) -> str:
    return f"totals[{64 + 512 * number} + id] = {value};\n"
