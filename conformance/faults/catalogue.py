"""Reads the programs in this folder, and what their comments say that checked mode must report.

In a file of kernels:
// launch: ARGUMENTS    begins a kernel; they are those of `launch.py`
// error: TITLE         ends a line that must get this report
// note                 ends a line that a report must point at as well
// says: TEXT           must be somewhere in the kernel's reports

Above a function in `hosts/`:
// error: HEADLINE      a report that it must get, and so is `// warning: HEADLINE`
// says: TEXT           as above
// with: NAME=VALUE     a variable that it runs with
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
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


@dataclass
class Host:
    file: Path
    name: str = ""
    reports: list[str] = field(default_factory=list)
    sayings: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)

    def build_command(self, program: Path) -> list[str]:
        return ["cc", f"-DHOST={self.name}", "-o", str(program), str(self.file), "-lOpenCL"]


def hosts() -> list[Host]:
    return [host for file in sorted(FOLDER.glob("hosts/*.c")) for host in read_hosts(file)]


def read_hosts(file: Path) -> Iterator[Host]:
    host = Host(file)
    for line in file.read_text().splitlines():
        key, _, text = line.partition(": ")
        if key in ("// error", "// warning"):
            host.reports.append(line.removeprefix("// "))
        elif key == "// says":
            host.sayings.append(text)
        elif key == "// with":
            variable, _, value = text.partition("=")
            host.variables[variable] = value
        elif name := re.match(r"void (\w+)", line):
            yield replace(host, name=name[1])
            host = Host(file)
