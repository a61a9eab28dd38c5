"""Runs the workloads on 1, 2, 4 and so on of the CPUs, by narrowing the affinity mask."""

import argparse
import os
import tempfile
from pathlib import Path

from .drivers import parse_drivers
from .measures import catalogue, select
from .results import Cell, Results
from .rounds import Runner, collect

WORKLOADS = "triad,sgemm_naive,mandelbrot,bucket_offsets"


def ranked_cpus() -> list[int]:
    """The CPUs that may be used, one of each core before any core's second."""

    def place(cpu: int) -> tuple[int, int]:
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        first = int(siblings.read_text().replace("-", ",").split(",")[0])
        return cpu != first, cpu

    return sorted(os.sched_getaffinity(0), key=place)


def describe(cell: Cell, alone: Cell) -> str:
    if cell.median is None or alone.median is None:
        return "failed"
    return f"{1e3 * cell.median:.2f} ms {alone.median / cell.median:6.2f}x"


def render(by_count: dict[int, Results]) -> list[str]:
    lines = [f"{'workload':20}{'CPUs':>5}" + "".join(f"{it:>22}" for it in by_count[1].devices)]
    for index, alone in enumerate(by_count[1].rows):
        for count, results in by_count.items():
            cells = results.rows[index].cells.items()
            texts = "".join(f"{describe(cell, alone.cells[name]):>22}" for name, cell in cells)
            lines.append(f"{alone.measure.name:20}{count:5}{texts}")
    return lines


def main() -> int:
    parser = argparse.ArgumentParser(description="Gives each driver's speed-up over one CPU.")
    add = parser.add_argument
    add("drivers", nargs="+", metavar="NAME=VENDORS", help="an ICD vendors folder or .icd file")
    add("--build", type=Path, required=True, metavar="DIR", help="the BUILD given to make")
    add("--rounds", type=int, default=3, metavar="N", help="processes per measure (default 3)")
    add("--only", default=WORKLOADS, metavar="LIST", help="default: %(default)s")
    options = parser.parse_intermixed_args()
    build, cpus = options.build.resolve(), ranked_cpus()
    try:
        drivers = parse_drivers(options.drivers, [])
        measures = select(catalogue(build / "bench"), ["throughput"], options.only.split(","))
    except (OSError, ValueError) as error:
        parser.error(str(error))

    by_count = {}
    with tempfile.TemporaryDirectory(prefix="scaling-") as scratch:
        runner = Runner(build, Path(scratch), timeout=300)
        for count in sorted({1 << it for it in range(len(cpus).bit_length())} | {len(cpus)}):
            os.sched_setaffinity(0, cpus[:count])
            by_count[count] = collect(runner, drivers, measures, options.rounds)
    print("\n".join(render(by_count)))
    own = (row.cells[it.subject] for it in by_count.values() for row in it.rows)
    return int(any(cell.status != "ok" for cell in own))
