"""The command line."""

import argparse
import os
import tempfile
from pathlib import Path

from . import as_json, as_text, clang
from .drivers import parse_drivers
from .measures import GROUPS, catalogue, select
from .rounds import Runner, collect


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description="Compares the first OpenCL driver with the others.",
        epilog="Exits with 1 if the first driver failed a measure.",
    )
    add = parser.add_argument
    add("drivers", nargs="+", metavar="NAME=VENDORS", help="an ICD vendors folder or .icd file")
    add("--build", type=Path, required=True, metavar="DIR", help="the BUILD given to make")
    add("--rounds", type=int, default=3, metavar="N", help="processes per measure (default 3)")
    add("--group", default=",".join(GROUPS), metavar="LIST", help="default: %(default)s")
    add(
        "--only",
        default="*",
        metavar="LIST",
        help="names or globs, or the sets core, extra and idioms",
    )
    add(
        "--env",
        action="append",
        default=[],
        metavar="NAME:KEY=VALUE",
        help="an environment variable for one driver; may be repeated",
    )
    add("--timeout", type=float, default=60, metavar="SECONDS", help="per process (default 60)")
    add("--json", type=Path, metavar="FILE", help="also write all samples to FILE")
    return parser


def main() -> int:
    parser = make_parser()
    options = parser.parse_intermixed_args()
    build = options.build.resolve()
    if not all((build / program).is_file() for program in ("bench", "limits")):
        parser.error(f"nothing is built in {build}; run make BUILD={build}")
    if options.rounds < 1 or options.timeout <= 0:
        parser.error("--rounds and --timeout must be positive")
    if options.json and (options.json.is_dir() or not os.access(options.json.parent, os.W_OK)):
        parser.error(f"cannot write {options.json}")
    try:
        drivers = parse_drivers(options.drivers, options.env)
        groups, patterns = options.group.split(","), options.only.split(",")
        measures = select(catalogue(build / "bench"), groups, patterns)
    except ValueError as error:
        parser.error(str(error))

    with tempfile.TemporaryDirectory(prefix="compare-") as scratch:
        runner = Runner(build, Path(scratch), options.timeout)
        results = collect(runner, drivers, measures, options.rounds)

    print("\n".join(as_text.render(results)))
    for row in results.rows:
        if row.measure.name == "compile_large" and (samples := row.cells[results.subject].samples):
            print("\n" + clang.compare(build / "bench", results.subject, samples))
    if options.json:
        options.json.write_text(as_json.render(results))
    return int(any(row.cells[results.subject].status != "ok" for row in results.rows))
