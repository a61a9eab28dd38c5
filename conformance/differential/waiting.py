"""Work-items that wait for each other, in ways that end if they run one after another in order.

A wait is put together from a protocol, the operations that read and write its word, and the shape
of its loop. Each has words of its own, which start as zero, and its result shows no order that the
protocol leaves open.
"""

from __future__ import annotations

from dataclasses import replace

from .memory import SIGNALS
from .scope import Scope
from .statements import BARRIER, MAX_NESTING, Kind, Statements
from .tree import Node

FENCE = "mem_fence(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);\n"
# Each relay has a word for every item. The locks' words come after them.
MAX_RELAYS, RELAY_WORDS = 5, 512
MAX_LOCKS, LOCK_WORDS = 4, 3

# `@` points to the word, and `#` is its address space.
ATOM, FLAG = "(volatile # atomic_uint *)@", "(volatile # atomic_flag *)@"
READS = (
    *(f"atomic_{name}(@, 0u)" for name in ("add", "sub", "or", "xor", "max")),
    *("atomic_and(@, ~0u)", "atomic_min(@, ~0u)", "atomic_cmpxchg(@, 0u, 0u)", "*@", "*@"),
    *(f"atomic_load({ATOM})", f"atomic_fetch_add({ATOM}, 0u)", "peek(@)"),
    f"atomic_load_explicit({ATOM}, memory_order_acquire)",
)
# Each puts `value` in a word that is zero.
WRITES = (
    *(f"atomic_{name}(@, value)" for name in ("xchg", "add", "or", "xor", "max")),
    *("atomic_cmpxchg(@, 0u, value)", "*@ = value", f"atomic_store({ATOM}, value)"),
)
CLEARS = (
    *(f"atomic_{name}(@, 0u)" for name in ("xchg", "and", "min")),
    *("atomic_cmpxchg(@, 1u, 0u)", "atomic_dec(@)", "*@ = 0", f"atomic_store({ATOM}, 0u)"),
)
# Each sets the word to 1, and holds if it was 0.
SEIZES = (
    *(f"atomic_{name}(@, 1u) == 0" for name in ("xchg", "or", "max")),
    *("atomic_cmpxchg(@, 0u, 1u) == 0", f"!atomic_exchange({ATOM}, 1u)"),
    *(f"(seen = 0, atomic_compare_exchange_{it}({ATOM}, &seen, 1u))" for it in ("strong", "weak")),
)
# A step that gives the old count, and the step back.
COUNTS = (
    *(("atomic_inc(@)", "atomic_dec(@)"), ("-atomic_dec(@)", "atomic_inc(@)")),
    *(("atomic_add(@, 1u)", "atomic_sub(@, 1u)"), ("-atomic_sub(@, 1u)", "atomic_add(@, 1u)")),
    (f"atomic_fetch_add({ATOM}, 1u)", f"atomic_fetch_sub({ATOM}, 1u)"),
)
# Each goes on until TRY holds, and does UNDO when it does not. The text after `|` follows the body.
LOOPS = (
    "while (!(TRY)) {\nUNDO;\n}\n|",
    "for (;;) {\nif (TRY) break;\nUNDO;\n}\n|",
    "if (!(TRY)) do {\nUNDO;\n} while (!(TRY));\n|",
    "for (uint pause = 1; !(TRY); pause = pause % 8 + 1) {\nUNDO;\n"
    "for (volatile uint t = 0; t < pause; t++) {}\n}\n|",
    "for (bool done = 0; !done;) {\nif (TRY) {\n|done = 1;\n} else UNDO;\n}\n",
    "for (;;) {\nif (!(TRY)) {\nUNDO;\ncontinue;\n}\n|break;\n}\n",
)
# Who takes part, whether it has a predecessor, its own number and the predecessor's. A neighbour
# with no greater coordinate is earlier whatever the groups are.
AFTER_NEIGHBOURS = (
    *(("1", f"x >= {by}", "id", f"id - {by}") for by in (1, 1, 3, 8)),
    *(("1", "y > 0", "id", "id - width"), ("1", "z > 0", "id", "id - width * height")),
    *(("1", "x > 0", "id", "id - x + x / 2"), ("1", "id > 0", "id", "0")),
    ("1", "x > 0 && y > 0", "id", "id - width - 1"),
)
AFTER_GROUPS = (
    *((who, "rank > 0", "rank", "rank - 1") for who in ("lid == 0", "lid == size - 1")),
    ("lid == 0", "rank > 0", "rank", "rank / 2"),
)


