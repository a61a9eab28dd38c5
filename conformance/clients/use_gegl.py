"""GEGL's OpenCL filters, against its plain ones."""

import os
import subprocess
from pathlib import Path

import numpy as np

WIDTH, HEIGHT = 200, 150


def filtered(operation: str, uses_opencl: str) -> np.ndarray:
    variables = {"GEGL_USE_OPENCL": uses_opencl, "GANTRY_DEVICE_TYPE": "gpu"}
    chain = [*operation.split(), "crop", f"width={WIDTH}", f"height={HEIGHT}"]
    command = ["gegl", "in.ppm", "-o", "out.ppm", "--", *chain]
    subprocess.run(command, env=os.environ | variables, check=True)
    samples = Path("out.ppm").read_bytes()[-6 * WIDTH * HEIGHT :]
    return np.asarray(np.frombuffer(samples, ">u2") / 257)


pixels = np.random.default_rng(1).bytes(3 * WIDTH * HEIGHT)
Path("in.ppm").write_bytes(f"P6\n{WIDTH} {HEIGHT}\n255\n".encode() + pixels)
for operation in [
    "box-blur radius=3",
    "bilateral-filter",
    "brightness-contrast contrast=1.2",
    "pixelize",
    "vignette",
]:
    np.testing.assert_allclose(filtered(operation, "yes"), filtered(operation, "no"), atol=1)
