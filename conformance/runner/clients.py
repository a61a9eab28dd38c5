"""Real programs, each driven by a shell script that fails unless the results are right."""

import sys
from functools import partial
from pathlib import Path

from .model import Test, Verdict
from .process import Sandbox

FOLDER = Path(__file__).resolve().parent.parent / "clients"
SECONDS = 600


def tests() -> list[Test]:
    scripts = sorted(FOLDER.glob("*.sh"))
    return [Test(f"clients/{script.stem}", SECONDS, partial(run, script)) for script in scripts]


def run(script: Path, sandbox: Sandbox) -> Verdict:
    failed = sandbox.run("sh", "-ex", script, CLIENT_PYTHON=sys.executable)
    return Verdict.FAIL if failed else Verdict.PASS
