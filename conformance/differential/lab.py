"""The programs that run kernels: the oracle, and a host program for each way through the driver."""

from __future__ import annotations

import os
import re
import shlex
import signal
import subprocess
from array import array
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from .generate import Case
from .memory import WORDS
from .paths import Setup, setup

HERE = Path(__file__).parent
MOST_HOSTS = 16
REPORTED = ("out", "twin", "totals", "sparse")
CC = shlex.split(os.environ.get("CC", "cc"))
# Without -frounding-math, GCC folds `0.0f - (float)i` to a negation, and gets the sign of 0 wrong.
FLOAT_FLAGS = ("-ffp-contract=off", "-frounding-math")
PLAIN_C = ("-w", "-pipe", "-fsigned-char", "-fno-strict-aliasing", *FLOAT_FLAGS)
# The names that several kernels of a batch may define.
OWN_NAMES = re.compile(r"\b(k|callee\d|wait\d+|together)\(")


@dataclass(frozen=True)
class Fault:
    # Shrinking keeps to one kind, so that it does not wander off to another bug.
    kind: str
    detail: str


class InvalidKernel(Exception):
    """The oracle could not compile or run a kernel."""


def _ways(case: Case) -> list[str]:
    return re.findall(r",([a-z]+)", case.binding)


def _report_bytes(case: Case) -> int:
    """Every buffer but `in` is reported after every launch."""
    return 4 * WORDS * (len(_ways(case)) - 1) * len(case.launches)


def _entry(case: Case, index: int, source: str) -> str:
    """A function of one type for all kernels, which calls this one."""
    arguments = [f"AS_{way}(given[{buffer}])" for buffer, way in enumerate(_ways(case))]
    arguments += ["n", "m", "start", "islands"]
    arguments += re.findall(r"\*(fixed|tile)\b", source.partition("uint islands")[2].split(")")[0])
    parameters = "char **given, int n, uint m, int start, uint islands, uint *fixed, uint *tile"
    return f"static void enter_{index}({parameters}) {{ k_{index}({', '.join(arguments)}); }}\n"


class Host:
    """A process that runs kernels by one path. It is replaced when it dies."""

    def __init__(self, program: Path, setup: Setup, seconds: int) -> None:
        self.command = [str(program), str(seconds), str(setup.rounds)]
        self.environment = (
            os.environ | setup.environment | {"GANTRY_CACHE": "off", "GANTRY_LOG": "1"}
        )
        self.process: subprocess.Popen[bytes] | None = None
        self.log = TemporaryFile(buffering=0)  # noqa: SIM115

    def run(self, case: Case) -> bytes | Fault:
        pipe = subprocess.PIPE
        self.process = process = self.process or subprocess.Popen(
            self.command, stdin=pipe, stdout=pipe, stderr=self.log, env=self.environment
        )
        assert process.stdin and process.stdout
        log_start = self.log.tell()
        request = (
            f"{len(case.launches)} {case.binding}\n{case.program}\0{' '.join(case.launches)}\n"
        )
        with suppress(BrokenPipeError):
            process.stdin.write(request.encode())
            process.stdin.flush()
        reports = process.stdout.read(_report_bytes(case))
        if len(reports) == _report_bytes(case):
            return reports
        self.stop()
        self.log.seek(log_start)
        status = process.returncode
        kind = signal.Signals(-status).name if status < 0 else "error"
        log = self.log.read().decode(errors="replace").strip()
        if log.endswith("error -11"):
            kind = "build failure"
        return Fault("timeout" if kind in ("SIGALRM", "SIGPROF") else kind, log)

    def stop(self) -> None:
        if self.process:
            self.process.communicate()
            self.process = None


class Lab:
    def __init__(self, seconds: int) -> None:
        """A kernel may take so many seconds of CPU time on one path."""
        self.seconds = seconds
        self.temporary = TemporaryDirectory()
        self.folder = Path(self.temporary.name)
        self.hosts: dict[str, Host] = {}
        for command in (
            ["-o", "host", HERE / "host.c", "-lOpenCL"],
            ["-c", "-o", "oracle.o", HERE / "oracle.c"],
        ):
            subprocess.run([*CC, "-O1", *map(str, command)], cwd=self.folder, check=True)

    def close(self) -> None:
        for host in self.hosts.values():
            host.stop()
        self.temporary.cleanup()

    def expected(self, cases: Sequence[Case]) -> list[bytes]:
        """The oracle's reports. One compile serves all the cases."""
        sources, table = [], []
        for index, case in enumerate(cases):
            source = OWN_NAMES.sub(rf"\1_{index}(", str(case.program))
            size = re.search(r"SUB_GROUPS_OF\((\d+)", source)
            sources.append(f'#line 1 "{case.name}"\n{source}{_entry(case, index, source)}')
            table.append(f"{{enter_{index}, {size[1] if size else 8}}}")
        sources.append(
            f"const struct {{ void *run; uint size; }} kernels[] = {{{','.join(table)}}};"
        )
        inputs = ["oracle.o", "-include", str(HERE / "dialect.h"), "-xc", "-", "-lm"]
        self._run([*CC, *PLAIN_C, "-o", "oracle", *inputs], "".join(sources))
        requests = (f"{len(it.launches)} {it.binding} {' '.join(it.launches)}\n" for it in cases)
        reports, start, results = self._run(["./oracle"], "".join(requests)), 0, []
        for case in cases:
            results.append(reports[start : start + _report_bytes(case)])
            start += len(results[-1])
        return results

    def _run(self, command: list[str], text: str) -> bytes:
        run = subprocess.run(
            command, input=text.encode(), cwd=self.folder, capture_output=True, check=False
        )
        if run.returncode != 0 or run.stderr:
            raise InvalidKernel(f"{command[0]}: status {run.returncode}\n{run.stderr.decode()}")
        return run.stdout

    def run(self, path: str, case: Case) -> bytes | Fault:
        host = self.hosts.pop(path, None) or Host(self.folder / "host", setup(path), self.seconds)
        # There are more schedules than processes should be, so the one used longest ago goes.
        self.hosts[path] = host
        if len(self.hosts) > MOST_HOSTS:
            self.hosts.pop(next(iter(self.hosts))).stop()
        return host.run(replace(case, launches=case.launches[: setup(path).launches]))


def compare(case: Case, actual: bytes | Fault, expected: bytes) -> Fault | None:
    if isinstance(actual, Fault):
        return actual
    # A path may make only the first launches.
    if expected.startswith(actual):
        return None
    pairs = enumerate(zip(array("I", actual), array("I", expected), strict=False))
    index, (got, wanted) = next(pair for pair in pairs if pair[1][0] != pair[1][1])
    report, word = divmod(index, WORDS)
    launch, buffer = divmod(report, len(_ways(case)) - 1)
    place = f"after launch {launch}, word {word} of {REPORTED[buffer]}"
    return Fault("mismatch", f"{place} is {got:#x}, not {wanted:#x}")
