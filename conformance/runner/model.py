"""What every suite has in common."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import StrEnum
from fnmatch import fnmatchcase

from .process import Sandbox

DEFAULT_TIER = "default"


class Verdict(StrEnum):
    PASS = "pass"
    SKIP = "skip"
    FAIL = "fail"
    REPORTED = "reported"  # by checked mode
    CRASH = "crash"
    TIMEOUT = "timeout"


class SetupError(Exception):
    """The run cannot start; the message says why."""


@dataclass(frozen=True)
class Test:
    name: str  # a path that starts with the suite's name
    seconds: float  # the time limit
    run: Callable[[Sandbox], Verdict]  # crashes and timeouts leave by the sandbox's exceptions


@dataclass(frozen=True)
class Result:
    name: str
    tier: str
    verdict: Verdict
    seconds: float


def matches(name: str, patterns: Iterable[str]) -> bool:
    """Whether a glob names the test, or a folder that holds it."""
    return any(fnmatchcase(name, glob) or fnmatchcase(name, f"{glob}/*") for glob in patterns)
