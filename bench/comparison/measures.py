"""The catalogue of what is measured. Every measure is a cost: lower is better."""

import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from .process import Outcome

GROUPS = ("throughput", "build", "compile", "latency")


def seconds(outcome: Outcome) -> float:
    return outcome.number("seconds")


def build_and_first_launch(outcome: Outcome) -> float:
    return outcome.number("build") + outcome.number("first")


def start_to_result(outcome: Outcome) -> float:
    return outcome.number("result_at") - outcome.started_at


def peak_rss(outcome: Outcome) -> float:
    return outcome.number("peak_rss")


@dataclass(frozen=True)
class Measure:
    group: str
    name: str
    arguments: tuple[str, ...]  # for the `bench` program
    value: Callable[[Outcome], float] = seconds  # in seconds or bytes
    unit: str = "ms"  # for display
    cold: bool = False  # run with empty driver caches
    workload_set: str | None = None
    fp64: bool = False
    flops: float = 0.0
    traffic: float = 0.0


COMPILE = (
    Measure("compile", "compile_small", ("compile_small",)),
    Measure("compile", "compile_medium", ("compile_medium",)),
    Measure("compile", "compile_large", ("compile_large",)),
    Measure("compile", "link_large", ("link_large",)),
    Measure("compile", "medium_rss", ("compile_medium",), peak_rss, "MiB"),
    Measure("compile", "large_rss", ("compile_large",), peak_rss, "MiB"),
)

LATENCY = (
    Measure("latency", "no_driver", ("no_driver",), start_to_result),
    Measure("latency", "hello_cold", ("hello",), start_to_result, cold=True),
    Measure("latency", "hello_warm", ("hello",), start_to_result),
    Measure("latency", "hello_rss", ("hello",), peak_rss, "MiB", cold=True),
    Measure("latency", "round_trip", ("round_trip",), unit="us"),
    Measure("latency", "queued_launch", ("queued_launch",), unit="us"),
    Measure("latency", "replayed_launch", ("replayed_launch",), unit="us"),
    Measure("latency", "small_read", ("small_read",), unit="us"),
)


def catalogue(bench: Path) -> list[Measure]:
    listing = subprocess.run([bench, "list"], check=True, capture_output=True, text=True).stdout
    throughput, build = [], []
    for line in listing.splitlines():
        name, workload_set, precision, flops, traffic, _ = line.split("\t")
        throughput.append(
            Measure(
                "throughput",
                name,
                ("steady", name),
                workload_set=workload_set,
                fp64=precision == "fp64",
                flops=float(flops),
                traffic=float(traffic),
            )
        )
        build.append(
            Measure(
                "build",
                name,
                ("first", name),
                build_and_first_launch,
                cold=True,
                workload_set=workload_set,
            )
        )
    return [*throughput, *build, *COMPILE, *LATENCY]


def select(measures: list[Measure], groups: list[str], patterns: list[str]) -> list[Measure]:
    """Keeps measures in `groups` that match a pattern; raises ValueError on an idle pattern."""

    def matches(measure: Measure, pattern: str) -> bool:
        return fnmatchcase(measure.name, pattern) or pattern == measure.workload_set

    for group in groups:
        if group not in GROUPS:
            raise ValueError(f"no group {group!r}; there are {', '.join(GROUPS)}")
    in_groups = [measure for measure in measures if measure.group in groups]
    for pattern in patterns:
        if not any(matches(measure, pattern) for measure in in_groups):
            raise ValueError(f"nothing matches {pattern!r}")
    return [m for m in in_groups if any(matches(m, pattern) for pattern in patterns)]
