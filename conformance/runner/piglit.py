"""piglit's `cl` profile, from the installed package."""

import os
import re
import shutil
import subprocess
from functools import cache, partial
from pathlib import Path

from .model import SetupError, Test, Verdict
from .process import Sandbox

SECONDS = 60
# These lines look like JSON, but piglit does not escape the names of subtests.
REPORT = re.compile(r'^PIGLIT: \{"(result|subtest)".*"(\w+)" ?\}+$', re.MULTILINE)


@cache
def commands() -> dict[str, list[str]]:
    if not (script := shutil.which("piglit")):
        raise SetupError("piglit is not installed")
    # Programs are printed relative to the folder of piglit's own script.
    base = Path(script).resolve().parent
    listing = subprocess.check_output(["piglit", "print-cmd", "cl"], text=True, cwd=base)
    rows = (line.split(" ::: ") for line in listing.splitlines())
    split = ((name, command.split()) for name, command in rows)
    return {name: [locate(base / words[0]), *words[1:]] for name, words in split}


def locate(program: Path) -> str:
    """`PIGLIT_PROGRAMS` may name a folder with piglit's programs for another processor."""
    return str(Path(os.environ.get("PIGLIT_PROGRAMS", program.parent), program.name).resolve())


def program_tester() -> str:
    """The program that runs a `.cl` file whose comment holds its arguments and results."""
    return next(words[0] for words in commands().values() if words[0].endswith("program-tester"))


def tests() -> list[Test]:
    return [
        Test("piglit/" + name.replace("@", "/"), SECONDS, partial(run, command))
        for name, command in commands().items()
    ]


def run(command: list[str], sandbox: Sandbox) -> Verdict:
    """The worst result of the test and its subtests, so that a skipped part is never hidden."""
    code = sandbox.run_on_target(*command)
    reports = REPORT.findall(sandbox.output())
    results = {result for _, result in reports}
    if code != 0 or "result" not in dict(reports) or results - {"pass", "skip"}:
        return Verdict.FAIL
    return Verdict.SKIP if "skip" in results else Verdict.PASS