class Waiting:
    def __init__(
        self, statements: Statements, *, relays: bool, sees_groups: bool, cooperates: bool
    ) -> None:
        """In a kernel with `relays`, every item must reach every outermost statement."""
        self.statements, self.random = statements, statements.random
        self.sees_groups = sees_groups
        self.relays_left, self.locks_left = MAX_RELAYS * relays, MAX_LOCKS
        self.has_local_locks = cooperates and self.random.random() < 0.4

    def declarations(self) -> str:
        words = MAX_LOCKS * LOCK_WORDS
        clear = f"for (int t = lid; t < {words}; t += size) locks[t] = 0;\n"
        return f"SHARED uint locks[{words}];\n{clear}{BARRIER}" * self.has_local_locks

    def digest(self) -> str:
        fold = f"for (int t = 0; t < {MAX_LOCKS * LOCK_WORDS}; t++) b = b * 3u + locks[t];\n"
        return (BARRIER + fold) * self.has_local_locks

    def kinds(self, scope: Scope) -> list[Kind]:
        if not scope.is_kernel or scope.nesting >= MAX_NESTING:
            return []
        kinds: list[Kind] = []
        if self.locks_left > 0 and scope.trips < 10:
            kinds += [self.lock] * 5
        if self.relays_left > 0 and scope.nesting == 0:
            kinds += [self.relay, self.relay, self.turns] * 5
        return kinds

    def _loop(self, space: str, attempt: str, undo: str = "") -> tuple[str, str]:
        """The text before and after what a wait protects, over `word`, `goal` and `seen`."""
        loop = self.random.choice(LOOPS).replace("UNDO", undo)
        before, after = (it.replace("TRY", attempt) for it in loop.split("|"))
        if after or self.random.random() < 0.7:
            return before, after
        name = f"wait{next(self.statements.names)}"
        heading = f"uint {name}(volatile # uint *word, uint goal)"
        attribute = self.random.choice(("", "__attribute__((noinline)) "))
        text = f"static {attribute}{heading} {{\nuint seen = 0;\n{before}return seen;\n}}\n"
        self.statements.functions.append(Node([_in_space(space, text)], [""]))
        return f"seen = {name}(word, goal);\n", ""

    def _around(self, scope: Scope, space: str, before: str, after: str) -> Node:
        body = self.statements.block(replace(scope.apart(), jumps=()))
        before, after = (_in_space(space, it) for it in (before, after))
        fill = self.statements.fill
        return Node([fill(before, scope.leaves), body, fill(after, scope.leaves)])

    def lock(self, scope: Scope) -> Node:
        choice = self.random.choice
        self.locks_left -= 1
        space = choice(("global", "local")) if self.has_local_locks else "global"
        locks = "locks" if space == "local" else f"totals + {SIGNALS + MAX_RELAYS * RELAY_WORDS}"
        step, back = choice(COUNTS)
        goal, undo, work = "0", "", choice(("word[2] += $u", "((# uint *)word)[2] ^= $u"))
        match choice(("mutex", "mutex", "flag", "count", "semaphore", "ticket")):
            case "mutex":
                attempt = choice(("", "", f"{choice(READS)} == 0 && ")) + choice(SEIZES)
                release = choice(CLEARS)
            case "flag":
                attempt, release = (
                    f"!atomic_flag_test_and_set({FLAG})",
                    f"atomic_flag_clear({FLAG})",
                )
            case "count":
                attempt, undo, release = f"{step} == 0", back, back
            case "semaphore":
                attempt, undo, release = f"{step} < {choice('235')}", back, back
                work = "atomic_add(@ + 2, $u)"
            case _:
                goal, release = "atomic_inc(@ + 1)", "atomic_inc(@)"
                attempt = f"{choice(READS)} == goal"
        enter, leave = self._loop(space, attempt, undo)
        start = f"{{\nvolatile # uint *word = {locks} + {self.locks_left * LOCK_WORDS};\n"
        start += f"uint seen = 0, goal = {goal};\n{enter}{FENCE}"
        return self._around(scope, space, start, f"{work};\n{FENCE}{release};\n{leave}}}\n")

    def _flags(self) -> str:
        self.relays_left -= 1
        return f"totals + {SIGNALS + self.relays_left * RELAY_WORDS}"

    def relay(self, scope: Scope) -> Node:
        """Each waits for a value from an earlier one, and hands another on."""
        choice, flags = self.random.choice, self._flags()
        who, waits, own, earlier = choice(AFTER_NEIGHBOURS + AFTER_GROUPS * 3 * self.sees_groups)
        enter, leave = self._loop("global", f"(seen = {choice(READS)}) != goal")
        start = f"if ({who}) {{\nuint seen = 0, goal = 0;\nif ({waits}) {{\n"
        start += (
            f"volatile global uint *word = {flags} + ({earlier});\n{enter}{leave}}}\na += seen;\n"
        )
        end = f"volatile global uint *word = {flags} + {own};\nuint value = (seen * 3u + $u) | 1;\n"
        return self._around(scope, "global", start, f"{end}{choice(WRITES)};\n}}\n")

    def turns(self, scope: Scope) -> Node:
        """The items of a row or of a group, or the groups, go through one at a time in order."""
        choice, flags = self.random.choice, self._flags()
        in_groups = (("1", "rank", "lid"), ("lid == 0", "0", "rank")) * self.sees_groups
        who, queue, place = choice((("1", "id - x", "x"), *in_groups))
        enter, leave = self._loop("global", f"{choice(READS)} {choice(('==', '>='))} goal")
        start = f"if ({who}) {{\nvolatile global uint *word = {flags} + ({queue});\n"
        start += f"uint seen = 0, goal = {place};\n{enter}"
        step = choice(("atomic_inc(@)", "*@ = goal + 1", "atomic_max(@, goal + 1)"))
        return self._around(scope, "global", start, f"{step};\n{leave}}}\n")


def _in_space(space: str, text: str) -> str:
    return text.replace("@", "word").replace("#", space)
