"""Runs probes on clang and on the driver, and fails on a difference that `known.toml` lacks."""

import argparse
import sys
import tomllib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from os import cpu_count

from . import generate, macros
from .compilers import clang_command, on_clang, on_driver
from .probe import FOLDER, Probe, written


def first_error(log: str) -> str:
    return next((line.strip() for line in log.splitlines() if "error" in line), log)


def differences(probe: Probe) -> Iterator[tuple[str, str]]:
    """Each has a name, which says what kind it is, and the details."""
    (theirs, their_log), (ours, our_log) = on_clang(probe), on_driver(probe)
    if theirs is None and probe.shows_values():
        yield f"{probe.name}: is broken", first_error(their_log)
    elif theirs is None:
        if ours is not None:
            yield f"{probe.name}: only clang refuses", first_error(their_log)
    elif ours is None:
        yield f"{probe.name}: only Gantry refuses", first_error(our_log)
    else:
        for line in sorted(theirs.keys() | ours.keys()):
            if theirs.get(line) != ours.get(line):
                details = f"clang shows {theirs.get(line)}, Gantry {ours.get(line)}"
                yield f"{probe.name}: {probe.line(line)}", details


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m conformance.clang", description=__doc__)
    parser.add_argument("pattern", nargs="?", default="*", help="of the probes' names")
    parser.add_argument("--seed", type=int, default=0, help="of the first random probes")
    parser.add_argument("--count", type=int, default=20, help="how many seeds")
    parser.add_argument("--print", action="store_true", help="show the probes, and run nothing")
    options = parser.parse_args()

    seeds = range(options.seed, options.seed + options.count)
    probes = [*written(), *macros.probes(), *generate.probes(seeds)]
    probes = [probe for probe in probes if fnmatchcase(probe.name, options.pattern)]
    if not probes:
        parser.error("no probe has such a name")
    if options.print:
        print(*(probe.source() for probe in probes), sep="\n")
        return 0

    clang_command()
    with ThreadPoolExecutor(cpu_count()) as pool:
        found = [it for some in pool.map(lambda it: list(differences(it)), probes) for it in some]
    reasons = tomllib.loads((FOLDER / "known.toml").read_text())
    known = [pattern for reason in reasons["known"] for pattern in reason["differences"]]
    new = [it for it in found if not any(fnmatchcase(it[0], pattern) for pattern in known)]
    gone = [it for it in known if not any(fnmatchcase(name, it) for name, _ in found)]
    gone = gone if options.pattern == "*" else []
    for name, details in new:
        print(f"{name}\n    {details}")
    for pattern in gone:
        print(f"{pattern}\n    is in known.toml, but no longer differs")
    print(f"{len(probes)} probes: {len(found) - len(new)} known differences, {len(new)} new")
    return 1 if new or gone else 0


sys.exit(main())
