"""Runs random kernels on the driver that OCL_ICD_VENDORS selects, and as plain C."""

from __future__ import annotations

import argparse
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from random import Random

from .generate import PRELUDE, Case, generate
from .lab import Fault, InvalidKernel, Lab, compare
from .paths import USUAL_PATHS, checked, draw
from .tree import Node, indent, shrink

# How many kernels share a compile of the oracle, and how many a set of processes.
BATCH = 25
SHIFT = 500


def paths_for(case: Case, options: argparse.Namespace) -> list[str]:
    if not options.path:
        return draw(Random(case.name))
    return USUAL_PATHS if "all" in options.path else options.path


def minimize(lab: Lab, path: str, case: Case, fault: Fault, *, trusts_baseline: bool) -> Fault:
    """Shrinks the case in place, and gives its fault."""
    faults = [fault]

    def fails() -> bool:
        actual = lab.run(path, case)
        if (actual.kind if isinstance(actual, Fault) else "mismatch") != fault.kind:
            return False
        # Most steps lose the fault, and baseline code shows that far sooner than the oracle.
        if trusts_baseline and actual == lab.run("baseline", case):
            return False
        try:
            found = compare(case, actual, lab.expected([case])[0])
        except InvalidKernel:
            return False
        faults.extend(filter(None, [found]))
        return found is not None

    for index in reversed(range(len(case.launches))):
        launch = case.launches.pop(index)
        if not case.launches or not fails():
            case.launches.insert(index, launch)
    shrink(case.program, fails)
    return faults[-1]


def check(lab: Lab, case: Case, expected: bytes, options: argparse.Namespace) -> bool:
    paths = paths_for(case, options)
    results = {path: compare(case, lab.run(path, case), expected) for path in paths}
    faults = {path: fault for path, fault in results.items() if fault}
    if not faults:
        return True
    path, fault = next(iter(faults.items()))
    if options.shrink and fault.kind != "timeout":
        is_baseline_right = not compare(case, lab.run("baseline", case), expected)
        fault = minimize(lab, path, case, fault, trusts_baseline=is_baseline_right)
    options.failures.mkdir(parents=True, exist_ok=True)
    file = options.failures / f"{case.name}.cl"
    notes = [f"{path}: {fault.kind}", *fault.detail.splitlines()]
    notes.append(f"launches: {case.binding} {' '.join(case.launches)}")
    source = indent(str(case.program).removeprefix(PRELUDE))
    file.write_text("".join(f"// {note}\n" for note in notes) + source)
    print(f"{file}: {' '.join(faults)}: {fault.kind}: {fault.detail[:300]}", flush=True)
    return False


def read(file: Path) -> Case:
    """A kernel as `check` writes it: without the prelude, and with its launches in a comment."""
    source = file.read_text()
    launches = re.search(r"^// launches: (.*)", source, re.MULTILINE)
    if not launches:
        sys.exit(f"{file} has no line that starts with '// launches: '")
    binding, *rest = launches[1].split()
    return Case(file.stem, Node([PRELUDE, source]), binding, rest)


def agreeing(options: argparse.Namespace, origins: range | list[Path]) -> int:
    agreed = 0
    with closing(Lab(options.timeout)) as lab:
        for start in range(0, len(origins), BATCH):
            batch = origins[start : start + BATCH]
            cases = [read(it) if isinstance(it, Path) else generate(it) for it in batch]
            for case, expected in zip(cases, lab.expected(cases), strict=True):
                agreed += check(lab, case, expected, options)
    return agreed


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python3 -m conformance.differential", description=__doc__
    )
    add = parser.add_argument
    add("files", nargs="*", type=Path, help="kernels that failed before, to run on every path")
    add("--seed", type=int, default=0, help="the first kernel's seed")
    add("--count", type=int, default=100, help="how many kernels to run")
    add("--jobs", type=int, default=1, help="how many to run at once")
    add("--path", action="append", type=checked, help="a way through the driver (default: by seed)")
    add("--timeout", type=int, default=30, help="seconds of CPU time for a kernel on one path")
    add("--shrink", action=argparse.BooleanOptionalAction, default=True)
    add("--failures", type=Path, default=Path("target/differential"), help="where to write them")
    options = parser.parse_args()
    if options.files and not options.path:
        options.path = ["all"]
    return options


def main() -> int:
    options = parse_options()
    origins = options.files or range(options.seed, options.seed + options.count)
    size = max(1, min(SHIFT, -(-len(origins) // options.jobs)))
    shifts = [origins[start : start + size] for start in range(0, len(origins), size)]
    agreed = done = 0
    with ProcessPoolExecutor(options.jobs) as pool:
        for shift, count in zip(shifts, pool.map(partial(agreeing, options), shifts), strict=True):
            agreed, done = agreed + count, done + len(shift)
            print(f"{agreed} of {done} kernels agree with plain C", flush=True)
    return int(agreed < done)


if __name__ == "__main__":
    sys.exit(main())
