"""Programs as trees of text, and their shrinking."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field


@dataclass
class Node:
    """A piece of source. Any of `simpler` may take its place without making a race."""

    parts: list[str | Node]
    simpler: list[str | Node] = field(default_factory=list)

    def __str__(self) -> str:
        return "".join(map(str, self.parts))

    def children(self) -> Iterator[Node]:
        return (part for part in self.parts if isinstance(part, Node))


def shrink(root: Node, still_fails: Callable[[], bool]) -> None:
    """Simplifies the tree in place, large pieces first, until no single step keeps the failure."""
    progress = True
    while progress:
        progress = False
        level = [root]
        while level:
            for node in level:
                progress |= _simplify(node, still_fails)
            level = [child for node in level for child in node.children()]


def _simplify(node: Node, still_fails: Callable[[], bool]) -> bool:
    original = node.parts
    for index, candidate in enumerate(node.simpler):
        node.parts = [candidate]
        if still_fails():
            node.simpler = node.simpler[:index]
            return True
    node.parts = original
    return False


def indent(source: str) -> str:
    """Indents by braces, and drops empty lines."""
    depth = 0
    lines = []
    for line in filter(None, source.splitlines()):
        depth -= line.startswith("}")
        lines.append("    " * depth + line + "\n")
        depth += line.endswith("{")
    return "".join(lines)
