"""Random kernels that are valid and free of races, and launches for them.

Each work-item writes only its own eight words of `out` and `twin`. It writes only its own word of
`tile`, and reads others' only between barriers that follow. Atomics commute and give no result.
Whatever the whole group must do together stands only where control flow is uniform.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count
from random import Random

from .expressions import Leaves, fill
from .tree import Node

MAX_ITEMS = 512
MAX_NESTING = 4
BARRIER = "barrier(CLK_LOCAL_MEM_FENCE);\n"

PRELUDE = """\
#ifdef __OPENCL_VERSION__
#pragma OPENCL FP_CONTRACT OFF
#define SHARED local
#define VECTOR(...) ((uint4)(__VA_ARGS__))
#define LANE(v, i) (v).s##i
#define SWIZZLE(v, a, b, c, d) (v).s##a##b##c##d
#define LESS(a, b) as_uint4((a) < (b))
#endif
typedef struct { uint a; ushort b; union { uint word[2]; uchar byte[8]; ulong all; } u; } Record;
constant uint table[8] = {3, 1, 4, 0x80000001, 5, 9, 2, 0xffffffff};
static uint bits(float f) { return f != f ? 1 : as_uint(f); }
"""

IDS = """\
int x = get_global_id(0) - get_global_offset(0), y = get_global_id(1) - get_global_offset(1);
int width = get_global_size(0), items = width * get_global_size(1), id = y * width + x;
"""
GROUP_IDS = """\
int lid = get_local_id(1) * get_local_size(0) + get_local_id(0);
int size = get_local_size(0) * get_local_size(1), group = get_group_id(0) + get_group_id(1);
SHARED uint tile[128];
"""

# Where an item's words are: together, in planes, or in transposed planes.
LAYOUTS = ("id * 8 + ({})", "({}) * items + id", "({}) * items + x * (items / width) + y")

# Accesses and tests of the shapes that the vectoriser treats specially.
NEIGHBOURS = (
    *("in[id]", "in[id + $c]", "in[1000 - id]", "in[2 * id + $l]", "in[3 * id + $l]"),
    *("in[4 * id + $l]", "in[x + width * (y + 1)]", "in[x * 8 + y]", "in[y + $c]", "in[id / 2]"),
    *("in[y * width + clamp(x - 2 + $l, 0, width - 1)]", "in[min(id + $c, n)]", "in[id ^ $l]"),
    *("(id >= n ? in[(uint)id - n] : 0u)", "(x > 0 ? in[(uint)x - 1u] : 7u)"),
    *(f"(uint)((global const uchar *)in)[{at}]" for at in ("id", "3 * id + $l", "4 * id + $l")),
    *("(uint)((global const short *)in)[id + $l]", "in[(uchar)(id + 250)]"),
)
GUARDS = (
    *("x < n", "id < n", "id >= n", "(uint)(x - 3) < (uint)n", "get_global_id(0) < (ulong)n"),
    *("x < n && y < n", "x > 0 && x < width - 1 && y != 1", "4 * x + 3 <= n", "n - x > y"),
)
ATOMICS = ("add(totals + $u % 4, $u)", "xor(totals + 4, $u)", "max(totals + 5 + $l, $u)")

# Declarations, the leaves that they bring, the statements that change them, and their digests.
Variables = tuple[str, Leaves, tuple[str, ...], str]
SCALARS: Variables = (
    "uint a = $u, b = $u, c = $u;\n",
    {"u": ("a", "b", "c") * 2},
    ("a = $u", "b = $u", "c = $u", "a += $u", "b ^= $u", "c = c * 31u + $u", "a++"),
    "a + b * 3u + c * 5u",
)
OPTIONAL: tuple[Variables, ...] = (
    ("float f = $f, g = $f;\n", {"f": ("f", "g")}, ("f = $f", "g += $f"), "bits(f) + bits(g)"),
    ("ulong w = $w;\n", {"w": ("w",)}, ("w = $w", "w += $w"), "(uint)(w ^ w >> 32)"),
    (
        "uint4 v = $v;\n",
        {"v": ("v",)},
        ("v = $v", "v += $v", "LANE(v, $l) = $u"),
        "LANE(v, 0) + LANE(v, 1) * 3u + LANE(v, 2) * 5u + LANE(v, 3) * 7u",
    ),
    (
        "uint p[10] = {$u, $u};\n",
        {"u": ("p[$c]", "p[$l]")},
        ("p[$c] = $u", "p[$l] += $u", "for (int t = 1; t < 10; t++) p[t] += p[t - 1] ^ $u"),
        "p[0] + p[3] * 3u + p[6] * 5u + p[9] * 7u",
    ),
    (
        "uint q[16] = {$u};\n",
        {"u": ("q[$u % 16]", "q[$i & 15]")},
        ("q[$u % 16] = $u", "q[$s & 15] += $u", "*($b ? q + $c : q) = $u"),
        "q[0] + q[1] * 3u + q[2] * 5u + q[7] * 7u + q[15]",
    ),
    (
        "Record r = {$u, 2, {{$u, 4}}}, saved = r;\n",
        {"u": ("r.a", "(uint)r.b", "r.u.word[1]", "(uint)r.u.byte[$l + 2]"), "w": ("r.u.all",)},
        (
            "r.a = $u",
            "r.b += $u",
            "r.u.byte[$l + 3] = $u",
            "r.u.all = $w",
            "saved = r",
            "r = saved",
        ),
        "r.a + r.b + r.u.word[0] * 3u + r.u.word[1] * 5u + saved.a",
    ),
)


def joined(first: Leaves, second: Leaves) -> Leaves:
    return {kind: first.get(kind, ()) + second.get(kind, ()) for kind in {*first, *second}}


@dataclass(frozen=True)
class Scope:
    """What a statement may use and do."""

    leaves: Leaves
    # Those that are the same in the whole group.
    uniform: Leaves
    updates: tuple[str, ...]
    # Statements that leave. Any item may take `jumps`, but `group_jumps` only all together.
    jumps: tuple[str, ...] = ()
    group_jumps: tuple[str, ...] = ()
    # Whether the whole group is here, and may use barriers.
    together: bool = False
    nesting: int = 0

    def declaring(self, leaves: Leaves, *, is_uniform: bool = False) -> Scope:
        uniform = joined(self.uniform, leaves) if is_uniform else self.uniform
        return replace(self, leaves=joined(self.leaves, leaves), uniform=uniform)

    def apart(self) -> Scope:
        return replace(self, together=False, group_jumps=())

    def in_loop(self) -> Scope:
        own = ("break", "continue")
        outer = tuple(jump for jump in self.jumps if jump not in own)
        if self.together:
            return replace(self, jumps=outer, group_jumps=self.group_jumps + own)
        return replace(self, jumps=outer + own)


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        self.names = count()
        self.statements_left = self.random.choice((6, 12, 25, 40))
        self.sees_groups = self.random.random() < 0.5
        self.uses_sub_groups = self.sees_groups and self.random.random() < 0.25

    def fill(self, form: str, leaves: Leaves) -> Node:
        return fill(self.random, form, leaves, self.random.choice((1, 2, 2, 3)))

    def program(self) -> Node:
        helpers = [self.helper(f"helper{index}") for index in range(self.random.randrange(3))]
        calls = tuple(f"b += helper{i}(in, $u, $u, &a)" for i in range(len(helpers)))
        return Node([PRELUDE, *helpers, self.swap_helper(), self.kernel(calls)])

    def helper(self, name: str) -> Node:
        attribute = self.random.choice(("", "__attribute__((noinline)) "))
        leaves = {"u": ("x", "y", "*result")}
        scope = Scope(leaves, {}, ("x = $u", "*result += $u"), jumps=("return $u",), nesting=2)
        heading = (
            f"{attribute}uint {name}(global const uint *in, uint x, uint y, uint *result) {{\n"
        )
        return Node([heading, self.block(scope), self.fill("return $u;\n}\n", leaves)])

    def swap_helper(self) -> str:
        if not self.sees_groups:
            return ""
        return (
            "static uint swap(local uint *tile, int own, uint other, uint value) {\n"
            f"tile[own] = value;\n{BARRIER}value = tile[other];\n{BARRIER}return value;\n}}\n"
        )

    def stores(self, own: str, words: list[str]) -> list[str]:
        stores = [f"{word} {self.random.choice(('=', '+='))} $u" for word in words]
        stores += [f"((global {it} *)&{words[0]})[$l % 2] = $u" for it in ("uchar", "ushort")]
        if own == LAYOUTS[0]:
            stores += ["vstore4($v, 2 * id, out)", "((global ulong *)twin)[4 * id + $l] = $w"]
        return [*stores, "atomic_" + self.random.choice(ATOMICS)]

    def kernel(self, calls: tuple[str, ...]) -> Node:
        own = self.random.choice(LAYOUTS)
        indices = [own.format(at) for at in ("$l", "$l", "$u % 4")]
        words = [f"{buffer}[{index}]" for buffer in ("out", "twin") for index in indices]
        uniform: Leaves = {"i": ("n", "n", "width"), "u": ("m", "(uint)n")}
        ids: Leaves = {
            "i": ("x", "y", "id", "id"),
            "u": ("(uint)id", *self.random.sample(NEIGHBOURS, 6), *words[::2]),
            "w": ("(ulong)get_global_id(0)", "((global const ulong *)in)[id + $l]"),
            "v": ("vload4(id, in)",),
        }
        updates = (*self.random.sample(self.stores(own, words), 6), *calls, *calls)
        scope = Scope(joined(uniform, ids), uniform, updates, jumps=("return",))
        parts: list[str | Node] = [
            "kernel void k(global const uint *in, global uint *out, global uint *twin,"
            " global uint *totals, int n, uint m) {\n" + IDS
        ]
        if self.sees_groups:
            parts.append(GROUP_IDS + "uint shared = m;\n")
            scope = scope.declaring({"i": ("size", "group"), "u": ("shared",)}, is_uniform=True)
            scope = scope.declaring({"i": ("lid", "lid"), "u": ("(uint)lid",)})
            scope = replace(scope, together=True, jumps=(), group_jumps=("return",))
        elif self.random.random() < 0.6:
            parts.append(Node([f"if (!({self.random.choice(GUARDS)})) return;\n"], [""]))
        digests: list[Node] = []
        for declaration, leaves, changes, digest in (
            SCALARS,
            *self.random.sample(OPTIONAL, self.random.randrange(4)),
        ):
            parts.append(self.fill(declaration, scope.leaves))
            scope = replace(scope.declaring(leaves), updates=scope.updates + changes)
            digests.append(Node([f"out[{own.format(4 + len(digests))}] = {digest};\n"], [""]))
        while self.statements_left > 0:
            parts.append(self.statement(scope))
        return Node([*parts, *digests, "}\n"])

    def block(self, scope: Scope) -> Node:
        inner = replace(scope, nesting=scope.nesting + 1)
        return Node([self.statement(inner) for _ in range(self.random.randint(1, 3))], [""])

    def statement(self, scope: Scope) -> Node:
        self.statements_left -= 1
        kinds: list[Callable[[Scope], Node]] = [self.update] * 6
        if scope.nesting > 0 and (scope.jumps or scope.group_jumps):
            kinds += [self.jump] * 2
        if scope.nesting < MAX_NESTING and self.statements_left > 0:
            kinds += [self.branch, self.loop] * 3 + [self.switch, self.skip, self.tangle]
            if scope.together:
                kinds += [self.phase, self.collective, self.collective] * 2
        node = self.random.choice(kinds)(scope)
        node.simpler.insert(0, "")
        return node

    def update(self, scope: Scope) -> Node:
        return self.fill(self.random.choice(scope.updates) + ";\n", scope.leaves)

    def jump(self, scope: Scope) -> Node:
        if scope.group_jumps:
            return self.fill(f"if ($b) {self.random.choice(scope.group_jumps)};\n", scope.uniform)
        return self.fill(f"if ($b) {self.random.choice(scope.jumps)};\n", scope.leaves)

    def control(self, scope: Scope) -> tuple[Leaves, Scope]:
        """The leaves for a condition, and the scope of what it controls."""
        if self.random.random() < (0.6 if scope.together else 0.3):
            return scope.uniform, scope
        return scope.leaves, scope.apart()

    def branch(self, scope: Scope) -> Node:
        leaves, inner = self.control(scope)
        guards = ["$b", "$b", "$i < $i", "$i == $l"]
        if leaves is scope.leaves and "x" in leaves.get("i", ()):
            guards.append(self.random.choice(GUARDS))
        arms = [self.block(inner) for _ in range(self.random.randint(1, 2))]
        otherwise: list[str | Node] = ["} else {\n", arms[1]] if arms[1:] else []
        heading = self.fill(f"if ({self.random.choice(guards)}) {{\n", leaves)
        return Node([heading, arms[0], *otherwise, "}\n"], [*arms])

    def loop(self, scope: Scope) -> Node:
        leaves, inner = self.control(scope)
        if self.random.random() < 0.4:
            inner = inner.apart()
        name = f"i{next(self.names)}"
        heading = self.random.choice(
            (
                "int @ = 0; @ < $c; @++",
                "int @ = 0, @end = $s % 7; @ < @end; @++",
                "uint @ = 0, @end = $u % 6; @ < @end; @++",
                "int @ = $i & 7; @ >= 0; @ -= 2",
                "int @mid = $i / 2, @ = @mid - 1; @ <= @mid + 1; @++",
                "uint @ = $u & 31; @ > 0; @ >>= 1",
                "uint @ = $i & 15; @ < 20; @ += $c",
                "ulong @ = 1; @ < 9 && $b; @ *= 2",
            )
        )
        counter = {"i": (f"(int){name}",) * 3, "u": (f"(uint){name}", f"in[{name} + 1100 + $l]")}
        if heading.startswith("int @ = 0") and "x" in scope.leaves.get("i", ()):
            rows = (f"in[{name} * width + x]", f"in[y * width + {name}]", f"in[id * 9 + {name}]")
            inner = inner.declaring({"u": rows * 2})
        inner = inner.declaring(counter, is_uniform=inner.together).in_loop()
        hint = self.random.choice(("", "", "", "#pragma unroll\n", "#pragma unroll 1\n"))
        body = self.block(inner)
        heading = f"{hint}for ({heading.replace('@', name)}) {{\n"
        return Node([self.fill(heading, leaves), body, "}\n"], [body])

    def switch(self, scope: Scope) -> Node:
        inner = replace(scope.apart(), jumps=(*scope.jumps, "break"))
        parts: list[str | Node] = [self.fill("switch ($u % 5) {\n", scope.leaves)]
        for label in self.random.sample(("case 0", "case 1", "case 2", "case 4", "default"), 3):
            parts += [f"{label}:;\n", self.block(inner), self.random.choice(("", "break;\n"))]
        return Node([*parts, "}\n"])

    def skip(self, scope: Scope) -> Node:
        """A block that may be left from any depth."""
        label = f"past{next(self.names)}"
        body = self.block(replace(scope.apart(), jumps=(*scope.jumps, *[f"goto {label}"] * 2)))
        return Node(["{\n", body, f"}}\n{label}:;\n"], [body])

    def tangle(self, scope: Scope) -> Node:
        """A loop with a second entry."""
        leaves, inner = self.control(scope)
        name = f"fuel{next(self.names)}"
        first, second = self.block(inner.in_loop()), self.block(inner.in_loop())
        start = f"{{\nint {name} = $u % 4;\nif ($b) goto in_{name};\nwhile ({name}-- > 0) {{\n"
        parts: list[str | Node] = [self.fill(start, leaves), first, f"in_{name}:;\n", second]
        return Node([*parts, "}\n}\n"], [first, second])

    def phase(self, scope: Scope) -> Node:
        """Statements that may read what the other items have just published."""
        readers = scope.apart().declaring({"u": ("tile[$u % size]", "tile[size - 1 - lid]") * 3})
        rounds = self.random.choice(
            (
                "",
                "for (int s = 64; s > 0; s >>= 1) {\n"
                f"if (lid < s && lid + s < size) tile[lid] += tile[lid + s];\n{BARRIER}}}\n",
                "for (int s = 1; s < size; s *= 2) {\n"
                f"uint t = lid >= s ? tile[lid - s] : 0;\n{BARRIER}tile[lid] += t;\n{BARRIER}}}\n",
                f"atomic_add(tile + $u % size, $u);\n{BARRIER}",
            )
        )
        publish = self.fill(f"tile[lid] = $u;\n{BARRIER}", scope.leaves)
        combine = Node([self.fill(rounds, scope.leaves)], [""])
        return Node([publish, combine, self.block(replace(readers, jumps=())), BARRIER])

    def collective(self, scope: Scope) -> Node:
        if self.random.random() < 0.3:
            return self.fill("shared += $u;\n", scope.uniform)
        unit = "sub_group" if self.uses_sub_groups else "work_group"
        forms = (
            BARRIER,
            "a += swap(tile, lid, $u % size, $u);\n",
            f"b += {unit}_reduce_add($u);\n",
            f"c = {unit}_scan_inclusive_add($u);\n",
        )
        return self.fill(self.random.choice(forms), scope.leaves)

    def launches(self) -> list[str]:
        """Some repeat the shape or the arguments of the one before, as real programs' do."""
        shape, arguments = self.shape(), self.arguments()
        launches = []
        for _ in range(3):
            launches.append(f"{shape},{arguments}")
            shape = self.random.choice((shape, self.shape()))
            arguments = self.random.choice((arguments, self.arguments()))
        return launches

    def shape(self) -> str:
        choice = self.random.choice
        while True:
            local = choice((1, 3, 7, 8, 13, 16, 32, 40, 64, 128)), choice((1, 1, 1, 2, 3, 4, 8))
            width = local[0] * choice((1, 2, 3, 5)) + choice((0, 0, 0, 0, 1, 5))
            height = local[1] * choice((1, 1, 2, 3))
            offset = choice(("0x0", "0x0", "0x0", "5x0", "16x2", "4294967290x0"))
            if local[0] * local[1] <= 128 and width * height <= MAX_ITEMS:
                return f"{width}x{height}/{local[0]}x{local[1]}+{offset}"

    def arguments(self) -> str:
        n = self.random.choice((0, 1, 2, 5, 8, 17, 64, 100, 1000))
        m = self.random.choice((0, 3, 0xFFFFFFFF, self.random.getrandbits(32)))
        return f"{n},{m},{int(self.random.random() < 0.3)}"
