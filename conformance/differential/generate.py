"""Random kernels that are valid and free of races, and launches for them."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from . import memory, variables
from .arguments import Arguments
from .expressions import Expressions, Leaves, Vector, joined
from .guards import Guards
from .launches import MAX_GROUP, MAX_ITEMS, Ranges
from .scope import Scope, Together
from .statements import BARRIER, GUARDS, Statements
from .sweeps import Sweeps
from .tree import Node
from .waiting import Waiting

PRELUDE = (Path(__file__).parent / "prelude.cl").read_text()
COMPONENTS = ("uchar", "ushort", "uint", "uint", "ulong")
UNIFORM: Leaves = {"i": ("n", "n"), "u": ("m", "(uint)n"), "n": memory.STILL}
IN_GROUP: Leaves = {"i": ("lid", "lid"), "u": ("(uint)lid", "in[lid]"), "m": ("lid", "(2 * lid)")}
# What a callee that uses barriers takes from its caller.
GROUP_PARAMETERS = (
    "global const uint *in, local uint *tile, int lid, int size, int n, uint m, uint shared"
)


@dataclass
class Case:
    name: str
    program: Node
    binding: str
    launches: list[str]


def generate(seed: int) -> Case:
    generator = _Generator(Random(seed))
    return Case(
        str(seed), generator.program(), generator.arguments.binding, generator.ranges.launches()
    )


class _Generator:
    def __init__(self, random: Random) -> None:
        self.random = random
        self.cooperates = random.random() < 0.4
        self.sees_groups = self.cooperates or random.random() < 0.2
        # Items that return before a barrier break the rules, but real programs rely on it.
        self.has_deserters = self.cooperates and random.random() < 0.15
        units = ("work_group", "sub_group", None)
        self.unit = random.choice(units) if self.cooperates and not self.has_deserters else None
        waits = random.random() < 0.12
        # Sub-groups may overtake each other, so their items can share locks but have no order.
        is_ordered = waits and self.unit != "sub_group" and not self.has_deserters
        self.may_return = not is_ordered or random.random() < 0.3
        self.layout = memory.Layout(random)
        limits = (1, 3, 12, 100) if self.layout.kind == "rows" else (128 if waits else MAX_ITEMS,)
        self.ranges = Ranges(random, sees_groups=self.sees_groups, limits=limits)
        self.takes_constant = random.random() < 0.1
        self.is_sparse = random.random() < 0.16
        own = self.layout.element
        elements = {"in": "const uint", "out": own, "twin": own, "totals": "uint"}
        self.arguments = Arguments(
            random, elements | ({"sparse": "uint"} if self.is_sparse else {})
        )
        any_vector = Vector(random.choice(COMPONENTS), random.choice((2, 3, 4, 4, 8, 16)))
        self.vector = (self.layout.vector() or any_vector) if random.random() < 0.25 else None
        expressions = Expressions(random, self.vector)
        self.fill = expressions.fill
        self.statements = Statements(expressions, self.unit)
        self.extensions: list[Guards | Waiting] = [
            Guards(self.statements, has_local_memory=self.cooperates)
        ]
        if waits:
            self.extensions.append(
                Waiting(
                    self.statements,
                    relays=not self.may_return,
                    sees_groups=self.sees_groups,
                    cooperates=self.cooperates,
                )
            )
        sweeps = Sweeps(self.statements, self.layout)
        self.statements.extensions = [sweeps.kinds, *(it.kinds for it in self.extensions)]

    def program(self) -> Node:
        callees = [self.callee(f"callee{index}") for index in range(self.random.randint(-1, 2))]
        calls = tuple(f"b += callee{index}(in, $u, $u, &a)" for index in range(len(callees)))
        if self.cooperates and self.random.random() < 0.3:
            callees.append(self.group_callee())
            arguments = ", ".join(re.findall(r"(\w+)(?:,|$)", GROUP_PARAMETERS))
            self.statements.group_calls = (f"c += together({arguments}, $u, $u, $u)",) * 2
        kernel = self.kernel(calls)
        return Node([PRELUDE, *callees, *self.statements.functions, kernel])

    def function(self, heading: str, scope: Scope, result: str, start: str = "") -> Node:
        attribute = self.random.choice(("", "__attribute__((noinline)) "))
        body = self.statements.sequence(scope, self.random.choice((1, 3, 6)))
        ending = self.fill(f"return {result};\n}}\n", scope.leaves)
        return Node([f"static {attribute}uint {heading} {{\n{start}", body, ending], [""])

    def callee(self, name: str) -> Node:
        reads, updates = ["a", "b", "*result"], ["a = $u", "b += $u", "*result += $u"]
        start = ""
        if self.random.random() < 0.4:
            reads += ["(uint)get_global_id(0)", "own[a % 24]", "own[5]", "copy.words[b % 300]"]
            updates += ["own[b % 24] += $u"] * self.random.randint(0, 1)
            start = "uint own[24] = {[3] = 7, 9};\n"
            start += "struct Words { uint words[300]; } copy = *(global const struct Words *)in;\n"
        leaves = {"u": tuple(reads)}
        scope = Scope(leaves, {}, tuple(updates), jumps=("return $u",), nesting=2, trips=20)
        parameters = "global const uint *in, uint a, uint b, uint *result"
        return self.function(f"{name}({parameters})", scope, "a ^ $u", start)

    def group_callee(self) -> Node:
        scalars = variables.SCALARS
        scope = Scope(joined(UNIFORM, scalars.leaves), UNIFORM, scalars.updates, nesting=2, trips=6)
        scope = replace(self.in_group(scope), group_jumps=("return a",))
        heading = f"together({GROUP_PARAMETERS}, uint a, uint b, uint c)"
        return self.function(heading, scope, scalars.digest)

    def in_group(self, scope: Scope) -> Scope:
        scope = scope.declaring({"i": ("size",), "u": ("shared",)}, is_uniform=True)
        together = Together.GROUP if self.cooperates else Together.NONE
        return replace(scope.declaring(IN_GROUP), together=together)

    def kernel_scope(self) -> Scope:
        random, layout = self.random, self.layout
        uniform = joined(UNIFORM, {"i": ("width",), "n": ("width", "(width - 1)", "start")})
        ids: Leaves = {
            "i": ("x", "y", "id", "id"),
            "u": ("(uint)id", *random.sample(memory.NEIGHBOURS, 6)),
            "m": memory.MOVING,
            "w": ("(ulong)get_global_id(0)", "((global const ulong *)in)[at + $l]"),
            "f": ("((global const float *)in)[at + $l]", "(float)x"),
        }
        leaves = joined(joined(uniform, ids), layout.reading(random.sample(layout.elements, 2)))
        leaves = joined(leaves, {"u": memory.CONSTANTS * self.takes_constant})
        updates = random.sample(layout.stores(self.vector), 5)
        if random.random() < 0.3:
            updates += random.sample(memory.ATOMICS, 2)
        returns = ("return",) * self.may_return
        scope = Scope(leaves, uniform, tuple(updates), jumps=returns, is_kernel=True)
        if self.sees_groups:
            scope = self.in_group(scope).declaring({"i": ("group",)}, is_uniform=True)
        if self.cooperates:
            scope = replace(scope, jumps=returns * self.has_deserters, group_jumps=returns)
        return scope

    def heading(self) -> str:
        random = self.random
        text = self.ranges.attribute()
        if self.unit == "sub_group":
            text += f"SUB_GROUPS_OF({random.choice((8, 8, 16, 32))})\n"
        takes_tile = self.cooperates and random.random() < 0.3
        parameters = self.arguments.parameters + ["constant uint *fixed"] * self.takes_constant
        parameters += ["local uint *tile"] * takes_tile
        text += f"kernel void k({', '.join(parameters)}) {{\n{self.arguments.declarations}"
        text += self.ranges.ids(random.choice(("int", "int", "uint", "size_t", "long")))
        text += self.layout.declarations()
        if self.sees_groups:
            text += self.ranges.group_ids() + "uint shared = m;\n"
        if self.cooperates and not takes_tile:
            text += f"SHARED uint tile[{MAX_GROUP}];\n"
        text += "".join(it.declarations() for it in self.extensions)
        return text + f"tile[lid] = 0;\n{BARRIER}" * self.has_deserters

    def kernel(self, calls: tuple[str, ...]) -> Node:
        random, scope = self.random, self.kernel_scope()
        scope = replace(scope, updates=scope.updates + calls * 2)
        parts: list[str | Node] = [self.heading()]
        if scope.jumps and random.random() < 0.5:
            guard = self.fill(f"if (!({random.choice(GUARDS)})) return;\n", scope.leaves)
            parts.append(Node([guard], [""]))
        pointers = (variables.output_pointers(self.layout), variables.held_pointers(self.layout))
        optional = (*variables.OPTIONAL, *pointers, pointers[0])
        chosen = {it.declaration: it for it in random.sample(optional, random.randrange(4))}
        special = [variables.vectors(self.vector)] if self.vector else []
        special += [variables.SPARSE] * self.is_sparse
        digests = []
        for number, kind in enumerate((variables.SCALARS, *chosen.values(), *special)):
            parts.append(Node([self.fill(kind.declaration + ";\n", scope.leaves)], [""]))
            scope = replace(scope.declaring(kind.leaves), updates=scope.updates + kind.updates)
            digests.append(Node([memory.digest(number, kind.digest)], [""]))
        body = self.statements.sequence(scope, random.choice((2, 4, 6, 9, 14, 25)))
        folds = [Node([it.digest()], [""]) for it in self.extensions]
        return Node([*parts, body, *folds, *digests, "}\n"])
