"""Puts the driver into the wheel: on Linux, in the folder where PyOpenCL's own loader looks.

The command, its manual pages and its completions go to the environment's `bin` and `share`. They
are built here, unless `WHEEL_FILES` names a folder that has them for `WHEEL_PLATFORM`.
"""

import os
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

DESTINATION = "pyopencl/.libs"


def build(root: Path) -> Path:
    built = root / os.environ.get("CARGO_TARGET_DIR", "target") / "release"
    packages = ["--package", "gantry-icd", "--package", "gantry-cli"]
    subprocess.run(["cargo", "build", "--release", "--locked", *packages], cwd=root, check=True)
    if os.name == "posix":
        write_help = root / "packaging/write-help"
        subprocess.run(["sh", write_help, built / "gantry", built / "share"], check=True)
    return built


class BuildDriver(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        built = root / (os.environ.get("WHEEL_FILES") or build(root))
        platform = os.environ.get("WHEEL_PLATFORM", sysconfig.get_platform().replace("-", "_"))
        if platform.startswith("win"):
            for name in ("gantry.exe", "gantry.dll"):
                build_data["shared_scripts"][str(built / name)] = name
        else:
            for file in (built / "libgantry.so", root / "packaging/gantry.icd"):
                build_data["force_include"][str(file)] = f"{DESTINATION}/{file.name}"
            build_data["shared_scripts"][str(built / "gantry")] = "gantry"
            build_data["shared_data"][str(built / "share")] = "share"
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{platform}"
