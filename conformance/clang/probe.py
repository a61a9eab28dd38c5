"""Probes: small programs that both compilers must refuse, or that must show the same values.

A file in `probes/` holds those of one area, with blank lines between them. Each starts with a
comment that names it. Further comments may follow:

    // options: -cl-std=CL2.0     build options
    // for $ in char short        one probe for each word
    // lines for $ in char short  one probe, in which each line with a $ is repeated for each word

A list of words may go on in the comments after it. `prelude.h` defines `PROBE` and `SHOW`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
PRELUDE = (FOLDER / "prelude.h").read_text()

# For each line that showed any, its values. None if the probe was refused.
Outcome = dict[int, list[int]] | None


@dataclass(frozen=True)
class Probe:
    name: str
    text: str
    options: tuple[str, ...] = ()

    def shows_values(self) -> bool:
        """Or else only the verdict is compared."""
        return "PROBE" in self.text

    def source(self) -> str:
        kernel = "" if self.shows_values() else "PROBE {}"
        return f"{PRELUDE}#line 1\n{self.text}\n{kernel}\n"

    def line(self, number: int) -> str:
        lines = self.text.splitlines()
        return lines[number - 1].strip() if 0 < number <= len(lines) else f"line {number}"


def written() -> Iterator[Probe]:
    for file in sorted(FOLDER.glob("probes/*.cl")):
        for paragraph in file.read_text().strip().split("\n\n"):
            yield from parse(file.stem, paragraph)


def parse(area: str, paragraph: str) -> Iterator[Probe]:
    header = re.match(r"// (.*)\n(?:// options: (.*)\n)?((?://.*\n)*)", paragraph)
    if not header:
        raise ValueError(f"a probe in {area} has no name:\n{paragraph}")
    name, options = f"{area}/{header[1]}", tuple((header[2] or "").split())
    text = paragraph[header.end() :]
    match header[3].replace("//", "").split():
        case []:
            yield Probe(name, text, options)
        case ["for", "$", "in", *words]:
            for word in words:
                yield Probe(f"{name} {word}", text.replace("$", word), options)
        case ["lines", "for", "$", "in", *words]:
            lines = [
                line.replace("$", word)
                for line in text.splitlines()
                for word in (words if "$" in line else [""])
            ]
            yield Probe(name, "\n".join(lines), options)
        case _:
            raise ValueError(f"{name} has an unknown comment: {header[3]}")
