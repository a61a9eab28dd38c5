"""Accesses that only a test keeps in bounds, so that what idle lanes would touch is not theirs."""

from __future__ import annotations

from dataclasses import dataclass, replace

from .expressions import joined
from .memory import DETOURS, subscripted
from .scope import Scope, Together
from .statements import BARRIER, MAX_NESTING, Kind, Statements
from .tree import Node

ELEMENTS = ("uint", "uint", "uint", "uchar", "ushort", "ulong")
LENGTHS = (3, 4, 8, 8, 13, 16, 16, 32, 64)
# Each is exact in its own type, and wraps there between neighbouring items.
WRAPPING = (
    *("((uint)x - $c) * $h + $l", "(uint)id * $h", "(uint)x * $h + m", "((uint)id - n) * $k"),
    *("(uint)at << (22 + $c)", "((uint)x - $l) * m", "(uint)x * $h + (uint)y * $h", "$c - at"),
    *("(ulong)at * $h", "((ulong)x - $c) * ((ulong)$h << 32 | $l)", "(uint)id * $h >> 22"),
    *("x * 37 + $c", "x * 8191 + n", "x - $c", "$m", "$m", "$u"),
)
INDEX_TYPES = ("uint",) * 4 + ("int", "int", "uchar", "char", "ushort", "short", "ulong", "long")


@dataclass(frozen=True)
class Array:
    name: str
    element: str
    length: int


class Guards:
    """A kernel's small arrays, which lie side by side, and statements that index under tests."""

    def __init__(self, statements: Statements, *, has_local_memory: bool) -> None:
        self.statements, self.fill = statements, statements.fill
        self.random = random = statements.random
        self.private = self._arrays("own") if random.random() < 0.15 else []
        self.local = self._arrays("near") if has_local_memory and random.random() < 0.5 else []
        self.subscript = random.choice(DETOURS) if random.random() < 0.2 else "@[#]"
        self.weight = 3 if self.private else random.choice((0, 0, 1, 3))

    def _arrays(self, prefix: str) -> list[Array]:
        choice = self.random.choice
        element, length = choice(ELEMENTS), choice(LENGTHS)
        return [
            Array(f"{prefix}{index}", choice((*[element] * 3, "uint")), choice((length, length, 8)))
            for index in range(choice((2, 2, 3)))
        ]

    def declarations(self) -> str:
        text = "".join(f"{it.element} {it.name}[{it.length}] = {{m, id}};\n" for it in self.private)
        text += "".join(f"SHARED {it.element} {it.name}[{it.length}];\n" for it in self.local)
        for it in self.local:
            text += f"for (int t = lid; t < {it.length}; t += size) {it.name}[t] = in[t] + group;\n"
        return text + BARRIER * bool(self.local)

    def digest(self) -> str:
        """Statements that fold every element into `a`."""
        loops = (
            f"for (int t = {first}; t < {it.length}; t += {step}) a = a * 3u + {it.name}[t];\n"
            for arrays, first, step in ((self.private, "0", "1"), (self.local, "lid", "size"))
            for it in arrays
        )
        return "".join(loops)

    def kinds(self, scope: Scope) -> list[Kind]:
        if not scope.is_kernel or scope.nesting >= MAX_NESTING:
            return []
        may_share = bool(self.local) and scope.together == Together.GROUP
        return [*[self.checked] * self.weight, *[self.share_out] * 8 * may_share]

    def _using(self, scope: Scope, reads: list[str], writes: list[str]) -> Node:
        """A block that mostly works on these elements."""
        leaves = {"u": tuple(f"(uint){it}" for it in reads + writes)}
        updates = [f"{it} {op} $u" for it in writes for op in ("=", "+=", "^=")]
        updates += [f"{to} += {it}" for it in leaves["u"] for to in ("a", "b")]
        updates += [f"{{ uint t = {a}; {a} = {b}; {b} = t + $u; }}" for a in writes for b in writes]
        plain = replace(scope, leaves=joined(scope.uniform, joined(leaves, leaves)))
        plain = replace(plain, updates=tuple(updates))
        lines = [self.statements.update(plain) for _ in range(self.random.randint(1, 4))]
        if self.random.random() < 0.3:
            mixed = replace(scope.declaring(leaves), updates=scope.updates + plain.updates)
            lines.insert(self.random.randint(0, len(lines)), self.statements.block(mixed))
        return Node([Node([line], [""]) for line in lines])

    def _element(self, array: Array, index: str, first: int) -> str:
        """It differs for each `index` from `first` on, and starts at either end of the array."""
        forms = (f"{index} - {first}", f"{array.length - 1 + first} - {index}")
        return subscripted(self.subscript, array.name, self.random.choice(forms))

    def _within(self, index: str, first: int, count: int | str) -> str:
        forms = (
            f"{index} >= {first} && {index} < {first} + {count}",
            f"{index} < {first} + {count} && {index} >= {first}",
            f"(ulong){index} - {first} < {count}",
        )
        return self.random.choice(forms)

    def checked(self, scope: Scope) -> Node:
        """Works out any index, and uses it if it is in bounds."""
        choice, name = self.random.choice, f"h{next(self.statements.names)}"
        first, count = choice((0, 0, 0, 1, 3)), choice(("1024", "9000", "(n + 1)"))
        reads = [self._element(Array("in", "uint", 9216), name, first)]
        reads += [f"((global const {choice(ELEMENTS[:-1])} *)in)[{name}]"]
        writes = []
        if self.private and self.random.random() < 0.7:
            count = str(min(it.length for it in self.private))
            writes = [self._element(it, name, first) for it in self.private]
        heading = f"{{\n{choice(INDEX_TYPES)} {name} = {choice(WRAPPING)};\n"
        heading += f"if ({self._within(name, first, count)}) {{\n"
        body = self._using(scope.apart(), reads, writes)
        return Node([self.fill(heading, scope.leaves), body, "}\n}\n"])

    def share_out(self, scope: Scope) -> Node:
        """Until the next barrier, some of the items own one element of each local array."""
        first, count = self.random.choice((0, 1, 1, 2, 5)), min(it.length for it in self.local)
        test = self._within("lid", first, count) + self.random.choice(("", "", " && $b"))
        writes = [self._element(it, "lid", first) for it in self.local]
        body = self._using(replace(scope.apart(), jumps=()), [], writes)
        return Node([self.fill(f"if ({test}) {{\n", scope.leaves), body, "}\n", BARRIER])
