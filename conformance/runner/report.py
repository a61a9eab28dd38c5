"""Shows a run's progress, and its outcome."""

import sys
from collections import Counter, defaultdict

from .model import Result, Verdict

BAR_WIDTH = 40
CLEAR_LINE = "\r\x1b[K"


def say(line: str) -> None:
    """Prints a line above the progress bar."""
    print(CLEAR_LINE * sys.stdout.isatty() + line, flush=True)


def show_progress(done: int, total: int) -> None:
    if sys.stdout.isatty():
        bar = "#" * (BAR_WIDTH * done // total)
        print(f"{CLEAR_LINE}[{bar:{BAR_WIDTH}}] {done}/{total}", end="", flush=True)


def show_counts(results: list[Result]) -> None:
    """A table of verdicts by tier and suite; each of the CTS's programs counts as a suite."""
    counts: defaultdict[str, Counter[Verdict]] = defaultdict(Counter)
    for result in results:
        suite = result.name.partition("/")[0]
        group = result.name.rpartition("/")[0] if suite == "cts" else suite
        counts[f"{group} ({result.tier})"][result.verdict] += 1
    width = max(map(len, counts))
    say(" " * width + "".join(f"{verdict:>9}" for verdict in Verdict))
    for group, count in sorted(counts.items()):
        say(group.ljust(width) + "".join(f"{count[verdict]:9}" for verdict in Verdict))
