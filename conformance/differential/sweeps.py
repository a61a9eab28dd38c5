"""Long loops with plain bodies, which the driver may put in lanes, cut into strips or unroll."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from .expressions import Leaves, joined
from .memory import Layout
from .scope import Scope
from .statements import MAX_NESTING, Kind, Statements
from .tree import Node

# `@` stays below `#`, and is not negative.
LONG_LOOPS = (
    *(f"{it} @ = 0; @ < #; @++" for it in ("int", "int", "uint", "size_t")),
    *("int @ = $l; @ <= # - 1; @++", "int @ = $l; @ < #; @ += 2", "int @ = 0; @ != #; @++"),
    *("int @ = # - 1; @ >= 0; @--", "uint @ = $u % 9; @ < #; @ += 3"),
)
# A loop that counts from far away, and how far it has come: that stays below `#`.
FAR_LOOPS = (
    *((f"{it} @ = start; @ < start + #; @++", "(@ - start)") for it in (*["int"] * 5, "long")),
    ("int @ = start, @end = start + #; @ < @end; @ += 2", "(@ - start)"),
    ("int @ = start; @ > start - #; @--", "(start - @)"),
    ("uint @ = m; @ != m + #; @++", "(@ - m)"),
    ("size_t @ = m; @ < (size_t)m + #; @++", "(@ - m)"),
    *[("int @ = -start; @ < # - start; @++", "(@ + start)")] * 2,
)
# Tests that pass some of a loop's trips. `@` is an element.
FILTERS = ("(int)@ > 0", "@ & 1", "@ % 3 != 0", "@ < $u", "$b")
FOLDS = (
    *("a += $u", "a -= $u", "b ^= $u", "b |= $u", "b &= $u", "c = min(c, $u)", "c = max(c, $u)"),
    *("c = max((int)c, (int)$u)", "if ($b) a += $u", "b += $c", "c *= $u | 1", "c = $u"),
    # Accumulators that feed each other.
    *("a += $u; b += a", "b ^= a", "c += b; b += $u", "c = max(c, a)", "a += b; b += a ^ $u"),
)
# In each row, the statements for neighbouring elements.
INTEGER_FORMULAS = (("@ + #", "# + @"), ("@ ^ # - 3", "@ ^ # - 5"), ("@", "#"), ("@ - #", "@ + #"))
FLOAT_FORMULAS = (
    *(("@ * 0.5f + # * 0.25f", "@ * 0.5f - # * 0.25f"), ("(@ + #) * 0.5f", "(@ - #) * 0.5f")),
    *(("-@", "@"), ("fma(@, 0.5f, # * 0.25f)", "fma(-@, 0.5f, # * 0.25f)")),
)
FIELD_PICKS: tuple[Callable[[int], int], ...] = (
    *(lambda it: it, lambda it: it, lambda it: it, lambda it: it ^ 1),
    *(lambda it: it + 1, lambda it: it - 1, lambda _: 0, lambda it: -1 - it),
)
SHIFTS = ("0", "0", "0", "1", "3", "8", "(n & 7)", "m % 9")
ROW_LENGTHS = ("(span - 8)", "(span - 8)", "min(span - 8, n)")


class Sweeps:
    def __init__(self, statements: Statements, layout: Layout) -> None:
        self.statements, self.layout = statements, layout
        self.random, self.fill = statements.random, statements.fill
        self.own: list[Kind] = [self.sweep] * self.random.randint(0, 4)
        self.own += [self.short_nest] * self.random.randint(-1, 2)
        self.own += [self.fieldwise] * self.random.randint(0, 4)
        if layout.kind == "rows":
            self.own += [self.sweep] * 4 + [self.elementwise] * 8

    def kinds(self, scope: Scope) -> list[Kind]:
        fits = scope.is_kernel and scope.nesting < MAX_NESTING and scope.trips < 10
        return self.own if fits else []

    def _counter(self) -> tuple[str, str, str]:
        """A loop's name, its heading, and the index that goes with its counter."""
        name = f"j{next(self.statements.names)}"
        heading, index = self.random.choice(LONG_LOOPS), "@"
        if self.random.random() < 0.45:
            heading, index = self.random.choice(FAR_LOOPS)
        return name, heading.replace("@", name), index.replace("@", name)

    def _body(self, scope: Scope, reads: Leaves, own: list[str], others: Leaves) -> Node:
        """It works on the `own` elements, or folds what it `reads` into the scalars."""
        random, layout = self.random, self.layout
        elements = joined(joined(reads, reads), layout.reading(own * 2) if own else {})
        updates = (*random.sample(FOLDS, 4), *(w for it in own for w in layout.writing(it)))
        inner = replace(scope.apart(), leaves=joined(elements, others), updates=updates)
        lines = [self.statements.update(inner) for _ in range(random.choice((1, 1, 2, 3)))]
        body = Node([Node([line], [""]) for line in lines])
        if random.getrandbits(1):
            return body
        test = random.choice(FILTERS).replace("@", random.choice(elements["u"]))
        return Node([self.fill(f"if ({test}) {{\n", elements), body, "}\n"], [body])

    def elementwise(self, scope: Scope) -> Node:
        """Each trip works on the next element of some rows, which have pointers of their own."""
        name, heading, index = self._counter()
        start, own = "{\n", []
        stride, length = self.random.choice((0, 0, 0, 1, 2, 3, 5)), self.random.choice(ROW_LENGTHS)
        if stride:
            length = f"(max(span - 16, 0) / {stride})"
        for buffer in ("out", "twin"):
            first = self.layout.at(buffer, self.random.choice(SHIFTS))
            start += f"global {self.layout.element} *{name}{buffer} = &{first};\n"
            fields = self.random.choices(range(stride + 3), k=3)
            places = [f"{stride} * {index} + {it}" for it in fields] if stride else [index]
            own += [f"{name}{buffer}[{place}]" for place in places]
        body = self._body(scope, {"u": (f"in[{index}]", f"(uint){name}")}, own, {})
        heading = heading.replace("#", length)
        return Node([start, self.statements.for_loop(heading, scope.leaves, body), "}\n"])

    def fieldwise(self, scope: Scope) -> Node:
        """Like statements on neighbouring elements, of which later ones may use earlier ones."""
        random, layout = self.random, self.layout
        count = {"records": layout.count, "rows": 8, "planes": 4}[layout.kind]
        formulas = FLOAT_FORMULAS if layout.element == "float" else INTEGER_FORMULAS
        lines = []
        for _ in range(random.randint(1, 3)):
            target, left, right = random.choices(("out", "twin"), k=3)
            alike = random.sample(random.choice(formulas) * 2, random.randint(1, 2))
            picks = random.choices(FIELD_PICKS, k=2)
            fields = list(range(random.choice((0, 0, 1)), count))
            if random.random() < 0.3:
                random.shuffle(fields)
            for field in fields:
                sources = zip((left, right), picks, strict=True)
                a, b = (layout.at(it, str(pick(field) % count)) for it, pick in sources)
                value = alike[field % len(alike)].replace("@", a).replace("#", b)
                value = f"tame({value})" if layout.element == "float" else value
                lines.append(Node([f"{layout.at(target, str(field))} = {value};\n"], [""]))
        return Node(["{\n", *lines, "}\n"])

    def short_nest(self, scope: Scope) -> Node:
        """A few trips that are neighbours in memory, each with a loop of its own."""
        random, j = self.random, f"j{next(self.statements.names)}"
        trips, depth = random.choice((4, 8, 12, 16, 32)), random.choice(("min(n, 9)", "m % 7"))
        term = random.choice((f"* in[{j}k]", f"^ {j}", f"+ {j}e / 3"))
        fold = random.choice((f"a = a * 3 + {j}e", f"b ^= {j}e; a += b", f"c = {j}e + {j}"))
        text = (
            f"for (int {j} = 0; {j} < {trips}; {j}++) {{\nuint {j}e = $u;\n"
            f"for (int {j}k = 0; {j}k < (int)({depth}); {j}k++)\n"
            f"{j}e += in[at * 16 + {j}k * 4 + {j}] {term};\n{fold};\n}}\n"
        )
        return Node([self.fill(text, scope.uniform)], [""])

    def sweep(self, scope: Scope) -> Node:
        """It goes along a row or a column, or in strides of the grid."""
        random, layout = self.random, self.layout
        name, heading, index = self._counter()
        reads, own = self.statements.counting(index, scope), []
        if layout.kind == "rows":
            heading = heading.replace("#", random.choice(ROW_LENGTHS))
            buffers = ("out", "twin", "out")
            own = [layout.at(it, f"{index} + {random.choice(SHIFTS)}") for it in buffers]
        elif layout.kind == "planes" and layout.owner in ("at", "id") and random.getrandbits(1):
            limit = random.choice(("min(n, 40 * items)", "min(4000, 40 * items)", "3 * items"))
            heading = f"{random.choice(('int', 'uint'))} {name} = id; {name} < {limit}"
            heading += f"; {name} += items"
            own = [f"out[{name}]", f"twin[{name}]"]
            reads = {"u": (f"in[{name}]", f"in[{name} + $c]", f"(uint){name}")}
        elif layout.kind == "planes":
            heading = heading.replace("#", "min(4096 / (items + 1), 40)")
            own = [layout.at(buffer, index) for buffer in ("out", "twin")]
            reads = {"u": (f"in[{index} * items + at]", f"in[{index}]", f"*{name}column")}
        else:
            heading = heading.replace("#", random.choice(("min(n, 70)", "32", "(id % 40)")))
            columns = (f"in[{index} * 64 + at]", f"in[{index} * 100 + x + $l]", f"*{name}column")
            rows = (f"in[at * 16 + {index}]", f"in[id * (n % 16) + {index}]")
            streams = (f"in[{index}]", f"in[x + {index}]", f"(uint){name}")
            reads = random.choice((reads, {"u": columns}, {"u": rows}, {"u": streams}))
        others = scope.leaves if random.random() < 0.2 else scope.uniform
        body = self._body(scope, reads, own, others)
        loop = self.statements.for_loop(f"{heading}, {name}column += 32", scope.leaves, body)
        return Node([f"{{\nglobal const uint *{name}column = in + at;\n", loop, "}\n"])
