"""Random declarations and expressions, for layout and conversions. None has undefined behaviour."""

from collections.abc import Callable, Iterator
from random import Random

from .probe import Probe

NARROW = ["char", "uchar", "short", "bool"]
INTEGERS = [*NARROW, "ushort", "int", "uint", "long", "ulong", "size_t", "ptrdiff_t"]
WIDE = ["long long", "unsigned long long"]
ELEMENTS = ["char", "ushort", "int", "long", "float", "double"]
EDGES = [0, 1, 2, 7, 127, 128, 255, 32768, 65535, 2**31 - 1, 2**31, 2**32 - 1, 2**32, 2**63 - 1]
TYPES_PER_PROBE = 12
EXPRESSIONS_PER_PROBE = 40


def probes(seeds: range) -> Iterator[Probe]:
    for seed in seeds:
        yield Probe(f"random/layout {seed}", Layouts(Random(seed)).text())
        yield Probe(f"random/expressions {seed}", expressions(Random(seed)))


class Layouts:
    """Types that are made of the ones before them."""

    def __init__(self, random: Random):
        self.random = random
        self.types: list[str] = []
        # A type that is aligned past its size cannot be an array's element.
        self.elements: list[str] = []
        self.members = 0

    def text(self) -> str:
        declarations, shown = [], []
        for index in range(TYPES_PER_PROBE):
            name, first = f"T{index}", self.members
            kind = self.random.choice([self.record] * 4 + [self.enumeration, self.alias])
            declarations.append(kind(name))
            self.types.append(name)
            if kind != self.alias:
                self.elements.append(name)
            shown.append(f"SHOW_LAYOUT({name});")
            for member in (f"m{number}" for number in range(first, self.members)):
                address = f"(size_t)&((global {name} *)shown)->{member} - (size_t)shown"
                shown.append(f"SHOW(__builtin_offsetof({name}, {member})); SHOW({address});")
        return "\n".join([*declarations, "PROBE {", *shown, "}"])

    def attribute(self, *kinds: str) -> str:
        aligned = f"aligned({1 << self.random.randrange(7)})"
        choice = self.random.choice([aligned, *kinds])
        return f"__attribute__(({choice}))" if self.random.random() < 0.25 else ""

    def plain_type(self) -> str:
        vector = self.random.choice(ELEMENTS) + self.random.choice(["2", "3", "4", "8", "16"])
        return self.random.choice([vector, *self.random.sample(INTEGERS + WIDE + ELEMENTS, 3)])

    def member(self, depth: int) -> str:
        if depth < 2 and self.random.random() < 0.12:
            return self.body(depth + 1) + ";"
        self.members += 1
        length = self.random.choice(["", "", "", "[1]", "[3]", "[2][1]"])
        earlier = self.elements if length else self.types
        ty = self.random.choice(
            [self.plain_type(), self.plain_type(), "global int *", *earlier[-2:]]
        )
        return f"{ty} m{self.members - 1}{length} {self.attribute('packed', 'aligned')};"

    def body(self, depth: int) -> str:
        members = " ".join(self.member(depth) for _ in range(self.random.randint(1, 4)))
        keyword = self.random.choice(["struct", "struct", "union"])
        before, after = (self.attribute("packed", "packed") for _ in range(2))
        return f"{keyword} {before} {{ {members} }} {after}"

    def record(self, name: str) -> str:
        declaration = f"typedef {self.body(0)} {name};"
        if self.random.random() < 0.2:
            packing = 1 << self.random.randrange(5)
            return f"#pragma pack(push, {packing})\n{declaration}\n#pragma pack(pop)"
        return declaration

    def enumeration(self, name: str) -> str:
        low, high = self.random.choice([0, 0, -1, -129, -40000]), self.random.choice(EDGES)
        packed = self.random.choice(["", "__attribute__((packed))"])
        return f"typedef enum {packed} {{ {name}_low = {low}, {name}_high = {high} }} {name};"

    def alias(self, name: str) -> str:
        ty = self.random.choice([self.plain_type(), *self.types[-1:]])
        return f"typedef {ty} {name} {self.attribute('aligned')};"


def expressions(random: Random) -> str:
    """Each is folded, as the initialiser of a constant, and computed, from volatile leaves."""
    constants, shown = [], []
    for index in range(EXPRESSIONS_PER_PROBE):
        text = integer(random, 3)
        constants.append(f"constant long c{index} = {text};")
        shown.append(f"SHOW({text}); SHOW(c{index}); SHOW_TYPE({text});")
    computed = "#define N(x) ({ volatile __typeof__(x) leaf = x; leaf; })"
    return "\n".join(["#define N(x) x", *constants, "#undef N", computed, "PROBE {", *shown, "}"])


def literal(random: Random) -> str:
    digits = random.choice(["{}", "{:#x}", "0{:o}"]).format(random.choice(EDGES))
    suffix = random.choice(["", "", "", "u", "l", "UL", "ll", "ull"])
    return "N(" + random.choice([digits + suffix] * 9 + ["'a'", r"'\377'", "true"]) + ")"


def integer(random: Random, depth: int) -> str:
    if depth == 0:
        return literal(random)

    def one_of(words: str) -> str:
        return random.choice(words.split())

    def x() -> str:
        return integer(random, depth - 1)

    def cast(types: list[str]) -> str:
        return f"({random.choice(types)}){x()}"

    def real() -> str:
        number = random.choice([cast(["float", "double"]), "N(0.1f)", "N(0.1)", "N(16777216.f)"])
        return f"({number} {one_of('+ -')} {x()})"

    forms: list[Callable[[], str]] = [
        lambda: cast(INTEGERS + WIDE),
        lambda: f"{one_of('~ ! +')}{x()}",
        lambda: f"-{cast([*NARROW, 'ushort', 'uint', 'ulong'])}",
        lambda: f"{x()} {one_of('& | ^ < <= == != && ||')} {x()}",
        lambda: f"{cast(NARROW)} {one_of('+ - *')} {cast([*NARROW, 'uint', 'ulong'])}",
        lambda: f"{cast(['ulong'])} {one_of('+ - *')} {cast(INTEGERS)}",
        lambda: f"{cast(WIDE[1:])} {one_of('+ - *')} {x()}",
        lambda: f"{x()} {one_of('/ %')} ({x()} & ~1 | 2)",
        lambda: f"{x()} >> {cast(['uchar'])}",
        lambda: f"{cast(['uint', 'ulong'])} << {cast(['uchar'])}",
        lambda: f"{x()} ? {x()} : {x()}",
        lambda: f"{real()} {one_of('< == >=')} {x()}",
        lambda: f"(int)({cast(NARROW)} * N({one_of('0.7f 2.5 -1.1f')}))",
    ]
    return f"({random.choice(forms)()})"
