"""Runs a test's processes apart from all others, and within its time limit."""

import contextlib
import os
import shlex
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from threading import Event

POLL_SECONDS = 0.2


class CrashError(Exception):
    """A signal ended the process."""


class TimeLimitError(Exception):
    """The process was still running at the time limit, or when the run was interrupted."""


@dataclass(frozen=True)
class Sandbox:
    folder: Path  # empty at first; the working directory, and the place for caches
    log: Path
    variables: dict[str, str]
    deadline: float  # on the monotonic clock
    interrupted: Event

    def run(self, *command: str | Path, **variables: str) -> int:
        """Appends the command's output to the log, and returns its exit code."""
        private = dict.fromkeys(("XDG_CACHE_HOME", "TMPDIR"), str(self.folder))
        with self.log.open("a") as log:
            print("$", shlex.join(map(str, command)), file=log, flush=True)
            process = subprocess.Popen(
                command,
                cwd=self.folder,
                env=os.environ | private | self.variables | variables,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        code = self._wait(process)
        if code < 0:
            raise CrashError
        return code

    def run_on_target(self, *command: str | Path) -> int:
        """Runs a program that loads the driver, under the emulator if `EMULATOR` names one."""
        return self.run(*shlex.split(os.environ.get("EMULATOR", "")), *command)

    def output(self) -> str:
        return self.log.read_text(errors="replace")

    def _wait(self, process: subprocess.Popen[bytes]) -> int:
        while time.monotonic() < self.deadline and not self.interrupted.is_set():
            with contextlib.suppress(subprocess.TimeoutExpired):
                return process.wait(POLL_SECONDS)
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        raise TimeLimitError
