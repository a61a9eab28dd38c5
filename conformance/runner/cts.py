"""The Khronos conformance test suite, already built, in its reduced ("wimpy") mode."""

import csv
import json
import os
import re
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .model import SetupError, Test, Verdict
from .process import Sandbox

SECONDS = 1800
# Older tests say that they skip, and then report a pass.
SKIPPED = re.compile(r"(?im)skipping (long )?test(\.|$| \()|_hints is not supported")


def tests(build: Path) -> list[Test]:
    root = build.resolve() / "test_conformance"
    programs = [p for p in sorted(root.rglob("test_*")) if p.is_file() and os.access(p, os.X_OK)]
    if not programs:
        raise SetupError(f"{build} is not a build of the CTS: no test programs in {root}")
    runs = [(program, list[str]()) for program in programs] + list(image_variants(root))
    return [
        Test(
            f"cts/{'+'.join([str(program.parent.relative_to(root)), *arguments])}/{name}",
            SECONDS,
            partial(run, program, arguments, name),
        )
        for program, arguments in runs
        for name in subprocess.check_output([program, "--list"], text=True).split()
    ]


def image_variants(root: Path) -> Iterator[tuple[Path, list[str]]]:
    """The image programs with the further arguments that a full submission gives them."""
    with (root / "opencl_conformance_tests_full.csv").open() as table:
        commands = [row[-1].split() for row in csv.reader(table) if len(row) > 1]
    for program, *arguments in filter(None, commands):
        if program.startswith("images/") and arguments and (root / program).is_file():
            yield root / program, arguments


def run(program: Path, arguments: list[str], name: str, sandbox: Sandbox) -> Verdict:
    # Some tests open their data relative to the working directory.
    for data in program.parent.iterdir():
        (sandbox.folder / data.name).symlink_to(data)
    report = sandbox.folder / "results.json"
    words = ["--wimpy", *arguments, name]
    match program.parent.name:
        case "conversions":
            words.pop()  # It takes any name for a conversion's, and passes if it knows none.
        case "non_uniform_work_group":
            words.insert(0, program.name)  # It takes its first word for its own name.
    code = sandbox.run(program, *words, CL_CONFORMANCE_RESULTS_FILENAME=str(report))
    if code != 0 or not report.exists():
        return Verdict.FAIL
    verdict = Verdict(json.loads(report.read_text())["results"][name])
    return Verdict.SKIP if verdict == Verdict.PASS and SKIPPED.search(sandbox.output()) else verdict
