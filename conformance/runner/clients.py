"""Real programs, each driven by a shell script that fails unless the results are right.

A script finds its own folder in `CLIENTS`. `make clients` puts its programs and `python` on the
`PATH`, and other files in `CLIENT_FILES`.
"""

from functools import partial
from pathlib import Path

from .model import Test, Verdict
from .process import Sandbox

FOLDER = Path(__file__).resolve().parent.parent / "clients"
SECONDS = 1800


def tests(any_driver: bool) -> list[Test]:
    run = run_script if any_driver else run_on_gantry
    scripts = sorted(FOLDER.glob("*.sh"))
    return [Test(f"clients/{script.stem}", SECONDS, partial(run, script)) for script in scripts]


def run_script(script: Path, sandbox: Sandbox, **variables: str) -> Verdict:
    home = str(sandbox.folder)
    failed = sandbox.run("sh", "-ex", script, CLIENTS=str(FOLDER), HOME=home, **variables)
    return Verdict.FAIL if failed else Verdict.PASS


def run_on_gantry(script: Path, sandbox: Sandbox) -> Verdict:
    """Some programs fall back on their own code in silence, so the driver must record a launch."""
    profile = sandbox.folder / "gantry.profile"
    verdict = run_script(script, sandbox, GANTRY_PROFILE=str(profile))
    return Verdict.FAIL if sandbox.run("grep", "-zc", " launch ", profile) else verdict
