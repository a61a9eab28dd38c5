"""Random ranges and arguments, as `launch.h` reads them, and the ids that kernels use."""

from __future__ import annotations

from math import prod
from random import Random

MAX_ITEMS = 512
MAX_GROUP = 128
GROUP_COUNTS = (1, 1, 2, 3, 5, 9)
# `start` is no further from zero, so that an index can be added to it in an `int`.
FARTHEST = (1 << 31) - (1 << 17)

Sizes = tuple[int, ...]


def _text(sizes: Sizes) -> str:
    return "x".join(map(str, sizes))


class Ranges:
    """What all launches of one kernel have in common, which the kernel may rely on."""

    def __init__(self, random: Random, *, sees_groups: bool, limits: tuple[int, ...]) -> None:
        """A launch has no more items than one of the `limits`, unless one group needs more."""
        self.random, self.sees_groups, self.limits = random, sees_groups, limits
        self.dimensions = random.choice((1, 1, 1, 2, 2, 3))
        self.has_offsets = random.random() < 0.4
        self.is_even = random.random() < 0.6
        self.required = self._group() if sees_groups and random.random() < 0.15 else None

    def attribute(self) -> str:
        if not self.required:
            return ""
        sizes = (*self.required, 1, 1)[:3]
        return f"__attribute__((reqd_work_group_size{sizes}))\n"

    def ids(self, index_type: str) -> str:
        """Declares `x`, `y`, `z`, `width`, `height`, `items`, and the item's `id`, also as `at`."""
        used = range(self.dimensions)
        offset = " - get_global_offset(#)" * self.has_offsets
        forms = [f"get_global_id(#){offset}"]
        if self.sees_groups:
            size = "get_local_size" if self.is_even else "get_enqueued_local_size"
            forms.append(f"get_group_id(#) * {size}(#) + get_local_id(#)")
        form = self.random.choice(forms)
        x, y, z = (form.replace("#", str(dim)) if dim in used else "0" for dim in range(3))
        width, height, depth = (f"get_global_size({d})" if d in used else "1" for d in range(3))
        return (
            f"int x = {x}, y = {y}, z = {z};\n"
            f"int width = {width}, height = {height}, items = width * height * {depth};\n"
            "int id = (z * height + y) * width + x;\n"
            f"{index_type} at = ({index_type})(z * height + y) * width + ({x});\n"
        )

    def group_ids(self) -> str:
        """Declares `lid`, `size`, `group`, and the group's place in their order, `rank`."""
        lid, size, group = "get_local_id(0)", "get_local_size(0)", "get_group_id(0)"
        rank, groups = group, "get_num_groups(0)"
        for dim in range(1, self.dimensions):
            rank += f" + get_group_id({dim}) * {groups}"
            groups += f" * get_num_groups({dim})"
            lid += f" + get_local_id({dim}) * {size}"
            size += f" * get_local_size({dim})"
            group += f" + get_group_id({dim})"
        return f"int lid = {lid};\nint size = {size}, group = {group}, rank = {rank};\n"

    def launches(self) -> list[str]:
        """Later ones keep the range or the arguments of the one before, or both, or neither.

        Only `start` is new each time, as when a stream is worked through in chunks.
        """
        choice = self.random.choice
        shape, arguments = self._shape(), self._arguments()
        launches = []
        for _ in range(choice((1, 2, 2, 2, 3, 5))):
            launches.append(f"{shape},{self._start()},{arguments}")
            shape = choice((shape, self._shape()))
            arguments = choice((arguments, self._arguments()))
        return launches

    def _within(self, most: int, options: list[Sizes]) -> Sizes:
        """An option for each dimension, with a product up to `most`. The first ones must fit."""
        sizes = [it[0] for it in options]
        for dim in self.random.sample(range(self.dimensions), self.dimensions):
            room = most // (prod(sizes) // sizes[dim])
            sizes[dim] = self.random.choice([it for it in options[dim] if it <= room])
        return tuple(sizes)

    def _group(self, most: int = MAX_GROUP) -> Sizes:
        first = (1, 2, 3, 4, 7, 8, 13, 16, 32, 40, 64, 128)
        return self._within(most, [first, *[(1, 1, 2, 3, 4, 8)] * (self.dimensions - 1)])

    def _shape(self) -> str:
        most = MAX_ITEMS if self.required else self.random.choice(self.limits)
        local = self.required or self._group(min(most, MAX_GROUP))
        spares = (0,) if self.is_even else (0, 1, 5)
        options = [tuple(it * k + spare for k in GROUP_COUNTS for spare in spares) for it in local]
        sizes = self._within(most, options)
        offsets = tuple(self._offset(size) if self.has_offsets else 0 for size in sizes)
        if not self.sees_groups and self.random.random() < 0.3:
            local = (0,) * self.dimensions
        return f"{_text(sizes)}/{_text(local)}+{_text(offsets)}"

    def _offset(self, size: int) -> int:
        last = (1 << 64) - 1 - size - self.random.choice((0, 3, 40))
        return self.random.choice((0, 0, 5, 16, 16, 0x7FFFFFF0, 0xFFFFFFFA, (1 << 63) - 6, last))

    def _start(self) -> int:
        anywhere = self.random.randint(-FARTHEST, FARTHEST)
        return self.random.choice((0, (1 << 29) - 20, 1 << 30, FARTHEST, *[anywhere] * 4))

    def _arguments(self) -> str:
        n = self.random.choice((0, 1, 2, 5, 8, 17, 32, 64, 100, 333, 1000))
        m = self.random.choice((0, 3, 0x7FFFFFF9, 0xFFFFFFF5, self.random.getrandbits(32)))
        islands = self.random.choice((1, 2, 3, 5, 6, 9, 9))
        return f"{n},{m},{islands},{self.random.getrandbits(1)}"
