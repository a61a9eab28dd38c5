"""The committed list of tests that do not pass, each with its reason."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from .model import SetupError, Test, Verdict, matches


@dataclass(frozen=True)
class Entry:
    tests: list[str]  # globs
    verdict: Verdict
    reason: str


@dataclass(frozen=True)
class Expectations:
    entries: list[Entry]

    @classmethod
    def read(cls, file: Path) -> "Expectations":
        try:
            tables = tomllib.loads(file.read_text()).get("expect", [])
            return cls([Entry(it["tests"], Verdict(it["verdict"]), it["reason"]) for it in tables])
        except KeyError as key:
            raise SetupError(f"{file}: an entry has no {key}") from key
        except (OSError, ValueError) as error:
            raise SetupError(f"{file}: {error}") from error

    def verdict(self, name: str) -> Verdict:
        listed = (entry.verdict for entry in self.entries if matches(name, entry.tests))
        return next(listed, Verdict.PASS)

    def stale(self, known: list[Test]) -> list[str]:
        """The globs that name no test, among those for the suites that `known` lists in full."""
        suites = {test.name.partition("/")[0] for test in known}
        globs = (glob for entry in self.entries for glob in entry.tests)
        return [
            glob
            for glob in globs
            if glob.partition("/")[0] in suites
            and not any(matches(test.name, [glob]) for test in known)
        ]
