"""The command line."""

import argparse
import os
import resource
import signal
import sys
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

from . import cases, checked, clients, cts, piglit, report
from .campaign import Campaign
from .expectations import Expectations
from .model import DEFAULT_TIER, SetupError, Test, matches

CONFORMANCE = Path(__file__).resolve().parent.parent
TIERS = [DEFAULT_TIER, "baseline", "cranelift", "avx2", "avx512"]


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description="Runs tests on the OpenCL driver that OCL_ICD_VENDORS selects.",
        epilog="Exits with 1 if any verdict is not the expected one, and 2 if it cannot start.",
    )
    add = parser.add_argument
    add(
        "globs",
        nargs="+",
        metavar="TESTS",
        help="cases, piglit, faults, checked, cts, clients, or globs below them",
    )
    add("--without", action="append", default=[], metavar="TESTS", help="leave these out")
    add("--cts", type=Path, metavar="DIR", help="the folder in which the CTS was built")
    add("--tier", action="append", choices=TIERS, help="GANTRY_TIER; may be repeated")
    add("-j", "--jobs", type=int, default=len(os.sched_getaffinity(0)), metavar="N")
    add("--timeout", type=float, metavar="SECONDS", help="replaces each suite's limit per test")
    add("--any-driver", action="store_true", help="ask no proof that clients ran on Gantry")
    add("--resume", action="store_true", help="keep the results that the output folder holds")
    add("--list", action="store_true", help="print the tests' names instead of running them")
    add("--output", type=Path, default=CONFORMANCE.parent / "target/conformance", metavar="DIR")
    add("--expectations", type=Path, default=CONFORMANCE / "expectations.toml", metavar="FILE")
    return parser


def list_suites(options: argparse.Namespace, expectations: Expectations) -> list[Test]:
    """Every test of each suite that a glob starts with."""

    def cts_tests() -> list[Test]:
        if options.cts is None:
            raise SetupError("name the folder in which the CTS was built, with --cts")
        return cts.tests(options.cts)

    suites: dict[str, Callable[[], list[Test]]]
    suites = {
        "cases": cases.tests,
        "piglit": piglit.tests,
        "faults": checked.fault_tests,
        "checked": lambda: checked.silent_tests(expectations),
        "cts": cts_tests,
        "clients": partial(clients.tests, options.any_driver),
    }
    named = {glob.partition("/")[0] for glob in options.globs}
    return [test for name, tests in suites.items() if name in named for test in tests()]


def select(options: argparse.Namespace, expectations: Expectations) -> list[Test]:
    known = list_suites(options, expectations)
    for glob in options.globs:
        if not any(matches(test.name, [glob]) for test in known):
            raise SetupError(f"no test matches {glob!r}")
    if stale := expectations.stale(known):
        raise SetupError(f"{options.expectations} lists tests that do not exist: {stale}")
    wanted = (test for test in known if matches(test.name, options.globs))
    if tests := [test for test in wanted if not matches(test.name, options.without)]:
        return tests
    raise SetupError("--without leaves no test")


def run(options: argparse.Namespace, tests: list[Test], expectations: Expectations) -> int:
    campaign = Campaign(options.output.resolve(), options.jobs, options.timeout)
    tiers = options.tier or [DEFAULT_TIER]
    results, surprises = [], 0
    with closing(campaign.run(tests, tiers, options.resume)) as stream:
        for result in stream:
            results.append(result)
            expected = expectations.verdict(result.name)
            if result.verdict != expected:
                surprises += 1
                log = os.path.relpath(campaign.log(result.name, result.tier))
                report.say(f"{result.verdict.upper()}, expected {expected}: {log}")
            report.show_progress(len(results), len(tests) * len(tiers))
    report.show_counts(results)
    report.say(f"{len(results) - surprises} as expected, {surprises} not")
    return int(surprises > 0)


def main() -> int:
    parser = make_parser()
    options = parser.parse_intermixed_args()
    if options.jobs < 1:
        parser.error("--jobs must be positive")
    # Tests run in folders of their own.
    if os.path.exists(vendors := os.environ.get("OCL_ICD_VENDORS", "")):
        os.environ["OCL_ICD_VENDORS"] = os.path.abspath(vendors)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        expectations = Expectations.read(options.expectations)
        tests = select(options, expectations)
        if options.list:
            print("\n".join(test.name for test in tests))
            return 0
        return run(options, tests, expectations)
    except SetupError as error:
        parser.error(str(error))
    except KeyboardInterrupt:
        print("\ninterrupted; add --resume to go on", file=sys.stderr)
        return 130
