"""What a statement may use and do, so that the kernel stays valid and free of races."""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import IntEnum

from .expressions import Leaves, joined

LOOP_JUMPS = ("break", "continue")


class Together(IntEnum):
    """Which items are sure to be here with this one."""

    NONE = 0
    SUB_GROUP = 1
    GROUP = 2


@dataclass(frozen=True)
class Scope:
    leaves: Leaves
    # Those that are the same for all who are together.
    uniform: Leaves
    updates: tuple[str, ...]
    # Statements that leave. Any item may take `jumps`, but `group_jumps` only all together.
    jumps: tuple[str, ...] = ()
    group_jumps: tuple[str, ...] = ()
    together: Together = Together.NONE
    # Whether the ids and buffers of the kernel are in sight.
    is_kernel: bool = False
    nesting: int = 0
    # How often one item may get here, roughly.
    trips: int = 1

    def declaring(self, leaves: Leaves, *, is_uniform: bool = False) -> Scope:
        uniform = joined(self.uniform, leaves) if is_uniform else self.uniform
        return replace(self, leaves=joined(self.leaves, leaves), uniform=uniform)

    def apart(self) -> Scope:
        return replace(self, together=Together.NONE, group_jumps=())

    def by_sub_groups(self) -> Scope:
        scope = self.declaring({"i": ("(int)get_sub_group_id()",) * 6}, is_uniform=True)
        return replace(scope, together=Together.SUB_GROUP, group_jumps=())

    def with_jumps(self, *jumps: str) -> Scope:
        """They stand in for any of the same name, and lead to where the same items meet again."""
        others = tuple(jump for jump in self.jumps if jump not in jumps)
        if self.together:
            return replace(self, jumps=others, group_jumps=self.group_jumps + jumps)
        return replace(self, jumps=others + jumps)

    def in_loop(self, trips: int) -> Scope:
        return replace(self.with_jumps(*LOOP_JUMPS), trips=self.trips * trips)
