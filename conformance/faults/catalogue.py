"""Reads the kernels in this folder, and what their comments say that checked mode must report.

// launch: ARGUMENTS    begins a kernel; they are those of `launch.py`
// error: TITLE         ends a line that must get this report
// note                 ends a line that a report must point at as well
// says: TEXT           must be somewhere in the kernel's reports
"""

import re
import sys
from dataclasses import dataclass, field
from pathlib import Path

FOLDER = Path(__file__).resolve().parent


@dataclass
class Kernel:
    file: Path
    launch: list[str]
    name: str = ""
    errors: set[tuple[int, str]] = field(default_factory=set)
    notes: set[int] = field(default_factory=set)
    sayings: list[str] = field(default_factory=list)

    def command(self, *options: str) -> list[str]:
        launcher = [sys.executable, "-SB", str(FOLDER / "launch.py"), *options]
        return [*launcher, str(self.file), self.name, *self.launch]


def kernels() -> list[Kernel]:
    return [kernel for file in sorted(FOLDER.glob("*.cl")) for kernel in read(file)]


def read(file: Path) -> list[Kernel]:
    found: list[Kernel] = []
    for number, line in enumerate(file.read_text().splitlines(), 1):
        code, _, comment = line.partition("// ")
        key, _, text = comment.partition(": ")
        if key == "launch":
            found.append(Kernel(file, text.split()))
        elif key == "error":
            found[-1].errors.add((number, text))
        elif key == "note":
            found[-1].notes.add(number)
        elif key == "says":
            found[-1].sayings.append(text)
        if name := re.match(r"kernel void (\w+)", code):
            found[-1].name = name[1]
    return found
