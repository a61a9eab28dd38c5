"""Random control flow, and the work that a group does together.

An item writes only its own word of `tile`, and reads others' only between barriers that follow.
Whatever several items must do together stands only where their control flow is uniform.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from itertools import count

from .expressions import RELATIONS, Expressions, Leaves
from .scope import Scope, Together
from .tree import Node

MAX_NESTING = 4
# No loop starts where an item may get more often than this.
MAX_TRIPS = 100
BARRIER = "barrier(CLK_LOCAL_MEM_FENCE);\n"

GUARDS = (
    *(f"$m {op} $n" for op in RELATIONS),
    *("$m < $n && $m < $n", "$m >= $n || $m == $n", "x < n", "id < n", "x < n && y < n"),
    *("x > 0 && x < width - 1 && y != 1", "n - x > y"),
)

# `@` is the counter, which stays from -1 up to 2047.
SHORT_LOOPS = (
    "int @ = 0; @ < $c; @++",
    "int @ = 0, @end = $s % 7; @ < @end; @++",
    "uint @ = 0, @end = $u % 6; @ != @end; @++",
    "int @ = $i & 7; @ >= 0; @ -= 2",
    "int @mid = ($i & 255) + 1, @ = @mid - 1; @ <= @mid + 1; @++",
    "uint @ = $u & 31; @ > 0; @ >>= 1",
    "uint @ = $i & 15; @ < 20; @ += $c",
    "ulong @ = 1; @ < 9 && $b; @ *= 2",
    "uchar @ = 252 + $l; @ != 2; @++",
)

ROUNDS = (
    "",
    "for (int s = 64; s > 0; s >>= 1) {\n"
    f"if (lid < s && lid + s < size) tile[lid] += tile[lid + s];\n{BARRIER}}}\n",
    f"for (uint s = size / 2; s > 0; s /= 2) {{\n{BARRIER}"
    f"if (lid < s) tile[lid] = max(tile[lid], tile[lid + s] ^ $k);\n}}\n{BARRIER}",
    "for (int s = 1; s < size; s *= 2) {\n"
    f"if (lid % (2 * s) == 0 && lid + s < size) tile[lid] -= tile[lid + s];\n{BARRIER}}}\n",
    "for (int s = 1; s < size; s *= 2) {\nint t = 2 * s * (lid + 1) - 1;\n"
    f"if (t < size) tile[t] += tile[t - s];\n{BARRIER}}}\n",
    "for (int s = 1; s < size; s *= 2) {\n"
    f"uint t = lid >= s ? tile[lid - s] : 0;\n{BARRIER}tile[lid] += t;\n{BARRIER}}}\n",
    "for (int s = 16; s > 0; s >>= 1) {\nint t = lid ^ s;\n"
    "if (t > lid && t < size && tile[lid] > tile[t]) {\n"
    f"uint own = tile[lid]; tile[lid] = tile[t]; tile[t] = own;\n}}\n{BARRIER}}}\n",
    f"if (lid == 0) for (int t = 1; t < size; t++) tile[t] += tile[t - 1];\n{BARRIER}",
    f"for (int t = lid; t < 128; t += size) tile[t] = $u;\n{BARRIER}",
    *(f"atomic_{name}(tile + $u % size, $u);\n{BARRIER}" for name in ("add", "min", "xor")),
    f"if ($b) atomic_inc(tile);\n{BARRIER}",
    f"for (int t = $u % 4; t > 0; t--) atomic_add(tile + in[lid + t] % size, 1);\n{BARRIER}",
)
TILE_READS = (
    *("tile[$u % size]", "tile[size - 1 - lid]", "tile[0]", "tile[(lid + $c) % size]"),
    *("tile[min(lid + 1, size - 1)]", "(lid > 0 ? tile[lid - 1] : 0u)", "tile[lid / 2]"),
    "(uint)((local const uchar *)tile)[lid + $l]",
)
COLLECTIVES = (
    *(f"b += #_reduce_{name}($u)" for name in ("add", "min", "max")),
    *("c = #_scan_inclusive_add($u)", "c ^= #_scan_exclusive_add($u)", "a += #_broadcast($u, 0)"),
    *("a += #_scan_inclusive_max($u)", "a += !#_any($b)", "b += !#_all($b)"),
)
SUB_GROUP_ONLY = (
    "a ^= sub_group_shuffle($u, $u % get_sub_group_size())",
    "b += get_sub_group_local_id()",
    "sub_group_barrier(CLK_LOCAL_MEM_FENCE)",
)

Kind = Callable[[Scope], Node]


class Statements:
    """Each kernel has its own weights for the kinds of statement, and leaves some out."""

    def __init__(self, expressions: Expressions, unit: str | None) -> None:
        """`unit` is `work_group` or `sub_group`, if the kernel may use their functions."""
        self.random, self.fill = expressions.random, expressions.fill
        self.unit = unit
        self.names = count()
        self.left = 0
        self.group_calls: tuple[str, ...] = ()
        # Each gives further kinds of statement that may stand in a scope.
        self.extensions: list[Callable[[Scope], list[Kind]]] = []
        # What statements have moved out of the kernel.
        self.functions: list[Node] = []
        self.flow = self._weighted(self.branch, self.loop) * 2 + self._weighted(
            self.switch, self.skip, self.tangle, self.repeat, self.walk
        )
        self.cooperation = [self.phase, *self._weighted(self.phase, *[self.collective] * 3) * 2]

    def _weighted(self, *kinds: Kind) -> list[Kind]:
        return [kind for kind in kinds for _ in range(self.random.choice((0, 1, 2)))]

    def sequence(self, scope: Scope, statements: int) -> Node:
        self.left = statements
        parts: list[str | Node] = []
        while self.left > 0:
            parts.append(self.statement(scope))
        return Node(parts)

    def block(self, scope: Scope) -> Node:
        inner = replace(scope, nesting=scope.nesting + 1)
        return Node([self.statement(inner) for _ in range(self.random.randint(1, 3))], [""])

    def statement(self, scope: Scope) -> Node:
        self.left -= 1
        kinds: list[Kind] = [self.update] * 8
        if scope.nesting > 0 and (scope.jumps or scope.group_jumps):
            kinds += [self.jump] * 2
        if scope.nesting < MAX_NESTING and self.left > 0 and scope.trips <= MAX_TRIPS:
            kinds += self.flow
        if scope.together == Together.GROUP and self.left > 0:
            kinds += self.cooperation
        elif scope.together:
            kinds += [self.collective] * 6
        if self.left >= 0:
            kinds += [kind for extension in self.extensions for kind in extension(scope)]
        node = self.random.choice(kinds)(scope)
        node.simpler.insert(0, "")
        return node

    def update(self, scope: Scope) -> Node:
        return self.fill(self.random.choice(scope.updates) + ";\n", scope.leaves)

    def jump(self, scope: Scope) -> Node:
        options = [(jump, scope.uniform) for jump in scope.group_jumps]
        jump, leaves = self.random.choice(options + [(it, scope.leaves) for it in scope.jumps])
        return self.fill(f"if ($b) {jump};\n", leaves)

    def control(self, scope: Scope) -> tuple[Leaves, Scope]:
        """The leaves for a condition, and the scope of what it controls."""
        if self.unit == "sub_group" and scope.together and self.random.random() < 0.25:
            return scope.by_sub_groups().uniform, scope.by_sub_groups()
        if self.random.random() < (0.6 if scope.together else 0.3):
            return scope.uniform, scope
        return scope.leaves, scope.apart()

    def branch(self, scope: Scope) -> Node:
        leaves, inner = self.control(scope)
        conditions = ["$b", "$b", "$i < $i", "$i == $l"]
        if leaves is scope.leaves and scope.is_kernel:
            conditions += self.random.sample(GUARDS, 2)
        arms = [self.block(inner) for _ in range(self.random.randint(1, 2))]
        otherwise: list[str | Node] = ["} else {\n", arms[1]] if arms[1:] else []
        heading = self.fill(f"if ({self.random.choice(conditions)}) {{\n", leaves)
        return Node([heading, arms[0], *otherwise, "}\n"], [*arms])

    def counting(self, name: str, scope: Scope) -> Leaves:
        reads = [f"in[{name} + 1100 + $l]", f"in[2 * {name} + 2]", f"(uint){name}"]
        if scope.is_kernel:
            row = f"({name} & 15)" if self.random.random() < 0.2 else f"(int){name} % 16 + 1"
            reads += [f"in[({row}) * width + x]", f"in[y * width + {name} + 1]"]
            reads += [f"in[at * 9 + {name} + 1]", f"in[x + {name} + 1]"]
        return {"i": (f"(int){name}",) * 3, "u": tuple(reads), "n": (name,)}

    def for_loop(self, heading: str, leaves: Leaves, body: Node) -> Node:
        hint = self.random.choice(("", "", "", "", "#pragma unroll\n", "#pragma unroll 1\n"))
        return Node([self.fill(f"{hint}for ({heading}) {{\n", leaves), body, "}\n"], [body])

    def loop(self, scope: Scope) -> Node:
        leaves, inner = self.control(scope)
        if self.random.random() < 0.4:
            inner = inner.apart()
        name, heading = f"i{next(self.names)}", self.random.choice(SHORT_LOOPS)
        inner = inner.declaring({"i": (f"(int){name}",) * 2}, is_uniform=bool(inner.together))
        inner = inner.declaring(self.counting(name, scope))
        if heading.startswith("int @ = 0") and scope.is_kernel:
            inner = inner.declaring({"u": (f"in[{name} * width + x]", f"in[{name} * n + y]") * 2})
        return self.for_loop(heading.replace("@", name), leaves, self.block(inner.in_loop(6)))

    def walk(self, scope: Scope) -> Node:
        """A loop over a pointer, whose last value is used after it."""
        name = f"walker{next(self.names)}"
        leaves, inner = self.control(scope)
        step = self.random.choice(("1", "2", "$u % 3 + 1"))
        start = f"{{\nglobal const uint *{name} = in + ($i & 1023), *{name}end = {name} + $u % 7;\n"
        body = self.block(inner.declaring({"u": (f"*{name}", f"{name}[$l]") * 2}).in_loop(4))
        loop = self.for_loop(f"; {name} < {name}end; {name} += {step}", leaves, body)
        return Node([self.fill(start, leaves), loop, f"a += *{name};\n}}\n"], [body])

    def repeat(self, scope: Scope) -> Node:
        """A loop that tests at its end or in its middle."""
        leaves, inner = self.control(scope)
        name, inner = f"fuel{next(self.names)}", inner.in_loop(4)
        body = self.block(inner)
        opening, closing = self.random.choice(
            (
                ("do {\n", f"}} while ({name}-- > 0 && $b);\n"),
                (f"for (;;) {{\nif ({name}-- <= 0) break;\n", "if ($b) break;\n}\n"),
            )
        )
        start = self.fill(f"{{\nint {name} = $u % 5;\n{opening}", leaves)
        return Node([start, body, self.fill(closing, leaves), "}\n"], [body])

    def switch(self, scope: Scope) -> Node:
        leaves, inner = self.control(scope)
        parts: list[str | Node] = [self.fill("switch ($u % 5) {\n", leaves)]
        for label in self.random.sample(("case 0", "case 1", "case 2", "case 4", "default"), 3):
            arm = self.block(inner.with_jumps("break"))
            parts += [f"{label}:;\n", arm, self.random.choice(("", "break;\n"))]
        return Node([*parts, "}\n"])

    def skip(self, scope: Scope) -> Node:
        """A block that may be left from any depth."""
        label = f"past{next(self.names)}"
        body = self.block(self.control(scope)[1].with_jumps(*[f"goto {label}"] * 2))
        return Node(["{\n", body, f"}}\n{label}:;\n"], [body])

    def tangle(self, scope: Scope) -> Node:
        """A loop with a second entry."""
        leaves, inner = self.control(scope)
        name = f"fuel{next(self.names)}"
        first, second = self.block(inner.in_loop(3)), self.block(inner.in_loop(3))
        start = f"{{\nint {name} = $u % 4;\nif ($b) goto in_{name};\nwhile ({name}-- > 0) {{\n"
        parts: list[str | Node] = [self.fill(start, leaves), first, f"in_{name}:;\n", second]
        return Node([*parts, "}\n}\n"], [first, second])

    def phase(self, scope: Scope) -> Node:
        """Statements that may read what the other items have just published."""
        readers = scope.apart().declaring({"u": (*self.random.sample(TILE_READS, 3),) * 4})
        publish = self.fill(f"tile[lid] = $u;\n{BARRIER}", scope.leaves)
        rounds = self.random.choice(ROUNDS) if scope.trips < 10 else ""
        combine = Node([self.fill(rounds, scope.leaves)], [""])
        read = Node([self.fill(f"b += {self.random.choice(TILE_READS)};\n", scope.leaves)], [""])
        return Node([publish, combine, read, self.block(replace(readers, jumps=())), BARRIER])

    def collective(self, scope: Scope) -> Node:
        forms = [form.replace("#", self.unit) for form in COLLECTIVES] if self.unit else []
        if self.unit == "sub_group":
            forms += SUB_GROUP_ONLY
        if scope.together == Together.GROUP:
            if self.random.random() < 0.25:
                return self.fill("shared += $u;\n", scope.uniform)
            forms += [BARRIER[:-2], "a += swap(tile, lid, $u % size, $u)", *self.group_calls] * 3
        return self.fill(self.random.choice(forms) + ";\n", scope.leaves)
