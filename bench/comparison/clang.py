"""A yardstick for the front end: clang merely checking the text that `compile_large` builds."""

import shutil
import subprocess
import time
from pathlib import Path
from statistics import median

NAMES = ["clang", *(f"clang-{version}" for version in range(22, 13, -1))]


def compare(bench: Path, subject: str, samples: list[float]) -> str:
    clang = next(filter(shutil.which, NAMES), None)
    if clang is None:
        return "clang is not installed, so compile_large was not compared with it"
    source = subprocess.check_output([bench, "large_source"])

    def check() -> float:
        start = time.monotonic()
        subprocess.run([clang, "-fsyntax-only", "-x", "cl", "-"], input=source, check=True)
        return time.monotonic() - start

    seconds = median(check() for _ in samples)
    return (
        f"{clang} -fsyntax-only takes {seconds * 1e3:.0f} ms on the text of compile_large: "
        f"{seconds / median(samples):.1f} times as long as {subject}"
    )
