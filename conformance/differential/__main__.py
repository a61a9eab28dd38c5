"""Runs random kernels on the driver that OCL_ICD_VENDORS selects, and as plain C."""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
from array import array
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from .generate import Generator
from .tree import Node, indent, shrink

HERE = Path(__file__).parent
PATHS = (
    "baseline",
    "cranelift",
    "cranelift:x2",
    "avx2",
    *(f"avx2:{style}" for style in ("scalar", "x1", "x2", "x4", "tiled")),
)
REPORTED = ("out", "twin", "totals")
WORDS = 8192
TIME_LIMIT = 60
REPORT_EVERY = 25
# Without -frounding-math, GCC folds `0.0f - (float)i` to a negation, and gets the sign of 0 wrong.
FLOAT_FLAGS = ("-ffp-contract=off", "-frounding-math")
PLAIN_C = ("cc", "-w", "-fsigned-char", "-fno-strict-aliasing", *FLOAT_FLAGS)


@dataclass(frozen=True)
class Fault:
    # Shrinking keeps to one kind, so that it does not wander off to another bug.
    kind: str
    detail: str


class Lab:
    """The two programs that run a kernel, built in a temporary folder."""

    def __init__(self, folder: Path) -> None:
        self.host, self.scheduler, self.oracle = (
            folder / "host",
            folder / "oracle.o",
            folder / "oracle",
        )
        subprocess.run(["cc", "-O1", "-o", self.host, HERE / "host.c", "-lOpenCL"], check=True)
        subprocess.run(["cc", "-O1", "-c", "-o", self.scheduler, HERE / "oracle.c"], check=True)

    def expected(self, source: str, launches: list[str]) -> bytes:
        """Raises CalledProcessError if the kernel is not valid."""
        inputs = [self.scheduler, "-include", HERE / "dialect.h", "-xc", "-", "-lm"]
        command = [*PLAIN_C, "-o", self.oracle, *inputs]
        subprocess.run(
            list(map(str, command)), input=source.encode(), capture_output=True, check=True
        )
        return subprocess.run([self.oracle, *launches], capture_output=True, check=True).stdout

    def fault(self, path: str, source: str, launches: list[str], expected: bytes) -> Fault | None:
        tier, _, style = path.partition(":")
        settings = {"GANTRY_TIER": tier, "GANTRY_CACHE": "off", "GANTRY_LOG": "1"}
        try:
            run = subprocess.run(
                [self.host, *launches],
                input=source.encode(),
                env=os.environ | settings | ({"GANTRY_STYLE": style} if style else {}),
                capture_output=True,
                timeout=TIME_LIMIT,
                check=False,
            )
        except subprocess.TimeoutExpired:
            return Fault("timeout", f"no result in {TIME_LIMIT} s")
        if run.returncode != 0:
            return Fault(f"status {run.returncode}", run.stderr.decode(errors="replace").strip())
        return (
            None if run.stdout == expected else Fault("mismatch", difference(run.stdout, expected))
        )


def difference(actual: bytes, expected: bytes) -> str:
    pairs = enumerate(zip(array("I", actual), array("I", expected), strict=True))
    index, (got, wanted) = next(pair for pair in pairs if pair[1][0] != pair[1][1])
    report, word = divmod(index, WORDS)
    launch, buffer = divmod(report, len(REPORTED))
    return f"after launch {launch}, {REPORTED[buffer]}[{word}] is {got:#x}, not {wanted:#x}"


def minimize(lab: Lab, path: str, program: Node, launches: list[str], fault: Fault) -> Fault:
    """Shrinks the program and the list of launches in place, and gives their fault."""
    faults = [fault]

    def fails(trial: list[str]) -> bool:
        try:
            found = lab.fault(path, str(program), trial, lab.expected(str(program), trial))
        except subprocess.CalledProcessError:
            return False
        if found is None or found.kind != fault.kind:
            return False
        faults.append(found)
        return True

    launches[:] = next(([launch] for launch in launches if fails([launch])), launches)
    shrink(program, lambda: fails(launches))
    return faults[-1]


def check(lab: Lab, seed: int, options: argparse.Namespace) -> bool:
    generator = Generator(seed)
    program, launches = generator.program(), generator.launches()
    source = str(program)
    expected = lab.expected(source, launches)
    paths = options.path or PATHS
    faults = {path: it for path in paths if (it := lab.fault(path, source, launches, expected))}
    if not faults:
        return True
    path, fault = next(iter(faults.items()))
    if options.shrink and fault.kind != "timeout":
        fault = minimize(lab, path, program, launches, fault)
    options.failures.mkdir(parents=True, exist_ok=True)
    file = options.failures / f"{seed}.cl"
    notes = [f"{path}: {fault.kind}", *fault.detail.splitlines(), "launches: " + " ".join(launches)]
    file.write_text("".join(f"// {note}\n" for note in notes) + indent(str(program)))
    print(f"{file}: {' '.join(faults)}: {fault.kind}: {fault.detail[:300]}", flush=True)
    return False


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python3 -m conformance.differential", description=__doc__
    )
    parser.add_argument("--seed", type=int, default=0, help="the first kernel's seed")
    parser.add_argument("--count", type=int, default=100, help="how many kernels to run")
    parser.add_argument("--path", action="append", choices=PATHS, help="tier:style (default: all)")
    parser.add_argument("--shrink", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument(
        "--failures", type=Path, default=Path("target/differential"), help="where to write them"
    )
    options = parser.parse_args()
    agreed = 0
    with TemporaryDirectory() as folder:
        lab = Lab(Path(folder))
        for done in range(1, options.count + 1):
            agreed += check(lab, options.seed + done - 1, options)
            if done % REPORT_EVERY == 0 or done == options.count:
                print(f"{agreed} of {done} kernels agree with plain C on every path", flush=True)
    return int(agreed < options.count)


if __name__ == "__main__":
    sys.exit(main())
