"""Our own tests through the loader: `.cl` files for piglit's tester, and C programs."""

import os
import shlex
from functools import partial
from pathlib import Path

from . import kernel_cases, piglit
from .model import Test, Verdict
from .process import Sandbox

FOLDER = Path(__file__).resolve().parent.parent / "cases"
SECONDS = 60


def tests() -> list[Test]:
    runners = {".cl": run_kernel, ".c": run_program}
    return [
        Test(f"cases/{file.relative_to(FOLDER)}", SECONDS, partial(runners[file.suffix], file))
        for file in sorted(FOLDER.rglob("*"))
        if file.suffix in runners
    ]


def run_kernel(file: Path, sandbox: Sandbox) -> Verdict:
    if os.environ.get("WITHOUT_PIGLIT"):
        (source := sandbox.folder / "case.c").write_text(kernel_cases.to_c(file))
        return run_program(source, sandbox)
    return piglit.run([piglit.program_tester(), str(file)], sandbox)


def run_program(file: Path, sandbox: Sandbox) -> Verdict:
    program = sandbox.folder / "case.exe"  # Only Windows cares.
    compiler = shlex.split(os.environ.get("CC", "cc"))
    flags = ["-std=gnu11", "-O1", f"-I{FOLDER}", "-pthread", "-lOpenCL", "-lm"]
    failed = sandbox.run(*compiler, "-o", program, file, *flags) or sandbox.run_on_target(program)
    return Verdict.FAIL if failed else Verdict.PASS
