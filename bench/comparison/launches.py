"""The command line of `launches`."""

import argparse
import json
import os
import statistics
import sys
import tempfile
from dataclasses import asdict, dataclass, field
from pathlib import Path

from . import outputs, process
from .drivers import Driver, parse_drivers

LOSS = 0.9


@dataclass
class Row:
    """One launch. The subject is the first of the drivers."""

    path: str
    kernel: str = "?"
    seconds: dict[str, list[float]] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    agreement: dict[str, outputs.Agreement] = field(default_factory=dict)

    def time(self, driver: Driver) -> float | None:
        return (
            None if driver.name in self.failures else statistics.median(self.seconds[driver.name])
        )

    def ratio(self, drivers: list[Driver]) -> float | None:
        ours, *theirs = map(self.time, drivers)
        best = min(filter(None, theirs), default=None)
        return best / ours if ours and best else None

    def describe(self, drivers: list[Driver]) -> str:
        times = (
            f"{time * 1e3:10.3f}" if time else f"{'-':>10}" for time in map(self.time, drivers)
        )
        ratio = self.ratio(drivers)
        notes = [f"{name}: {how}" for name, how in (self.agreement | self.failures).items()]
        label = f"{Path(self.path).parent.name}/{self.kernel}"
        return (
            f"{label:<44}{''.join(times)}{f'{ratio:.2f}' if ratio else '-':>8}  {', '.join(notes)}"
        )


def replay(path: Path, drivers: list[Driver], options: argparse.Namespace, scratch: Path) -> Row:
    row = Row(str(path))
    for turn in range(options.rounds):
        for driver in drivers[turn % len(drivers) :] + drivers[: turn % len(drivers)]:
            output = scratch / f"output{drivers.index(driver)}"
            command = [options.build / "play", path, output, options.seconds]
            environment = driver.environment(scratch / f"cache{drivers.index(driver)}")
            outcome = process.run(list(map(str, command)), environment, options.timeout)
            row.kernel = outcome.facts.get("kernel", row.kernel)
            if outcome.status == "ok":
                row.seconds.setdefault(driver.name, []).append(outcome.number("seconds"))
            else:
                row.failures[driver.name] = f"{outcome.status} {outcome.detail}"
    for index, driver in enumerate(drivers):
        if index > 0 and row.time(drivers[0]) and row.time(driver):
            ours, theirs = ((scratch / f"output{it}").read_bytes() for it in (0, index))
            row.agreement[driver.name] = outputs.compare(ours, theirs)
    return row


def summarise(rows: list[Row], drivers: list[Driver]) -> str:
    ratios = [ratio for row in rows if (ratio := row.ratio(drivers))]
    if not ratios:
        return "no launch ran on both the subject and a peer"
    return (
        f"{len(ratios)} of {len(rows)} launches against the faster peer: "
        f"geomean {statistics.geometric_mean(ratios):.2f}, median {statistics.median(ratios):.2f}, "
        f"worst {min(ratios):.2f}, {sum(ratio < LOSS for ratio in ratios)} below {LOSS}"
    )


def replay_all(options: argparse.Namespace) -> int:
    drivers = parse_drivers(options.drivers, options.env)
    folder: Path = options.folder.resolve()
    paths = [folder] if folder.is_file() else sorted(folder.rglob("*.launch"))
    if not paths:
        raise ValueError(f"{folder} has no recorded launch")
    print(f"{'milliseconds':<44}{''.join(f'{driver.name:>10}' for driver in drivers)}   ratio")
    rows = []
    with tempfile.TemporaryDirectory(prefix="launches-") as scratch:
        for path in paths:
            rows.append(replay(path, drivers, options, Path(scratch)))
            print(rows[-1].describe(drivers), flush=True)
    print(summarise(rows, drivers))
    if options.json:
        options.json.write_text(json.dumps([asdict(row) for row in rows], indent=1))
    is_alone = any(set(row.agreement.values()) == {"DIFFERENT"} for row in rows)
    return int(is_alone or any(drivers[0].name in row.failures for row in rows))


def record(options: argparse.Namespace) -> int:
    options.folder.mkdir(parents=True, exist_ok=True)
    variables = {
        "OPENCL_LAYERS": str(options.build / "record.so"),
        "RECORD_LAUNCHES": str(options.folder.resolve()),
        "PYOPENCL_NO_CACHE": "1",  # a program from a binary cannot go to another driver
    }
    os.execvpe(options.command[0], options.command, os.environ | variables)


def main() -> int:
    parser = argparse.ArgumentParser(description="Records launches, and replays them.")
    parser.add_argument("--build", type=Path, required=True, help="the BUILD given to make")
    commands = parser.add_subparsers(required=True)

    recorder = commands.add_parser("record", help="run a program, saving a launch of each kernel")
    recorder.set_defaults(act=record)
    recorder.add_argument("folder", type=Path)
    recorder.add_argument("command", nargs="+", help="the program and its arguments, after --")

    player = commands.add_parser(
        "replay",
        help="time the launches on each driver, and compare the outputs",
        epilog="Exits with 1 if the first driver failed, or its output differs from every peer's.",
    )
    player.set_defaults(act=replay_all)
    add = player.add_argument
    add("folder", type=Path, help="one recording, or a folder with some at any depth")
    add("drivers", nargs="+", metavar="NAME=VENDORS", help="an ICD vendors folder or .icd file")
    add("--rounds", type=int, default=3, help="processes for each launch and driver (default 3)")
    add("--seconds", type=float, default=0.25, help="of repetitions in each (default 0.25)")
    add("--timeout", type=float, default=120, help="seconds for each (default 120)")
    add("--env", action="append", default=[], metavar="NAME:KEY=VALUE", help="for one driver")
    add("--json", type=Path, metavar="FILE", help="also write all samples to FILE")

    options = parser.parse_args()
    options.build = options.build.resolve()
    if not (options.build / "play").is_file():
        parser.error(f"nothing is built in {options.build}; run make BUILD={options.build}")
    if getattr(options, "rounds", 1) < 1:
        parser.error("--rounds must be positive")
    try:
        return int(options.act(options))
    except (OSError, ValueError) as error:
        sys.exit(f"launches: {error}")
