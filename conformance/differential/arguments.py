"""How the buffers reach a kernel: its parameters, and the binding that `launch.h` reads.

The buffers are `guarded`, between unmapped pages of the host's, or each in an `svm` allocation. A
kernel is given an address in one of the `WAYS`, and adds a lead to it to find the buffer. So
arguments that alias each other need not be equal, nor of the same kind.
"""

from __future__ import annotations

from random import Random

from .memory import ZERO

# The parameter, and the address that it holds. `@` is its name.
WAYS = {
    "buffer": ("global char *@", "@"),
    "pointer": ("global char *@", "@"),
    "integer": ("ulong @", "@"),
    "halves": ("uint2 @", "((ulong)LANE(@, 1) << 32 | LANE(@, 0))"),
    "vector": ("ulong2 @", "LANE(@, 1)"),
    "view": ("View @", "@.data"),
    "stored": ("global const View *@", "@->data"),
}
INTEGERS = ("integer", "halves", "vector")
# In an SVM allocation, the first two make sub-buffers and the last is the whole.
SVM_LEADS = (0, 128, 256)


class Arguments:
    def __init__(self, random: Random, elements: dict[str, str]) -> None:
        """`elements` has the type of each buffer's elements, by its name."""
        self.random = random
        # Mostly one buffer differs, since a second may keep the driver from assuming anything.
        likely = [*elements, *[it for it in elements if it in ("out", "twin", "sparse")] * 2]
        self.odd = random.choices(likely, k=random.choice((0, 0, 1, 1, 1, 1, 2, 6)))
        self.odd += ["sparse"] * (random.random() < 0.7)
        self.memory = "svm" if random.random() < 0.25 else "guarded"
        self.binding, self.declarations = self.memory, ""
        self.parameters: list[str] = []
        for name, element in elements.items():
            self._add(name, element)
        self.parameters += ["int n", "uint m", "int start", "uint islands"]
        # A compile takes scalars for constants until they change, unless they come from memory.
        for name in random.choice((*[()] * 4, ("n",), ("m",), ("n", "m", "start"))):
            self.declarations += f"{name} ^= totals[{ZERO}];\n"

    def _add(self, name: str, element: str) -> None:
        random = self.random
        way = random.choice((*WAYS, *["integer", "view"] * 2)) if name in self.odd else "buffer"
        leads: tuple[int, ...] = SVM_LEADS if self.memory == "svm" else (0,)
        if way != "buffer":
            leads += (0, -1024, *(1 << 31, -(1 << 33)) * (way in INTEGERS))
        lead = random.choice(leads)
        self.binding += f",{way}{lead:+}"
        if way in ("buffer", "pointer") and lead == 0:
            is_restrict = name == "in" and random.random() < 0.5
            self.parameters.append(f"global {element} *{'restrict ' * is_restrict}{name}")
            return
        parameter, address = (form.replace("@", f"given_{name}") for form in WAYS[way])
        self.parameters.append(parameter)
        self.declarations += (
            f"global {element} *{name} = (global {element} *)({address} + {lead});\n"
        )
