"""Builds the driver into the wheel, in the folder where PyOpenCL's own loader looks for drivers.

The command, its manual pages and its completions go to the environment's `bin` and `share`.
"""

import os
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

DESTINATION = "pyopencl/.libs"


class BuildDriver(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        built = root / os.environ.get("CARGO_TARGET_DIR", "target") / "release"
        packages = ["--package", "gantry-icd", "--package", "gantry-cli"]
        subprocess.run(["cargo", "build", "--release", "--locked", *packages], cwd=root, check=True)
        subprocess.run([root / "vendors/write-help", built / "gantry", built / "share"], check=True)

        for file in (built / "libgantry.so", root / "vendors/gantry.icd"):
            build_data["force_include"][str(file)] = f"{DESTINATION}/{file.name}"
        build_data["shared_scripts"][str(built / "gantry")] = "gantry"
        build_data["shared_data"][str(built / "share")] = "share"
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-linux_{os.uname().machine}"
