"""Builds the driver into the wheel, in the folder where PyOpenCL's own loader looks for drivers."""

import os
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

DESTINATION = "pyopencl/.libs"


class BuildDriver(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        build = ["cargo", "build", "--release", "--locked", "--package", "gantry-icd"]
        subprocess.run(build, cwd=root, check=True)
        library = root / os.environ.get("CARGO_TARGET_DIR", "target") / "release/libgantry.so"
        for file in (library, root / "vendors/gantry.icd"):
            build_data["force_include"][str(file)] = f"{DESTINATION}/{file.name}"
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-linux_{os.uname().machine}"
