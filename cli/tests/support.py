"""Runs commands in a folder of their own, with no OpenCL driver registered."""

import functools
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
KERNELS = HERE / "kernels"
# The folder that holds the command and the library.
BUILD = Path(os.environ.get("BUILD_FOLDER", HERE.parents[1] / "target/release")).resolve()
GANTRY = BUILD / "gantry"
FLAGS = Path("/proc/cpuinfo").read_text().split()
# The tiers that this processor runs. The last is the default for tuned code.
TIERS = (
    ["baseline", "cranelift"] + ["avx2"] * ("avx2" in FLAGS) + ["avx512"] * ("avx512vl" in FLAGS)
)

Word = str | Path | int


@functools.cache
def host_program() -> Path:
    program = BUILD / "test-host"
    subprocess.run(["cc", "-g", "-o", program, HERE / "host.c", "-lOpenCL"], check=True)
    return program


def host(
    file: Word, kernel: str, options: str = "", items: int = 64, launches: int = 1
) -> list[Word]:
    return [host_program(), file, options, kernel, items, launches]


class CommandTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp()).resolve()
        self.addCleanup(shutil.rmtree, self.folder)
        (self.folder / "vendors").mkdir()
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.folder),
            "OCL_ICD_VENDORS": str(self.folder / "vendors"),
        }

    def call(
        self, *words: Word, status: int = 0, **variables: str
    ) -> subprocess.CompletedProcess[str]:
        done = subprocess.run(
            [str(word) for word in words],
            cwd=self.folder,
            env=self.environment | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
            check=False,
        )
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done

    def gantry(
        self, *words: Word, status: int = 0, **variables: str
    ) -> subprocess.CompletedProcess[str]:
        return self.call(GANTRY, *words, status=status, **variables)

    def assert_in_order(self, text: str, *patterns: str) -> None:
        self.assertRegex(text, "(?s:.*?)".join(f"(?m:{pattern})" for pattern in patterns), text)
