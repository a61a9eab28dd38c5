"""Builds and runs a probe: on the driver, and as a shared library that clang makes for this CPU."""

import ctypes
import os
import subprocess
import tempfile
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from .probe import Outcome, Probe

CLANG = f"clang-{os.environ.get('LLVM', '15')}"
MAX_SHOWN = 8192


def outcome(shown: NDArray[np.int64]) -> Outcome:
    values: dict[int, list[int]] = {}
    for line, value in shown[1 : 1 + 2 * shown[0]].reshape(-1, 2).tolist():
        values.setdefault(line, []).append(value)
    return values


def empty_record() -> NDArray[np.int64]:
    return np.zeros(1 + 2 * MAX_SHOWN, np.int64)


@cache
def queue() -> cl.CommandQueue:
    warnings.simplefilter("ignore", cl.CompilerWarning)
    return cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()))


def on_driver(probe: Probe) -> tuple[Outcome, str]:
    """Gives the log too. A probe that builds and then cannot run raises an error."""
    program = cl.Program(queue().context, probe.source())
    try:
        # PyOpenCL's own cache cannot tell two libraries of one version apart.
        program.build(["-cl-std=CL1.2", *probe.options], cache_dir=False)  # type: ignore[arg-type]
    except cl.RuntimeError as error:
        return None, str(error)
    shown = empty_record()
    buffer = cl.Buffer(queue().context, cl.mem_flags.COPY_HOST_PTR, hostbuf=shown)
    cl.Kernel(program, "probe")(queue(), (1,), None, buffer)
    cl.enqueue_copy(queue(), shown, buffer)
    return outcome(shown), ""


@cache
def clang_command() -> list[str]:
    """Clang's compiler proper, which starts sooner, with the extensions that the device has."""
    device = queue().device
    names = [*device.extensions.split(), *(feature.name for feature in device.opencl_c_features)]
    extensions = "-cl-ext=-all," + ",".join(f"+{name}" for name in names)
    resources = subprocess.check_output([CLANG, "-print-resource-dir"], text=True).strip()
    header = ["-finclude-default-header", "-fdeclare-opencl-builtins", f"-I{resources}/include"]
    return [CLANG, "-cc1", "-x", "cl", "-cl-std=CL1.2", "-O0", extensions, *header]


def on_clang(probe: Probe) -> tuple[Outcome, str]:
    with tempfile.TemporaryDirectory() as folder:
        code, library = Path(folder) / "probe.o", Path(folder) / "probe.so"
        output = ["-emit-obj", "-pic-level", "2", "-o", str(code)]
        command = [*clang_command(), *probe.options, *output]
        build = subprocess.run(command, input=probe.source(), capture_output=True, text=True)
        if build.returncode:
            return None, build.stderr
        if not probe.shows_values():
            return {}, ""
        link: list[str | Path] = [
            "ld",
            "-shared",
            "-Bsymbolic",
            "-o",
            library,
            code,
            "-l:libgcc_s.so.1",
        ]
        subprocess.run(link, check=True)
        shown = empty_record()
        ctypes.CDLL(str(library)).probe(ctypes.c_void_p(shown.ctypes.data))
        return outcome(shown), ""


def clang_macros(target: str, options: tuple[str, ...]) -> dict[str, str]:
    command = [*clang_command(), *options, "-triple", target, "-dM", "-E"]
    lines = subprocess.check_output(command, input="", text=True).splitlines()
    definitions = (line.removeprefix("#define ").partition(" ") for line in lines)
    return {name: text for name, _, text in definitions}
